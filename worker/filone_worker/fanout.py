"""A job's map over workers.

The job runs its own parts whenever one is queued, so it never waits for a free slot: it cannot
deadlock, even when every slot holds such a job.
"""

import pkgutil
from collections.abc import Callable
from itertools import count

from filone.errors import ConflictError
from filone.mining.context import Context, Parcel, Part
from filone.store.blobs import Blob, Blobs, Draft
from filone.store.leases import Attempt
from filone.store.parcels import read_parcel, write_parcel
from filone.store.parts import SHARED, Parts
from filone.store.records import JobRecord

PACKAGE = "filone.mining."  # parts name their function within it, and so can name no other
POLL_SECONDS = 0.25  # for a part that comes back to the queue


class Fanout:
    def __init__(
        self, blobs: Blobs, parent: Attempt, job: JobRecord, run_own_part: Callable[[], bool]
    ) -> None:
        self._blobs, self._parent, self._job = blobs, parent, job
        self._run_own_part = run_own_part
        self._parts = Parts(blobs.connection, parent)
        self._rounds = count()

    def run(self, parts: list[Part], context: Context, note: str) -> list[Parcel]:
        self._queue(parts)
        while results := self._parts.results():
            ready = [blob for blob in results if blob]
            context.progress(len(ready) / len(parts), note)
            if len(ready) == len(parts):
                parcels = [_read_answer(self._blobs, blob, context) for blob in ready]
                self._parts.dismiss()
                return parcels
            if not self._run_own_part():
                self._parts.wait_for_one(POLL_SECONDS)
        raise ConflictError("The job was stopped while its parts ran.")

    def _queue(self, parts: list[Part]) -> None:
        function, shared, *_ = parts[0]
        blob = Blob(self._parent.owner, f"{self._parent.blob.id}.{next(self._rounds)}")
        draft = Draft(self._blobs, blob, self._parent.id, self._parent.attempt)
        name = f"{function.__module__.removeprefix(PACKAGE)}:{function.__name__}"
        calls = [{"function": name, "number": part.number, "of": part.of} for part in parts]
        write_parcel(draft, shared)
        draft.flush()
        self._parts.queue(blob, self._job.data, calls)


def write_answer(draft: Draft, answer: Parcel, warnings: list[str]) -> None:
    write_parcel(draft, Parcel({"fields": answer.fields, "warnings": warnings}, answer.arrays))


def _read_answer(blobs: Blobs, blob: Blob, context: Context) -> Parcel:
    wrapper, arrays = read_parcel(blobs, blob)
    for warning in wrapper["warnings"]:
        context.warn(warning)
    return Parcel(wrapper["fields"], arrays)


def read_part(blobs: Blobs, owner: str, record: JobRecord) -> Part:
    assert record.part is not None
    function = pkgutil.resolve_name(PACKAGE + record.part["function"])
    shared = read_parcel(blobs, Blob(owner, record.data[SHARED].blob))
    return Part(function, shared, record.part["number"], record.part["of"])
