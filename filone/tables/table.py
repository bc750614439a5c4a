"""A table as a sequence of Arrow chunks that are made or fetched on demand."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

#: Computes a column from the stored columns and the table's constants, looked up by name.
Formula = Callable[[Callable[[str], Any]], NDArray[Any] | pa.Array]


class Layout(BaseModel):
    sizes: list[int]  # rows in each chunk; there is always a chunk, if only an empty one
    columns: list[str]  # as shown: stored ones and formulas
    optional: list[str] = []  # formulas that are shown only when asked for
    coded: list[str] = []  # stored as indices into the vocabulary, and shown as its strings
    constants: dict[str, float] = {}

    @property
    def known(self) -> list[str]:
        return self.columns + self.optional


class Codec(NamedTuple):
    """What it takes to read a table that is stored in less space than it is shown in."""

    formulas: Mapping[str, Formula] = {}
    unpack: Callable[[pa.RecordBatch], pa.RecordBatch] = lambda stored: stored


class Piece(NamedTuple):
    """A chunk that is made only when it is stored, so that a large table is never held whole."""

    rows: int
    make: Callable[[], pa.RecordBatch]


@dataclass(frozen=True)
class Table:
    layout: Layout
    stored: Callable[[int], pa.RecordBatch]
    #: If present, list columns hold indices into it, and are shown as lists of its strings.
    vocabulary: pa.Array | None = None
    codec: Codec = Codec()

    @classmethod
    def of(cls, data: pa.Table) -> "Table":
        """Chunk a table that is in memory."""
        batches = [part for batch in data.to_batches() for part in split(batch)]
        batches = batches or [pa.RecordBatch.from_pylist([], data.schema)]
        layout = Layout(sizes=[len(batch) for batch in batches], columns=data.column_names)
        return cls(layout, batches.__getitem__)

    @classmethod
    def of_pieces(
        cls, pieces: list[Piece], layout: Layout, vocabulary: pa.Array, codec: Codec
    ) -> "Table":
        """There must be a piece, if only an empty one."""
        pieces = [piece for piece in pieces if piece.rows] or pieces[:1]
        layout = layout.model_copy(update={"sizes": [piece.rows for piece in pieces]})
        return cls(layout, lambda index: pieces[index].make(), vocabulary, codec)

    def __len__(self) -> int:
        return sum(self.layout.sizes)

    def chunk(self, index: int) -> pa.RecordBatch:
        return self.codec.unpack(self.stored(index))

    def chunks(self) -> Iterator[pa.RecordBatch]:
        return map(self.chunk, range(len(self.layout.sizes)))

    def column(self, chunk: pa.RecordBatch, name: str) -> pa.Array:
        if name in self.layout.coded and self.vocabulary is not None:
            return self.vocabulary.take(chunk[name])
        if name not in self.codec.formulas:
            return chunk[name]

        def operand(name: str) -> Any:
            if name in self.layout.constants:
                return self.layout.constants[name]
            return self.column(chunk, name).to_numpy().astype(np.float64)

        values = self.codec.formulas[name](operand)
        return values if isinstance(values, pa.Array) else pa.array(values)

    def showing(self, columns: list[str]) -> "Table":
        return replace(self, layout=self.layout.model_copy(update={"columns": columns}))

    def show(self, chunk: pa.RecordBatch, *, spelled_out: bool = True) -> pa.RecordBatch:
        """A chunk as users see it. Unless spelled out, items stay dictionary-encoded."""
        columns = {name: self.column(chunk, name) for name in self.layout.columns}
        if self.vocabulary is not None:
            for name, lists in columns.items():
                if pa.types.is_list(lists.type):
                    codes = lists.flatten()
                    items = (
                        self.vocabulary.take(codes)
                        if spelled_out
                        else pa.DictionaryArray.from_arrays(codes, self.vocabulary, safe=False)
                    )
                    offsets = lists.offsets.to_numpy()
                    columns[name] = pa.ListArray.from_arrays(offsets - offsets[0], items)
        return pa.record_batch(columns)


def size_of(batch: pa.RecordBatch) -> int:
    """In bytes. Twenty times as fast as `nbytes` on a wide table, and it lets other threads run."""
    return int(pa.ipc.get_record_batch_size(batch))


def split(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    """Slices of about a megabyte: more if there are so many columns that headers would dominate."""
    wanted = max(1 << 20, 2048 * batch.num_columns)
    pieces = max(round(size_of(batch) / wanted), 1)
    step = max(-(-len(batch) // pieces), 1)
    return (batch.slice(start, step) for start in range(0, len(batch), step))
