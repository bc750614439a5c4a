"""Count what each column holds, without ever holding the data set in memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial
from typing import Any, Protocol

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from filone.data.dataset import (
    ITEMS,
    BasketLengths,
    Cell,
    Column,
    ColumnType,
    Profile,
    ValueCount,
)

COMMONEST = 10
ROWS_TO_TELL_AN_IDENTIFIER = 20
CELLS_AT_ONCE = 12_000_000  # each takes 8 bytes while its column is counted
THREADS = min(pa.cpu_count(), 4)

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ID_LIKE = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id .*|index|idx|key|.* (key|no|nr|number)"
    r"|(t|u|row|user|customer|client|order|item|product|transaction)id"
)

Keys = NDArray[Any]


class Batches(Protocol):
    """Rows that can be read again and again."""

    schema: pa.Schema
    rows: int

    def read(self, columns: Sequence[int]) -> Iterator[pa.RecordBatch]: ...


def profile_table(batches: Batches) -> Profile:
    width = len(batches.schema)
    threads = THREADS if batches.rows <= 2 * CELLS_AT_ONCE else 1
    step = max(1, CELLS_AT_ONCE // threads // batches.rows)
    groups = [range(start, min(start + step, width)) for start in range(0, width, step)]
    with ThreadPoolExecutor(threads) as pool:
        described = pool.map(partial(_describe_group, batches), groups)
        columns = [column for group in described for column in group]
    return Profile(kind="table", rows=batches.rows, columns=columns)


def profile_baskets(batches: Batches) -> Profile:
    extremes, total = [], 0
    for batch in batches.read([0]):
        lengths = pc.list_value_length(batch[0]).to_numpy()
        extremes += [int(lengths.min()), int(lengths.max())]
        total += int(lengths.sum())

    tally = _Tally(pa.field(ITEMS, pa.string()), total)
    for batch in batches.read([0]):
        tally.add(batch[0].flatten())
    column = tally.describe(batch[0].flatten() for batch in batches.read([0]))
    return Profile(
        kind="baskets",
        rows=batches.rows,
        columns=[column.model_copy(update={"type": "items", "identifier": False})],
        lengths=BasketLengths(min=min(extremes), mean=total / batches.rows, max=max(extremes)),
    )


def column_type(arrow: pa.DataType) -> ColumnType:
    if pa.types.is_string(arrow):
        return "category"
    if pa.types.is_boolean(arrow):
        return "boolean"
    return "date" if pa.types.is_temporal(arrow) else "number"


def _describe_group(batches: Batches, group: range) -> list[Column]:
    tallies = [_Tally(batches.schema.field(index), batches.rows) for index in group]
    if len(group) == 1:
        for batch in batches.read(group):
            tallies[0].add(batch[0])
        return [tallies[0].describe(batch[0] for batch in batches.read(group))]
    # Short columns are taken whole, which spares a wide table a call for each of its batches.
    table = pa.Table.from_batches(batches.read(group))
    columns = []
    for cells in table.columns:
        tally = tallies.pop(0)
        tally.add(cells.combine_chunks())
        columns.append(tally.describe(cells.iterchunks()))
    return columns


class _Tally:
    """Counts a column's values by sorting them, which is several times faster than hashing.

    Each part leaves its distinct keys, and a count only for those that it repeats.
    """

    def __init__(self, field: pa.Field, rows: int) -> None:
        self.field, self.type, self.rows = field, column_type(field.type), rows
        self.keys = np.empty(rows, np.float64 if field.type == pa.float64() else np.int64)
        self.filled = self.present = 0
        self.repeated: list[Keys] = []
        self.repeats: list[Keys] = []
        self.first_row_number: int | None = None

    def add(self, cells: pa.Array) -> None:
        keys = _keys(cells.drop_null() if cells.null_count else cells)
        self._follow_row_numbers(keys)
        self.present += len(keys)
        distinct = self._note_repeats(np.sort(keys))
        self.keys[self.filled : self.filled + len(distinct)] = distinct
        self.filled += len(distinct)

    def describe(self, parts: Iterable[pa.Array]) -> Column:
        """`parts` are the cells once more, read only as far as needed to spell the commonest."""
        keys = self.keys[: self.filled]
        if len(self.repeated) > 1:
            keys.sort()
            keys = self._note_repeats(keys)
        ordered = self.type in ("number", "date") and len(keys) > 0
        low, high = self._values(keys[[0, -1]]) if ordered else (None, None)
        return Column(
            name=self.field.name,
            type=self.type,
            missing=self.rows - self.present,
            distinct=len(keys),
            min=low,
            max=high,
            commonest=self._commonest(keys, parts),
            identifier=len(keys) == self.rows and self._identifies(),
        )

    def _note_repeats(self, ordered: Keys) -> Keys:
        """Record how often each key comes again, and return the distinct ones."""
        again = ordered[1:] == ordered[:-1]
        edges = np.flatnonzero(np.diff(again, prepend=False, append=False))
        self.repeated.append(ordered[edges[::2]])
        self.repeats.append(edges[1::2] - edges[::2])
        return ordered[np.append(True, ~again)] if len(edges) else ordered

    def _follow_row_numbers(self, keys: Keys) -> None:
        if not self.present and len(keys) and self.type == "number" and keys[0] in (0, 1):
            self.first_row_number = int(keys[0])
        if self.first_row_number is not None:
            start = self.first_row_number + self.present
            if not np.array_equal(keys, np.arange(start, start + len(keys))):
                self.first_row_number = None

    def _identifies(self) -> bool:
        if _ID_LIKE.fullmatch(" ".join(_WORDS.findall(self.field.name)).lower()):
            return True
        labels_rows = self.type == "category" or self.first_row_number is not None
        return labels_rows and self.rows >= ROWS_TO_TELL_AN_IDENTIFIER

    def _commonest(self, distinct: Keys, parts: Iterable[pa.Array]) -> list[ValueCount]:
        keys, repeats = self.repeated[0], self.repeats[0]
        if len(self.repeated) > 1:
            keys, position = np.unique(np.concatenate(self.repeated), return_inverse=True)
            repeats = np.bincount(position, np.concatenate(self.repeats)).astype(np.int64)
        top = np.argsort(-repeats, kind="stable")[:COMMONEST]
        counts = dict(zip(keys[top].tolist(), (repeats[top] + 1).tolist(), strict=True))
        if len(distinct) <= COMMONEST:  # among many values, one that occurs once is not common
            counts = dict.fromkeys(distinct.tolist(), 1) | counts
        wanted = np.array(list(counts), distinct.dtype)
        values = _spell(wanted, parts) if self.type == "category" else self._values(wanted)
        ranked = sorted(zip(counts.values(), values, strict=True), key=lambda c: (-c[0], c[1]))
        return [ValueCount(value=value, count=count) for count, value in ranked]

    def _values(self, keys: Keys) -> list[Any]:
        if self.type == "number":
            return list(keys.tolist())
        stored = keys.astype(np.int32) if self.field.type == pa.date32() else keys
        return [_cell(value) for value in pa.array(stored).cast(self.field.type).to_pylist()]


def _keys(cells: pa.Array) -> Keys:
    """A number for each cell, equal where the cells are. Text is known by a 64-bit hash."""
    if pa.types.is_string(cells.type):
        return pl.Series(cells).hash().to_numpy().view(np.int64)
    keys: Keys = cells.to_numpy(zero_copy_only=False)
    return keys if keys.dtype.kind in "if" else keys.astype(np.int64)


def _spell(hashes: Keys, parts: Iterable[pa.Array]) -> list[Any]:
    texts: dict[int, str] = {}
    for part in parts if len(hashes) else ():
        distinct = part.unique().drop_null()
        keys = _keys(distinct)
        found = np.flatnonzero(np.isin(keys, hashes))
        texts.update(zip(keys[found].tolist(), distinct.take(found).to_pylist(), strict=True))
        if len(texts) == len(hashes):
            break
    return [texts[key] for key in hashes.tolist()]


def _cell(value: Cell | date) -> Cell:
    return value.isoformat() if isinstance(value, date) else value
