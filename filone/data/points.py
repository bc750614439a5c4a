"""Rows as points: a matrix of finite numbers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from filone.arrays import Floats, Ints
from filone.data.dataset import Profile
from filone.data.input import Input
from filone.data.selection import (
    Form,
    Warn,
    check_names,
    choose_columns,
    choose_rows,
    class_codes,
    listed,
    refuse_fields,
    require_rows,
)
from filone.errors import InvalidError

LARGEST = 1e140  # sums of squared distances stay finite


class PointRecipe(BaseModel):
    """What preparation learned from the training rows, to repeat on any others."""

    columns: list[str]
    fill: list[float] | None  # None where missing values are not imputed
    offset: list[float]
    unit: list[float]

    def apply(self, table: pa.Table) -> Floats:
        return self.complete_and_scale(_matrix(table, self.columns))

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


def _resolve(profile: Profile, spec: Input, warn: Warn) -> Input:
    if profile.kind != "table":
        raise InvalidError(
            "This algorithm needs a table of numbers, and the data set holds baskets. "
            "If the file is a table, upload it with format=csv."
        )
    refuse_fields(
        spec, ("transaction", "flags", "bins"), "this algorithm takes numbers as they are"
    )
    check_names(profile, spec)
    columns = choose_columns(profile, spec, warn, suited=["number"], allowed=["number", "boolean"])
    return spec.model_copy(update={"columns": columns, "missing": spec.missing or "impute"})


def _prepare(table: pa.Table, spec: Input, warn: Warn) -> Points:
    columns = spec.columns or []
    table, _ = rows = choose_rows(table, spec, columns, warn)
    require_rows(len(table))
    gaps = {name: table[name].null_count for name in columns if table[name].null_count}
    if empty := [name for name, count in gaps.items() if count == len(table)]:
        raise InvalidError(f"The chosen rows have no value in {listed(empty)}; exclude that.")
    if gaps:
        warn(f"Imputed {sum(gaps.values()):,} missing values with the mean of {listed(gaps)}.")
    values = _matrix(table, columns)
    _refuse_huge(values, columns)
    recipe = _fit(values, spec, has_gaps=bool(gaps))
    return Points(
        values=recipe.complete_and_scale(values),
        labels=rows.labels(spec),
        classes=class_codes(table[spec.target]) if spec.target is not None else None,
        recipe=recipe,
    )


def _fit(values: Floats, spec: Input, has_gaps: bool) -> PointRecipe:
    known = ~np.isnan(values) if has_gaps else True
    mean = values.mean(axis=0, where=known)
    offset, unit = np.zeros_like(mean), np.ones_like(mean)
    if spec.scale != "none":
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if spec.scale == "minmax":
            offset, unit = low, high - low
        else:
            # Imputed cells sit at the mean: they add to the count and not to the squares.
            deviations = (
                np.nansum((cells - m) ** 2) for cells, m in zip(values.T, mean, strict=True)
            )
            offset, unit = mean, np.sqrt(np.fromiter(deviations, float) / len(values))
        unit[(low == high) | (unit == 0)] = 1
    return PointRecipe(
        columns=spec.columns or [],
        fill=mean.tolist() if spec.missing == "impute" else None,
        offset=offset.tolist(),
        unit=unit.tolist(),
    )


def _matrix(table: pa.Table, columns: list[str]) -> Floats:
    """NaN where a cell is missing. Batch by batch, so that the transposition stays in cache."""
    values = np.empty((table.num_rows, len(columns)))
    start = 0
    for batch in table.select(columns).to_batches():
        cells = [c.cast(pa.float64(), safe=False) if c.type == pa.bool_() else c for c in batch]
        by_column = np.array([column.to_numpy(zero_copy_only=False) for column in cells], float)
        values[start : start + len(batch)] = by_column.T
        start += len(batch)
    return values


def _refuse_huge(values: Floats, columns: list[str]) -> None:
    if max(np.fmax.reduce(values, None), -np.fmin.reduce(values, None)) > LARGEST:
        column = columns[np.argwhere(np.abs(values) > LARGEST)[0][1]]
        raise InvalidError(
            f"Column '{column}' has a number beyond ±{LARGEST:g}, too large to measure distances "
            "with. Leave out that row or column."
        )


POINTS = Form(
    _resolve,
    _prepare,
    sample_name="sample-points",
    sample_input=Input(columns=["visits", "spend"]),
    sample=pa.table(
        {
            "visits": [2, 3, 1, 2, 14, 16, 15, 13, 7, 8, 6, 7],
            "spend": [11.5, 14.0, 9.5, 12.0, 21.0, 18.5, 23.0, 20.5, 88.0, 95.5, 91.0, 84.5],
        }
    ),
)
