"""What an attempt keeps for the next. Each part of a job has names of its own."""

from itertools import count

from filone.errors import NotFoundError, StorageFullError
from filone.mining.context import Parcel
from filone.store.blobs import Blob, Blobs, Draft
from filone.store.leases import Attempt
from filone.store.parcels import read_parcel, write_parcel
from filone.store.records import JobRecord


class StoredCheckpoints:
    def __init__(self, blobs: Blobs, attempt: Attempt, job: JobRecord) -> None:
        self._blobs, self._attempt, self._is_rerun = blobs, attempt, job.is_rerun
        self._scope = f"{job.part['function']}/{job.part['number']}/" if job.part else ""
        self._call = blobs.connection.call
        self._saves = count()

    def save(self, name: str, state: Parcel) -> None:
        attempt = self._attempt
        blob = Blob(attempt.owner, f"{attempt.blob.id}.checkpoint{next(self._saves)}")
        draft = Draft(self._blobs, blob, attempt.id, attempt.attempt, meter="checkpoint_bytes")
        try:
            write_parcel(draft, state)
            draft.flush()
        except StorageFullError:
            draft.discard()  # a checkpoint only saves time
        else:
            self._call(
                "keep_checkpoint", **attempt._asdict(), name=self._scope + name, blob=blob.id
            )

    def load(self, name: str) -> Parcel | None:
        name = self._scope + name
        id = self._is_rerun and self._call("find_checkpoint", **self._attempt._asdict(), name=name)
        try:
            return read_parcel(self._blobs, Blob(self._attempt.owner, id.decode())) if id else None
        except NotFoundError:
            return None  # this attempt was superseded, and the next has replaced it
