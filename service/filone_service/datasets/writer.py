"""Stores an upload's rows while later ones are still being read."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import pyarrow as pa

from filone.data.readers.intake import Sink
from filone.store.blobs import Blob, Blobs, Draft
from filone.store.records import new_id
from filone.store.tables import DATA, write_chunk, write_head
from filone.tables.table import Layout, size_of, split

WRITERS = 2  # one encodes while one waits for Redis; more would hold up its other clients
BACKLOG_BYTES = 64 << 20
WRITE_BYTES = 1 << 20  # Redis reuses buffers of this size, and maps larger ones afresh each time


def _write(draft: Draft, index: int, chunk: pa.RecordBatch) -> None:
    write_chunk(draft, DATA, index, chunk)
    draft.flush(WRITE_BYTES)


class RowWriter(Sink):
    def __init__(self, blobs: Blobs, blob: Blob) -> None:
        self._blobs = blobs
        self._threads = ThreadPoolExecutor(WRITERS, "writer")
        self._begin(blob)

    def add(self, batch: pa.RecordBatch) -> None:
        for chunk in split(batch):
            writing = self._threads.submit(_write, self._draft, len(self._sizes), chunk)
            self._backlog.append((self._bytes, writing))
            self._sizes.append(len(chunk))
        self._bytes += size_of(batch)
        self._wait_for(self._bytes - BACKLOG_BYTES)

    def restart(self) -> None:
        """Chunks are written once, so rows that replace others need a blob of their own."""
        if self._sizes:
            self._abandon()
            self._begin(self._draft.blob._replace(id=new_id("ds")))

    def finish(self, columns: list[str]) -> Blob:
        self._wait_for(self._bytes)
        layout = Layout(sizes=self._sizes, columns=columns, constants={"bytes": self._bytes})
        write_head(self._draft, DATA, layout, None)
        self._draft.flush()
        return self._draft.blob

    def close(self) -> None:
        """Leaves nothing behind, unless a record has taken the blob."""
        self._abandon()
        self._threads.shutdown()

    def _begin(self, blob: Blob) -> None:
        self._draft = Draft(self._blobs, blob)
        self._sizes: list[int] = []
        self._bytes = 0
        self._backlog: deque[tuple[int, Future[None]]] = deque()  # each with the bytes before it

    def _wait_for(self, size: int) -> None:
        while self._backlog and self._backlog[0][0] <= size:
            self._backlog.popleft()[1].result()

    def _abandon(self) -> None:
        for writing in [writing for _, writing in self._backlog if not writing.cancel()]:
            writing.exception()  # waits for it; its failure no longer matters
        self._draft.discard()
