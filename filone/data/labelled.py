"""Rows with a class each, for classifiers. Nothing is fitted here: see `Recipe` for that."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from filone.arrays import Floats, Int32s, Ints
from filone.data.dataset import Column, ColumnType, Profile
from filone.data.features import Feature, Target, read_features, sorted_codes
from filone.data.input import Input
from filone.data.selection import (
    Form,
    Warn,
    check_gaps,
    check_names,
    choose_columns,
    choose_rows,
    listed,
    refuse_fields,
    require_rows,
)
from filone.errors import InvalidError

MAX_ROWS = (1 << 26) - 1
MAX_CLASSES = 2000
_ROWS_TO_JUDGE = 20  # in fewer, any column may be nearly all distinct

_TYPES: list[ColumnType] = ["number", "category", "boolean", "date"]


@dataclass(frozen=True)
class Labelled:
    features: list[Feature]
    values: Floats  # by feature, then by row
    target: Target
    classes: Int32s  # by row, into the target's labels
    spec: Input  # what is still to be done to them

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def most_labels(self) -> int:
        """Of any one feature."""
        return max(len(feature.labels or ()) for feature in self.features)

    def take(self, rows: Ints) -> "Labelled":
        return replace(self, values=self.values.take(rows, axis=1), classes=self.classes[rows])

    def class_counts(self) -> Ints:
        return np.bincount(self.classes, minlength=len(self.target.labels))


def _resolve(profile: Profile, spec: Input, warn: Warn) -> Input:
    if profile.kind != "table":
        raise InvalidError(
            "A classifier needs a table, and the data set holds baskets. "
            "If the file is a table, upload it with format=csv."
        )
    refuse_fields(spec, ("transaction", "flags"), "a classifier takes rows, not items")
    if spec.target is None:
        raise InvalidError(
            "input.target: name the column to predict, as in "
            f'"input": {{"target": "{profile.columns[-1].name}"}}.'
        )
    check_names(profile, spec)
    by_name = {column.name: column for column in profile.columns}
    _check_target(by_name[spec.target], profile.rows, spec)
    for name in spec.bins.columns if spec.bins else ():
        if by_name[name].type != "number":
            raise InvalidError(f"input.bins: '{name}' is not a column of numbers; leave it out.")
    columns = choose_columns(profile, spec, warn, suited=_TYPES, allowed=_TYPES)
    if naming := [name for name in columns if _names_rows(by_name[name], profile.rows)]:
        warn(
            f"Nearly every row has a value of its own in {listed(naming)}. An identifier lets a "
            "model memorise rows, and says nothing of new ones: consider input.exclude."
        )
    spec = spec.model_copy(update={"columns": columns})
    check_gaps(profile, spec)
    return spec


def _names_rows(column: Column, rows: int) -> bool:
    known = rows - column.missing
    mostly_distinct = known >= _ROWS_TO_JUDGE and column.distinct > 0.8 * known
    return column.identifier or (column.type == "category" and mostly_distinct)


def _check_target(target: Column, rows: int, spec: Input) -> None:
    if target.missing == rows:
        raise InvalidError(f"input.target: '{target.name}' is empty; name a column with classes.")
    if not spec.where and spec.missing != "drop":
        _check_size(target.name, target.distinct, rows - target.missing)


def _check_size(target: str, classes: int, rows: int) -> None:
    if classes > MAX_CLASSES:
        raise InvalidError(
            f"input.target: '{target}' has {classes:,} distinct values, and a classifier takes at "
            f"most {MAX_CLASSES:,} classes. Group the values, or name another column."
        )
    if rows > MAX_ROWS:
        raise InvalidError(
            f"A classifier takes at most {MAX_ROWS:,} rows. Choose fewer with input.where."
        )


def _prepare(table: pa.Table, spec: Input, warn: Warn) -> Labelled:
    assert spec.target is not None
    names = spec.columns or []
    table = with_target(choose_rows(table, spec, names, warn).table, spec.target, "rows", warn)
    require_rows(len(table))
    distinct, classes = sorted_codes(table[spec.target])
    _check_size(spec.target, len(distinct), len(table))
    if len(distinct) == 1:
        warn(f"Every row has the same class in '{spec.target}', so there is nothing to learn.")
    elif len(table) >= _ROWS_TO_JUDGE and 2 * len(distinct) > len(table):
        warn(
            f"'{spec.target}' has {len(distinct):,} classes in {len(table):,} rows. If it is a "
            "measurement or an identifier, group its values or name another target."
        )
    gaps = {name: table[name].null_count for name in names if table[name].null_count}
    if gaps and spec.missing == "impute":
        warn(
            f"Imputed {sum(gaps.values()):,} missing values with the median or commonest value "
            f"of {listed(gaps)}."
        )
    features, values = read_features(table, names)
    return Labelled(features, values, Target.of(spec.target, distinct), classes, spec)


def with_target(table: pa.Table, target: str, what: str, warn: Warn) -> pa.Table:
    if not (gaps := table[target].null_count):
        return table
    warn(f"Left out {gaps:,} of {len(table):,} {what} for having no value in '{target}'.")
    return table.filter(table[target].is_valid())


def _sample() -> pa.Table:
    housing = ["own", "rent", "family", "rent", "own"] * 8
    income = [22 + 37 * row % 61 for row in range(len(housing))]
    repaid = [
        pay > (30 if home == "own" else 55) for home, pay in zip(housing, income, strict=True)
    ]
    outcome = ["repaid" if good else "defaulted" for good in repaid]
    return pa.table({"income": income, "housing": housing, "outcome": outcome})


LABELLED = Form(
    _resolve,
    _prepare,
    sample=_sample(),
    sample_name="sample-loans",
    sample_input=Input(columns=["income", "housing"], target="outcome"),
)
