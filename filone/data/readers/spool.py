"""Finished batches are passed on, and kept to be read again."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

import pyarrow as pa

from filone.data.profile import THREADS
from filone.data.readers.intake import Sink

IN_MEMORY = 128 << 20

Block = TypeVar("Block")
Result = TypeVar("Result")


class Spool:
    """Past the first few, a file a batch, so that each is in memory only while it is in use."""

    def __init__(self, scratch: Path, sink: Sink | None = None) -> None:
        self._sink = Sink() if sink is None else sink
        self.schema = pa.schema([])
        self.rows = 0
        self._folder = Path(mkdtemp(dir=scratch))
        self._batches: list[pa.RecordBatch | Path] = []
        self._shown: Sequence[int] | None = None

    def fill(self, batches: Iterable[pa.RecordBatch]) -> None:
        """Replace whatever the spool held."""
        self.rows, self._batches, size = 0, [], 0
        self._sink.restart()
        for batch in filter(len, batches):
            self.schema = batch.schema
            self.rows += batch.num_rows
            size += batch.get_total_buffer_size()
            self._batches.append(batch if size <= IN_MEMORY else self._written(batch))
            self._sink.add(batch)

    def keep(self, columns: Sequence[int]) -> None:
        self._shown = columns
        self.schema = pa.schema(self.schema.field(index) for index in columns)
        self._sink.restart()
        for batch in self.read():
            self._sink.add(batch)

    def read(self, columns: Sequence[int] | None = None) -> Iterator[pa.RecordBatch]:
        for batch in self._batches:
            if isinstance(batch, Path):
                with pa.memory_map(str(batch)) as file:
                    batch = pa.ipc.open_stream(file).read_next_batch()
            for selection in (self._shown, columns):
                batch = batch if selection is None else batch.select(selection)
            yield batch

    def _written(self, batch: pa.RecordBatch) -> Path:
        path = self._folder / str(len(self._batches))
        with pa.OSFile(str(path), "wb") as file:
            pa.ipc.new_stream(file, batch.schema).write_batch(batch)
        return path


def in_parallel(work: Callable[[Block], Result], blocks: Iterable[Block]) -> Iterator[Result]:
    """Like `map`, on threads, with only a few blocks in memory at a time."""
    with ThreadPoolExecutor(THREADS) as pool:
        pending: deque[Future[Result]] = deque()
        for block in blocks:
            pending.append(pool.submit(work, block))
            if len(pending) > THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
