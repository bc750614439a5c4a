"""Blobs: named chunks of bytes, written once, charged to the budget, and swept when unheld."""

import threading
from collections.abc import Mapping
from itertools import chain
from typing import Any, NamedTuple

from filone.errors import NotFoundError, StorageFullError, UnavailableError
from filone.settings import MB
from filone.store.connection import Budget, Connection, key

FLUSH_BYTES = 4 * MB  # each write waits for the disk, so small chunks travel together
LOOSE = "filone:loose"  # as in lua/common.lua


class Blob(NamedTuple):
    owner: str
    id: str

    @property
    def member(self) -> str:
        return f"{self.owner}:{self.id}"


class Chunks:
    """Where chunks live. A disk or an object store would replace just these three methods.

    Writing lists a blob for sweeping and deleting unlists it, each in the same step, so that chunks
    which arrive after their blob was swept are swept in their turn.
    """

    #: A result's last chunks, below this size, are written by its commit, which spares a small
    #: job two waits for the disk. Another store would make it 1.
    COMMITTED_BYTES = 512 << 10

    def __init__(self, connection: Connection) -> None:
        self._redis = connection.redis

    def put(self, blob: Blob, chunks: Mapping[str, bytes | memoryview]) -> None:
        mapping: Any = chunks
        step = self._redis.pipeline()
        step.hset(key(blob.owner, "chunks", blob.id), mapping=mapping)
        step.zadd(LOOSE, {blob.member: 0}, nx=True)
        step.execute()

    def get(self, blob: Blob, name: str) -> bytes | None:
        chunk: Any = self._redis.hget(key(blob.owner, "chunks", blob.id), name)
        return chunk  # type: ignore[no-any-return]

    def delete(self, blobs: list[Blob]) -> None:
        step = self._redis.pipeline()
        step.unlink(*(key(blob.owner, "chunks", blob.id) for blob in blobs))
        step.zrem(LOOSE, *(blob.member for blob in blobs))
        step.execute()


class Blobs:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.chunks = Chunks(connection)

    def read(self, blob: Blob, name: str) -> bytes:
        chunk = self.chunks.get(blob, name)
        if chunk is None:
            raise NotFoundError("It was deleted while it was being read.")
        return chunk

    def sweep(self) -> None:
        """Deletes the blobs that nothing holds any more."""
        if members := self.connection.call("condemn"):
            self.chunks.delete([Blob(*member.decode().split(":", 1)) for member in members])


class Draft:
    """A blob being written, by any number of threads. It is swept unless a record takes it."""

    def __init__(
        self, blobs: Blobs, blob: Blob, job: str | None = None, attempt: int = 0, **ledger: str
    ) -> None:
        self.blob = blob
        # False, since Lua's null is true.
        self._writer = {"job": job, "attempt": attempt, **ledger} if job else False
        self._blobs = blobs
        self._lock = threading.Lock()
        self._waiting: dict[str, bytes | memoryview] = {}
        self._waiting_bytes = 0
        self._begun = False

    def add(self, name: str, chunk: bytes | memoryview) -> None:
        with self._lock:
            self._waiting[name] = chunk
            self._waiting_bytes += len(chunk)
        self.flush(FLUSH_BYTES)

    def flush(self, at_least: int = 1) -> None:
        connection = self._blobs.connection
        with self._lock:
            if self._waiting_bytes < at_least:
                return
            chunks, reservation = self._take()
            outcome = connection.call("reserve", **reservation)
        check_stored(outcome.decode(), connection.budget)
        self._blobs.chunks.put(self.blob, chunks)

    def flush_for_commit(self) -> None:
        self.flush(Chunks.COMMITTED_BYTES)

    def rest(self) -> tuple[list[Any], dict[str, Any]]:
        """For a commit to write: names and chunks in turn, and the room that they need."""
        chunks, reservation = self._take()
        return list(chain(*chunks.items())), reservation

    def _take(self) -> tuple[dict[str, bytes | memoryview], dict[str, Any]]:
        chunks = self._waiting
        reservation = {
            "owner": self.blob.owner,
            "blob": self.blob.id,
            "bytes": self._waiting_bytes,
            "budget": self._blobs.connection.budget,
            "writer": self._writer,
            "first": not self._begun,
        }
        self._waiting, self._waiting_bytes, self._begun = {}, 0, True
        return chunks, reservation

    def discard(self) -> None:
        """Harmless once a record holds the blob."""
        if self._begun:
            self._blobs.connection.call("abandon", owner=self.blob.owner, blob=self.blob.id)
            self._blobs.sweep()


def check_stored(outcome: str, budget: Budget) -> None:
    if outcome == "full":
        raise StorageFullError(
            f"This would exceed the storage budget of {budget.total // MB:,} MB. Delete data sets "
            "or jobs, or raise FILONE_STORAGE_MB (and Redis's maxmemory, to twice that)."
        )
    if outcome.startswith("owner full:"):
        share = round(float(outcome.partition(":")[2]) / MB, 1)
        raise StorageFullError(
            f"This would exceed the {share:,.10g} MB that one owner may store. Delete data sets or "
            "jobs, or have FILONE_OWNER_STORAGE_MB or FILONE_STORAGE_MB raised."
        )
    if outcome == "swept":
        raise UnavailableError("The data was deleted while this request needed it; try again.")
