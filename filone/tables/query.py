"""Filters and sort orders, as they are written in a URL, and their values on one chunk."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Bools
from filone.data.conditions import Condition, Operator
from filone.errors import InvalidError, suggestion
from filone.tables.table import Table

COMPARISONS: dict[str, Operator] = {
    "eq": "=",
    "ne": "!=",
    "lt": "<",
    "lte": "<=",
    "gt": ">",
    "gte": ">=",
}
MEMBERSHIPS = ("has", "lacks")
LENGTH = ".length"

Values = Callable[[pa.RecordBatch], pa.Array]
Filter = Callable[[pa.RecordBatch], Bools]


class SortKey(NamedTuple):
    values: Values
    descending: bool


@dataclass(frozen=True)
class Query:
    filters: list[Filter] = field(default_factory=list)
    order: list[SortKey] = field(default_factory=list)

    def matches(self, chunk: pa.RecordBatch) -> Bools:
        keep = np.ones(len(chunk), bool)
        for test in self.filters:
            keep &= test(chunk)
        return keep


def parse_query(table: Table, sort: str | None, filters: Iterable[tuple[str, str]] = ()) -> Query:
    """`sort` is like `-lift,count`; a filter is like `("lift.gte", "2")`."""
    keys = [key.strip() for key in sort.split(",")] if sort else []
    return Query(
        [_filter(table, key, value) for key, value in filters],
        [SortKey(_scalars(table, key.removeprefix("-")), key.startswith("-")) for key in keys],
    )


def shown_columns(table: Table, chosen: str | None, mentioned: Iterable[str]) -> list[str]:
    """Those `chosen`, or else the usual ones and any other that a sort or a filter mentions."""
    if chosen is None:
        names = {part for key in mentioned for part in re.split(r"[-.,\s]", key)}
        return table.layout.columns + [name for name in table.layout.optional if name in names]
    columns = [chosen] if chosen in table.layout.known else chosen.split(",")
    for name in columns:
        _require_column(table, name)
    return list(dict.fromkeys(columns))


def _filter(table: Table, key: str, value: str) -> Filter:
    if key not in table.layout.known and re.search("[<>!]", key):
        raise InvalidError(f"Write the filter '{key}' as COLUMN.OP=VALUE, such as lift.gte=2.")
    name, _, operator = key.rpartition(".")
    if key in table.layout.known or key.endswith(LENGTH) or not name:
        name, operator = key, "eq"
    if operator in MEMBERSHIPS:
        return _membership(table, name, value, wanted=operator == "has")
    if operator not in COMPARISONS:
        raise InvalidError(
            f"Unknown filter '{key}'. {suggestion(operator, [*COMPARISONS, *MEMBERSHIPS])}"
        )
    values = _scalars(table, name)
    condition = Condition(column=name, op=COMPARISONS[operator], value=value)
    return lambda chunk: condition.holds(values(chunk))


def _membership(table: Table, name: str, item: str, wanted: bool) -> Filter:
    _require_column(table, name)
    sought = item if table.vocabulary is None else table.vocabulary.index(item).as_py()

    def test(chunk: pa.RecordBatch) -> Bools:
        lists = _lists(table, chunk, name)
        items, offsets = lists.flatten(), lists.offsets.to_numpy()
        found = pc.equal(items, pa.scalar(sought, items.type)).to_numpy(zero_copy_only=False)
        keep = np.full(len(chunk), not wanted)
        keep[offsets.searchsorted(np.flatnonzero(found) + offsets[0], "right") - 1] = wanted
        return keep

    return test


def _scalars(table: Table, name: str) -> Values:
    if name not in table.layout.known and name.endswith(LENGTH):
        list_name = name.removesuffix(LENGTH)
        _require_column(table, list_name)
        return lambda chunk: _lists(table, chunk, list_name).value_lengths()
    _require_column(table, name)

    def values(chunk: pa.RecordBatch) -> pa.Array:
        cells = table.column(chunk, name)
        if pa.types.is_nested(cells.type):
            raise InvalidError(
                f"'{name}' holds several values a row, so it cannot be sorted or compared. "
                f"For a list, use {name}.has=ITEM or {name}{LENGTH}."
            )
        return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells

    return values


def _lists(table: Table, chunk: pa.RecordBatch, name: str) -> pa.ListArray:
    cells = table.column(chunk, name)
    if not pa.types.is_list(cells.type) or pa.types.is_nested(cells.type.value_type):
        raise InvalidError(f"'{name}' is not a list of items; compare it, as in {name}.eq=VALUE.")
    return cells


def _require_column(table: Table, name: str) -> None:
    if name not in table.layout.known:
        raise InvalidError(
            f"The table has no column '{name}'. {suggestion(name, table.layout.known)}"
        )
