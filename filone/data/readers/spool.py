"""Finished batches wait on disk until the last row has confirmed their types."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from tempfile import mkdtemp
from typing import TypeVar

import pyarrow as pa

from filone.data.profile import THREADS

Block = TypeVar("Block")
Result = TypeVar("Result")


class Spool:
    """A file a batch, so that each is mapped into memory only while it is in use."""

    def __init__(self, scratch: Path) -> None:
        self.schema = pa.schema([])
        self.rows = 0
        self._folder = Path(mkdtemp(dir=scratch))
        self._files: dict[int, Path] = {}
        self._shown: Sequence[int] | None = None

    def fill(self, batches: Iterable[pa.RecordBatch]) -> None:
        """Replace whatever the spool held."""
        self.rows, self._files = 0, {}
        for position, batch in enumerate(batches):
            if batch.num_rows:
                self.schema = batch.schema
                self.rows += batch.num_rows
                self._files[position] = self._folder / str(position)
                with pa.OSFile(str(self._files[position]), "wb") as file:
                    pa.ipc.new_stream(file, batch.schema).write_batch(batch)

    def keep(self, columns: Sequence[int]) -> None:
        self._shown = columns
        self.schema = pa.schema(self.schema.field(index) for index in columns)

    def read(self, columns: Sequence[int] | None = None) -> Iterator[pa.RecordBatch]:
        for path in self._files.values():
            with pa.memory_map(str(path)) as file:
                batch = pa.ipc.open_stream(file).read_next_batch()
            for selection in (self._shown, columns):
                batch = batch if selection is None else batch.select(selection)
            yield batch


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
