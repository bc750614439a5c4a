"""Count what each column holds, without ever holding the data set in memory."""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial
from typing import Any, NamedTuple, Protocol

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
    Profile,
    ValueCount,
    column_type,
)

COMMONEST = 10
ROWS_TO_TELL_AN_IDENTIFIER = 20
SHORT = 5000  # rows, up to which threads would only wait for each other
LONG = 100_000  # rows, from which a column is counted a batch at a time
VERY_LONG = 25_000_000  # rows, from which only one column's keys fit in memory
CELLS_AT_ONCE = 4_000_000
THREADS = min(pa.cpu_count(), 4)

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ID_LIKE = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id .*|index|idx|key|unnamed|.* (key|no|nr|number)"
    r"|(t|u|row|user|customer|client|order|item|product|transaction)id"
    r"|transaction|order|invoice|receipt|basket"
)

Keys = NDArray[Any]


class Counts(NamedTuple):
    keys: Keys  # distinct and ascending
    counts: Keys


class Batches(Protocol):
    """Rows that can be read again and again."""

    schema: pa.Schema
    rows: int

    def read(self, columns: Sequence[int]) -> Iterator[pa.RecordBatch]: ...


def profile_table(batches: Batches) -> Profile:
    width = len(batches.schema)
    threads = THREADS if SHORT < batches.rows <= VERY_LONG else 1
    step = 1 if batches.rows > LONG else min(CELLS_AT_ONCE // batches.rows, -(-width // threads))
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


def _describe_group(batches: Batches, group: range) -> list[Column]:
    tallies = [_Tally(batches.schema.field(index), batches.rows) for index in group]
    if len(group) == 1:
        for batch in batches.read(group):
            tallies[0].add(batch[0])
        return [tallies[0].describe(batch[0] for batch in batches.read(group))]
    # Short columns are taken whole, which spares a wide table a call for each of its batches.
    columns = []
    for cells in pa.concat_batches(batches.read(group)).columns:
        tally = tallies.pop(0)
        tally.add(cells)
        columns.append(tally.describe([cells]))
    return columns


class _Tally:
    """Counts a column's values by sorting them, which is several times faster than hashing.

    A part that repeats its values much is kept as counts, and any other as it is.
    """

    def __init__(self, field: pa.Field, rows: int) -> None:
        self.field, self.type, self.rows = field, column_type(field.type), rows
        self.counted: list[Counts] = []
        self.loose = np.empty(rows, np.float64 if field.type == pa.float64() else np.int64)
        self.filled = self.present = 0
        self.first_missing: int | None = None
        self.first_row_number: int | None = None

    def add(self, cells: pa.Array) -> None:
        if cells.null_count and self.first_missing is None:
            self.first_missing = self.present + cells.is_null().index(True).as_py()
        keys = _keys(cells.drop_null() if cells.null_count else cells)
        self._follow_row_numbers(keys)
        self.present += len(keys)
        # Once parts have proved to be of many values, more are not worth sorting twice.
        runs = _runs(np.sort(keys)) if self.counted or self.filled < LONG else None
        if runs and (self.rows <= LONG or len(runs.keys) <= len(keys) // 8):
            self.counted.append(runs)
        else:
            self.loose[self.filled : self.filled + len(keys)] = keys
            self.filled += len(keys)

    def describe(self, parts: Iterable[pa.Array]) -> Column:
        """`parts` are the cells once more, read only as far as needed to spell the commonest."""
        (keys, counts), others = self._totals()
        ordered = self.type in ("number", "date") and len(keys) > 0
        low, high = self._values(keys[[0, -1]]) if ordered else (None, None)
        distinct = len(keys) + others
        top = _top(counts)
        if distinct > COMMONEST:  # among many values, one that occurs once is not common
            top = top[counts[top] > 1]
        values = _spell(keys[top], parts) if self.type == "category" else self._values(keys[top])
        ranked = sorted(zip((-counts[top]).tolist(), values, strict=True))
        return Column(
            name=self.field.name,
            type=self.type,
            missing=self.rows - self.present,
            first_missing=self.first_missing,
            distinct=distinct,
            min=low,
            max=high,
            commonest=[ValueCount(value=value, count=-rank) for rank, value in ranked],
            identifier=distinct == self.rows and self._identifies(),
        )

    def _totals(self) -> tuple[Counts, int]:
        """Counts of the keys that may be least, greatest or commonest, and how many are not."""
        counted = _merged(self.counted or [_runs(self.loose[:0])])
        if not self.filled:
            return counted, 0
        loose, parts, others = self.loose[: self.filled], [counted], 0
        loose.sort()
        while len(loose):
            end = loose.searchsorted(loose[:LONG][-1], "right")
            (keys, counts), loose = _runs(loose[:end]), loose[end:]
            nearby = counted.keys[slice(*counted.keys.searchsorted(keys[[0, -1]]))]
            notable = np.isin(keys, nearby)
            notable[[0, -1, *_top(counts)]] = True
            parts.append(Counts(keys[notable], counts[notable]))
            others += int(np.count_nonzero(~notable))
        return _merged(parts), others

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

    def _values(self, keys: Keys) -> list[Any]:
        if self.type == "number":
            return list(keys.tolist())
        stored = keys.astype(np.int32) if self.field.type == pa.date32() else keys
        return [_cell(value) for value in pa.array(stored).cast(self.field.type).to_pylist()]


def _runs(ordered: Keys) -> Counts:
    changes = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:-1])
    (edges,) = changes.nonzero()
    return Counts(ordered[edges[:-1]], edges[1:] - edges[:-1])


def _merged(parts: list[Counts]) -> Counts:
    if len(parts) == 1:
        return parts[0]
    keys, counts = map(np.concatenate, zip(*parts, strict=True))
    distinct = _runs(np.sort(keys)).keys
    return Counts(distinct, np.bincount(distinct.searchsorted(keys), counts).astype(np.int64))


def _top(counts: Keys) -> Keys:
    """The positions of the greatest counts; of equal ones, the first."""
    if len(counts) <= COMMONEST:
        return np.arange(len(counts))
    bar = np.sort(counts)[-COMMONEST]
    return np.append((counts > bar).nonzero(), (counts == bar).nonzero()[0][:COMMONEST])[:COMMONEST]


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
