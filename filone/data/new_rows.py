"""Rows sent as JSON for prediction, into the table that a model expects."""

import math
from collections.abc import Mapping, Sequence

import pyarrow as pa

from filone.data.dataset import Cell, ColumnType
from filone.errors import InvalidError

Row = Mapping[str, Cell | None]


def table_of_rows(rows: Sequence[Row], columns: Mapping[str, ColumnType]) -> pa.Table:
    """Columns match by name, and extra ones are ignored."""
    cells = {}
    for name in columns:
        values = []
        for number, row in enumerate(rows):
            if name not in row:
                raise InvalidError(
                    f"rows.{number}: the model needs the column '{name}'. Give null if its value "
                    "is missing."
                )
            try:
                values.append(_number(row[name]))
            except (ValueError, OverflowError):
                raise InvalidError(
                    f"rows.{number}.{name}: give a number or null, not {row[name]!r:.100}."
                ) from None
        cells[name] = pa.array(values, pa.float64())
    return pa.table(cells)


def _number(cell: Cell | None) -> float | None:
    if cell is None or cell == "":
        return None
    if not math.isfinite(number := float(cell)):
        raise ValueError(cell)
    return number
