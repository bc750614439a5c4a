"""A table with each column sorted, so that an interval is a stretch of places."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Floats, Int32s, Ints, Words
from filone.data.dataset import ColumnType, Profile
from filone.data.features import Feature, read_features
from filone.data.input import Input
from filone.data.points import MIXED_POINTS
from filone.data.selection import (
    Form,
    Warn,
    check_names,
    choose_columns,
    choose_rows,
    refuse_fields,
    require_rows,
)
from filone.errors import InvalidError

STEPS = 64  # at which a column's first rows are kept as a bitset
LONG = 2000  # rows, from which it pays to look for ties before sorting
ROW_BLOCK = 512  # bitsets are whole SIMD vectors

_TYPES: list[ColumnType] = ["number", "category", "boolean"]


class Sorted(NamedTuple):
    """Each array is by column. Gaps come last."""

    values: Floats  # by place
    rows: Int32s  # by place
    places: Int32s  # by row
    known: Ints  # how many have a value
    step: int
    first_rows: Words  # by n, the rows at the first n × step places

    @classmethod
    def of(cls, values: Floats) -> "Sorted":
        """Takes over the values, which are by column and row."""
        size = values.shape[1]
        rows, places = np.empty((2, *values.shape), np.int32)
        step, width = -(-size // STEPS), -(-size // ROW_BLOCK) * ROW_BLOCK // 8
        bitsets = np.zeros((len(values), STEPS + 1, width), np.uint8)
        numbers = np.arange(size, dtype=np.int32)
        first_bytes = (numbers // step + 1).astype(np.int64) * width  # by place, of its first set
        for cells, order, place, sets in zip(values, rows, places, bitsets, strict=True):
            # Set aside, since numpy sorts several times slower beside a NaN.
            cells[np.isnan(cells)] = np.inf
            order[:] = ascending = _ascending(cells)
            np.add(cells.take(ascending), 0.0, out=cells)  # −0 is 0
            place[ascending] = numbers
            bits = 1 << (order & 7).astype(np.uint8)
            np.add.at(sets.ravel(), first_bytes + (ascending >> 3), bits)
        words = bitsets.view(np.uint64)
        for count in range(STEPS):
            words[:, count + 1] |= words[:, count]
        known = np.array([cells.searchsorted(np.inf) for cells in values])
        return cls(values, rows, places, known, step, words)


def _ascending(cells: Floats) -> Ints:
    """Sets aside a value that fills much of the column, over which numpy is many times slower."""
    if len(cells) < LONG:
        return cells.argsort()
    sample = np.sort(cells[:: len(cells) // 64])
    middle = sample[len(sample) // 2]
    if np.count_nonzero(sample == middle) < len(sample) / 4:
        return cells.argsort()
    less, tied, more = map(np.flatnonzero, (cells < middle, cells == middle, cells > middle))
    return np.concatenate([less[_ascending(cells[less])], tied, more[_ascending(cells[more])]])


@dataclass(frozen=True)
class Ordered:
    features: list[Feature]
    columns: Sorted

    def __len__(self) -> int:
        return int(self.columns.rows.shape[1])


def _resolve(profile: Profile, spec: Input, warn: Warn) -> Input:
    if profile.kind != "table":
        raise InvalidError("Intervals need a table, and the data set holds baskets; use apriori.")
    refuse_fields(
        spec, ("transaction", "flags", "bins", "scale"), "intervals are found on the raw columns"
    )
    if spec.missing == "impute":
        raise InvalidError(
            "input.missing: rule miners never impute, since a missing cell lies in no interval. "
            "Leave it out, or use 'drop' or 'error'."
        )
    check_names(profile, spec)
    if any(column.name == spec.target and column.type == "date" for column in profile.columns):
        raise InvalidError(f"input.target: '{spec.target}' holds dates; name another column.")
    columns = choose_columns(profile, spec, warn, suited=_TYPES, allowed=_TYPES)
    return spec.model_copy(update={"columns": columns})


def _prepare(table: pa.Table, spec: Input, warn: Warn) -> Ordered:
    names = spec.columns or []
    table = choose_rows(table, spec, names, warn).table
    require_rows(len(table))
    features, values = read_features(table, [*names, *([spec.target] if spec.target else [])])
    return Ordered(features, Sorted.of(values))


ORDERED = Form(
    _resolve,
    _prepare,
    MIXED_POINTS.sample,
    MIXED_POINTS.sample_name,
    Input(columns=MIXED_POINTS.sample_input.columns),
)
