"""Rows to predict for, as the table that a model expects. Columns match by name."""

import math
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa

from filone.data.dataset import ITEMS, NO_BREAK_SPACES, PADDING, Cell, ColumnType
from filone.data.flags import TRUTHS
from filone.data.items import as_text
from filone.errors import InvalidError, suggestion

Row = Mapping[str, Any]
Needs = Mapping[str, ColumnType]

_PLAIN_SPACES = dict.fromkeys(map(ord, NO_BREAK_SPACES), " ")


def _number(cell: Cell) -> float:
    if not math.isfinite(number := float(cell)):
        raise ValueError(cell)
    return number


def _category(cell: Cell) -> str:
    """As the readers would have stored it."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip(PADDING)).translate(_PLAIN_SPACES)
    if not isinstance(cell, int | float):
        raise TypeError(cell)
    return str(cell).lower().removesuffix(".0")


_READERS: dict[ColumnType, tuple[Callable[[Any], Any], pa.DataType, str]] = {
    "number": (_number, pa.float64(), "a number"),
    "category": (_category, pa.string(), "text"),
    "boolean": (lambda cell: TRUTHS[_category(cell).lower()], pa.bool_(), "true or false"),
    "date": (datetime.fromisoformat, pa.timestamp("us"), "a date such as 2024-12-31"),
}


def table_of_rows(rows: Sequence[Row], needs: Needs) -> pa.Table:
    if ITEMS in needs and needs[ITEMS] == "items":
        raise InvalidError('This model was mined from baskets; send {"baskets": [[item, ...]]}.')
    columns = {}
    for name, kind in needs.items():
        read, arrow_type, wanted = _READERS[kind]
        values = []
        for number, row in enumerate(rows):
            if name not in row:
                raise InvalidError(
                    f"rows.{number}: the model needs the column '{name}'. Give null if its value "
                    "is missing."
                )
            try:
                values.append(None if row[name] in (None, "") else read(row[name]))
            except (ValueError, TypeError, KeyError, OverflowError):
                raise InvalidError(
                    f"rows.{number}.{name}: give {wanted} or null, not {row[name]!r:.100}."
                ) from None
        columns[name] = pa.array(values, arrow_type)
    return pa.table(columns)


def table_of_baskets(baskets: Sequence[Sequence[Cell]]) -> pa.Table:
    items = [[_category(item) for item in basket] for basket in baskets]
    return pa.table({ITEMS: pa.array(items, pa.list_(pa.string()))})


def check_columns(present: Needs, needs: Needs, empty: Sequence[str] = ()) -> None:
    """Whether `conformed` can make a data set with these columns suit the model."""
    for name, kind in needs.items():
        if name not in present:
            raise InvalidError(
                f"The model needs the column '{name}', which the data set lacks. "
                + suggestion(name, present)
            )
        interchangeable = {kind, present[name]} == {"number", "boolean"}
        if (
            present[name] != kind
            and kind != "category"
            and not interchangeable
            and name not in empty
        ):
            raise InvalidError(
                f"The model needs '{name}' to be a {kind} column, and it is a {present[name]} "
                f"column. Upload the file again with type={name}:{kind}."
            )


def conformed(table: pa.Table, needs: Needs) -> pa.Table:
    def cast(cells: pa.ChunkedArray, kind: ColumnType) -> pa.ChunkedArray:
        return as_text(cells) if kind == "category" else cells.cast(_READERS[kind][1], safe=False)

    return pa.table({name: cast(table[name], kind) for name, kind in needs.items()})
