"""A worker's side of the store: claim a job, keep it, end it, and recover the lost ones."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from pydantic_core import to_json

from filone.errors import FiloneError
from filone.mining.context import Fitness
from filone.store.blobs import Blob, Draft, check_stored
from filone.store.connection import Connection
from filone.store.records import JobRecord


def _allowance(counter: str, most: int, detail: str) -> dict[str, Any]:
    return {
        "counter": counter,
        "most": most,
        "error": FiloneError(detail).problem.model_dump_json(),
    }


# A job is to blame only when its process dies alone; losing a whole worker is rarely its fault.
_CRASHES = _allowance(
    "crashes",
    3,
    "The job's process died on each of 3 attempts, most likely killed for want of memory. "
    "Try less data or a lower limits.memory_mb, and see the worker's log.",
)
_LAPSES = _allowance(
    "lapses", 20, "The job lost its worker 20 times. Check the workers' health, then submit again."
)


class Attempt(NamedTuple):
    owner: str
    id: str
    attempt: int

    @property
    def blob(self) -> Blob:
        """Each attempt writes its own, so a superseded one cannot spoil the result."""
        return Blob(self.owner, f"{self.id}.{self.attempt}")


class Progress(NamedTuple):
    fraction: float
    message: str
    fitness: Fitness | None = None

    @property
    def json(self) -> str:
        standing = {"fitness": self.fitness._asdict()} if self.fitness else {}
        return _json({"fraction": self.fraction, "message": self.message, **standing})


class Room(NamedTuple):
    """What is left of a worker's memory by its jobs that began up to then."""

    since: float
    bytes: int


class Leases:
    def __init__(self, connection: Connection, worker: str) -> None:
        self._call = connection.call
        self._worker = worker
        self._seconds = connection.settings.lease_seconds
        self._patience = connection.settings.yield_seconds

    def claim(self, rooms: Iterable[Room] = ()) -> tuple[Attempt, JobRecord] | None:
        """Passes over an owner whose next job gave way with more bytes than older jobs leave."""
        return self._claim("claim", rooms=[room._asdict() for room in rooms])

    def claim_part(self, parent: Attempt) -> tuple[Attempt, JobRecord] | None:
        return self._claim("claim_part", **parent._asdict())

    def _claim(self, operation: str, **scope: Any) -> tuple[Attempt, JobRecord] | None:
        reply = self._call(
            operation, **scope, worker=self._worker, process=os.getpid(), lease=self._seconds
        )
        if not reply:
            return None
        job = JobRecord.parse(reply[1])
        return Attempt(reply[0].decode(), job.id, job.attempt), job

    def renew(self, attempt: Attempt, progress: Progress | None) -> bool:
        """False once the job is cancelled, deleted or given to another attempt."""
        news = progress and progress.json
        return bool(self._call("renew", **attempt._asdict(), lease=self._seconds, progress=news))

    def commit(
        self, attempt: Attempt, draft: Draft, fitness: Fitness | None, **fields: Any
    ) -> bool:
        """False unless this ended the job."""
        chunks, reservation = draft.rest()
        outcome = self._call(
            "commit",
            *chunks,
            **attempt._asdict(),
            reservation=reservation,
            fields=_texts(fields),
            progress=Progress(1, "Done", fitness).json,
        ).decode()
        check_stored(outcome, reservation["budget"])
        return bool(outcome == "ok")

    def fail(self, attempt: Attempt, error: FiloneError, **fields: Any) -> bool:
        texts = _texts(fields | {"error": error.problem})
        return bool(self._call("fail", **attempt._asdict(), fields=texts))

    def hand_back(self) -> None:
        """All that this worker holds."""
        self._call("hand_back", worker=self._worker)

    def give_way(self, needs: int) -> None:
        """Hands back what this process holds, because older jobs need the memory."""
        self._call("hand_back", worker=self._worker, process=os.getpid(), needs=needs)

    def report_crash(self, attempt: Attempt) -> None:
        self._call("report_crash", **attempt._asdict(), allowance=_CRASHES)

    def reap(self, ready: bool) -> dict[Attempt, int]:
        """Requeues lapsed jobs, deletes expired ones, and says that this worker is alive.

        Returns the attempts that this worker holds, each with its process.
        """
        held = self._call(
            "reap", worker=self._worker, ready=ready, lease=self._seconds, allowance=_LAPSES
        )
        return {Attempt(o.decode(), id.decode(), int(n)): int(pid) for o, id, n, pid in held}

    def make_room(self) -> None:
        """For an owner that has waited too long with nothing running."""
        self._call("make_room", patience=self._patience)

    def leave(self) -> None:
        self._call("leave", worker=self._worker)


def _texts(fields: dict[str, Any]) -> dict[str, str]:
    return {name: _json(value) for name, value in fields.items()}


def _json(value: Any) -> str:
    return to_json(value, inf_nan_mode="null").decode()
