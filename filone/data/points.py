"""Rows as points: a matrix of finite numbers, in which a category is the number of its value."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from filone.arrays import Bools, Floats, Ints
from filone.data.dataset import ColumnType, Profile, column_type
from filone.data.features import UNSEEN
from filone.data.input import Input
from filone.data.items import as_text
from filone.data.selection import (
    Form,
    Warn,
    check_names,
    choose_columns,
    choose_rows,
    class_codes,
    encoded,
    listed,
    refuse_fields,
    require_rows,
)
from filone.errors import InvalidError

LARGEST = 1e140  # sums of squared distances stay finite
MOST_CODES = 20

#: `categories` also takes a gap as a value, and a table of few integers as one of codes.
Content = Literal["numbers", "mixed", "categories"]


class PointRecipe(BaseModel):
    """What preparation learned from the training rows, to repeat on any others."""

    columns: list[str]
    categories: dict[str, list[str | None]]  # values in order; None if a gap is one
    fill: list[float] | None  # None where missing values are not imputed
    offset: list[float]
    unit: list[float]

    @property
    def inputs(self) -> dict[str, ColumnType]:
        return {name: "category" if name in self.categories else "number" for name in self.columns}

    @property
    def is_category(self) -> Bools:
        return np.array([name in self.categories for name in self.columns])

    def apply(self, table: pa.Table) -> Floats:
        return self.complete_and_scale(_matrix(table, self.columns, self.categories))

    def complete_and_scale(self, values: Floats) -> Floats:
        """Works in place."""
        gaps = np.isnan(values)
        if gaps.any():
            if self.fill is None:
                row, column = np.argwhere(gaps)[0]
                raise InvalidError(
                    f"Row {row} (counting from 0) has no value in column '{self.columns[column]}', "
                    "and this model does not impute. Give a value."
                )
            np.copyto(values, self.fill, where=gaps)
        if any(self.offset) or set(self.unit) != {1}:
            values -= self.offset
            values /= self.unit
        _refuse_huge(values, self.columns)
        return values

    def original_units(self, values: Floats) -> Floats:
        restored: Floats = values * self.unit + self.offset
        return restored


@dataclass(frozen=True)
class Points:
    values: Floats
    labels: pa.Table  # what identifies each point in the output
    classes: Ints | None
    recipe: PointRecipe

    def __len__(self) -> int:
        return len(self.values)


def _resolve(content: Content, profile: Profile, spec: Input, warn: Warn) -> Input:
    if profile.kind != "table":
        raise InvalidError(
            "This algorithm needs a table, and the data set holds baskets. Use `rock` for "
            "baskets, or if the file is a table, upload it with format=csv."
        )
    refuse_fields(spec, ("transaction", "flags", "bins"), "this algorithm takes cells as they are")
    check_names(profile, spec)
    suited: list[ColumnType] = (
        ["number"] if content == "numbers" else ["number", "category", "boolean"]
    )
    columns = choose_columns(profile, spec, warn, suited=suited, allowed={*suited, "boolean"})
    missing = spec.missing or (None if content == "categories" else "impute")
    return spec.model_copy(update={"columns": columns, "missing": missing})


def _prepare(content: Content, table: pa.Table, spec: Input, warn: Warn) -> Points:
    columns = spec.columns or []
    table, _ = rows = choose_rows(table, spec, columns, warn)
    require_rows(len(table))
    categories: dict[str, list[str | None]] = {}
    for name in _categorical(table.select(columns), content, spec, warn):
        values = sorted(as_text(table[name].unique().drop_null()).to_pylist())
        categories[name] = [*values, None] if spec.missing is None else values
    imputed = [name for name in columns if None not in categories.get(name, ())]
    gaps = {name: table[name].null_count for name in imputed if table[name].null_count}
    if empty := [name for name, count in gaps.items() if count == len(table)]:
        raise InvalidError(f"The chosen rows have no value in {listed(empty)}; exclude that.")
    if gaps:
        typical = "mean or commonest value" if categories else "mean"
        warn(f"Imputed {sum(gaps.values()):,} missing values with the {typical} of {listed(gaps)}.")
    matrix = _matrix(table, columns, categories)
    _refuse_huge(matrix, columns)
    recipe = _fit(matrix, spec, categories, has_gaps=bool(gaps))
    return Points(
        values=recipe.complete_and_scale(matrix),
        labels=rows.labels(spec),
        classes=class_codes(table[spec.target]) if spec.target is not None else None,
        recipe=recipe,
    )


def _categorical(table: pa.Table, content: Content, spec: Input, warn: Warn) -> list[str]:
    if content == "numbers":
        return []
    may_be_codes = content == "categories" and spec.scale == "none"
    if may_be_codes and all(
        pa.types.is_integer(cells.type) and len(cells.unique()) <= MOST_CODES
        for cells in table.columns
    ):
        warn("Every column has only a few integers, so they are taken for codes of categories.")
        return list(table.column_names)
    return [field.name for field in table.schema if column_type(field.type) != "number"]


def _fit(
    values: Floats, spec: Input, categories: dict[str, list[str | None]], has_gaps: bool
) -> PointRecipe:
    columns = spec.columns or []
    fill = values.mean(axis=0, where=~np.isnan(values) if has_gaps else True)
    offset, unit = np.zeros_like(fill), np.ones_like(fill)
    if spec.scale != "none":
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if spec.scale == "minmax":
            offset, unit = low, high - low
        else:
            # Imputed cells sit at the mean: they add to the count and not to the squares.
            squares = (np.nansum((cells - m) ** 2) for cells, m in zip(values.T, fill, strict=True))
            offset, unit = fill.copy(), np.sqrt(np.fromiter(squares, float) / len(values))
        unit[(low == high) | (unit == 0)] = 1
    for place, name in enumerate(columns):
        if name in categories:
            codes = values[:, place]
            fill[place] = np.bincount(codes[~np.isnan(codes)].astype(int)).argmax()
            offset[place], unit[place] = 0, 1
    return PointRecipe(
        columns=columns,
        categories=categories,
        fill=None if spec.missing in ("drop", "error") else fill.tolist(),
        offset=offset.tolist(),
        unit=unit.tolist(),
    )


def _matrix(table: pa.Table, columns: list[str], categories: dict[str, list[str | None]]) -> Floats:
    """NaN where a cell is missing. Batch by batch, so that the transposition stays in cache."""
    cells = [_coded(table[n], categories[n]) if n in categories else table[n] for n in columns]
    values, start = np.empty((table.num_rows, len(columns))), 0
    for batch in pa.table(cells, columns).to_batches():
        cells = [c.cast(pa.float64()) if c.type == pa.bool_() else c for c in batch]
        by_column = np.array([column.to_numpy(zero_copy_only=False) for column in cells], float)
        values[start : start + len(batch)] = by_column.T
        start += len(batch)
    return values


def _coded(cells: pa.ChunkedArray, values: list[str | None]) -> pa.Array:
    distinct, places = encoded(cells)
    codes = pc.index_in(as_text(distinct), pa.array(values, pa.string())).fill_null(UNSEEN)
    gap = len(values) - 1 if None in values[-1:] else np.nan
    return pa.array(np.append(codes, gap)[places])


def _refuse_huge(values: Floats, columns: list[str]) -> None:
    if max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None)) > LARGEST:
        column = columns[np.argwhere(np.abs(values) > LARGEST)[0][1]]
        raise InvalidError(
            f"Column '{column}' has a number beyond ±{LARGEST:g}, too large to measure distances "
            "with. Leave out that row or column."
        )


def _form(content: Content) -> Form[Points]:
    sample = {
        "visits": [2, 3, 1, 2, 14, 16, 15, 13, 7, 8, 6, 7],
        "spend": [11.5, 14.0, 9.5, 12.0, 21.0, 18.5, 23.0, 20.5, 88.0, 95.5, 91.0, 84.5],
        "plan": ["basic"] * 5 + ["family"] * 3 + ["plus"] * 4,
    }
    return Form(
        partial(_resolve, content),
        partial(_prepare, content),
        pa.table(sample),
        "sample-points",
        Input(columns=list(sample)[: 2 if content == "numbers" else 3]),
    )


POINTS, MIXED_POINTS, CATEGORY_POINTS = _form("numbers"), _form("mixed"), _form("categories")
