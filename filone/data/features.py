"""Columns of any type as numbers: a category as its code, a date in microseconds, a gap as NaN."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from filone.arrays import Floats, Int32s
from filone.data.dataset import ColumnType, column_type
from filone.data.items import as_text
from filone.data.selection import encoded

UNSEEN = -1  # the code of a category that training never met

_BOOLEANS = ["false", "true"]


class Feature(BaseModel):
    name: str
    type: ColumnType
    labels: list[str] | None = None  # by code; None where the values are ordered

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {label: code for code, label in enumerate(self.labels or ())}

    def write(self, cells: pa.ChunkedArray, values: Floats) -> None:
        if self.type == "category":
            distinct, places = encoded(cells)
            codes = [self._codes.get(label, UNSEEN) for label in distinct.to_pylist()]
            np.take([*codes, np.nan], places, out=values, mode="wrap")
        else:
            _write_ordered(cells, values)


def read_features(table: pa.Table, names: Sequence[str]) -> tuple[list[Feature], Floats]:
    """What the columns are, and their values by column."""
    features, values = [], np.empty((len(names), len(table)))
    for name, column in zip(names, values, strict=True):
        cells, labels = table[name], None
        if (kind := column_type(cells.type)) == "category":
            distinct, codes = sorted_codes(cells)
            labels, column[:] = distinct.to_pylist(), codes
            column[codes < 0] = np.nan
        else:
            labels = _BOOLEANS if kind == "boolean" else None
            _write_ordered(cells, column)
        features.append(Feature(name=name, type=kind, labels=labels))
    return features, values


def encode(table: pa.Table, features: Sequence[Feature]) -> Floats:
    """Other rows, in the terms of those that the features were read from."""
    values = np.empty((len(features), len(table)))
    for feature, column in zip(features, values, strict=True):
        feature.write(table[feature.name], column)
    return values


def sorted_codes(cells: pa.ChunkedArray) -> tuple[pa.Array, Int32s]:
    """The distinct values in order, and each cell's place among them; −1 for a gap."""
    is_float = pa.types.is_floating(cells.type)
    distinct, places = encoded(pc.add(cells, 0.0) if is_float else cells)  # −0 is 0
    order = pc.sort_indices(distinct).to_numpy()
    ranks = np.full(len(order) + 1, -1, np.int32)
    ranks[order] = np.arange(len(order))
    return distinct.take(order), ranks[places]


class Target(BaseModel):
    """The class column, in a form that a model can store."""

    name: str
    arrow_type: str
    labels: list[str]

    @classmethod
    def of(cls, name: str, classes: pa.Array) -> "Target":
        return cls(name=name, arrow_type=str(classes.type), labels=as_text(classes).to_pylist())

    @cached_property
    def classes(self) -> pa.Array:
        """In the column's own type."""
        return pa.array(self.labels, pa.string()).cast(pa.type_for_alias(self.arrow_type))

    @property
    def type(self) -> ColumnType:
        return column_type(self.classes.type)


def _write_ordered(cells: pa.ChunkedArray, values: Floats) -> None:
    if pa.types.is_temporal(cells.type):
        cells = cells.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    elif pa.types.is_boolean(cells.type):
        cells = cells.cast(pa.int8())
    start = 0
    for chunk in cells.chunks:
        values[start : start + len(chunk)] = chunk.to_numpy(zero_copy_only=False)
        start += len(chunk)
