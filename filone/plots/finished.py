"""A job that has succeeded, as plots and the report read it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from filone.mining.context import Parcel
from filone.tables.query import parse_query
from filone.tables.scan import page
from filone.tables.table import Table

Row = dict[str, Any]
Listing = dict[str, dict[str, Any]]  # by table: its `rows`, `columns` and `preview`


def has(tables: Listing, table: str, *columns: str) -> bool:
    """Whether there is that table, with a row and these columns."""
    listed = tables.get(table)
    return bool(listed and listed["rows"] and set(columns) <= set(listed["columns"]))


@dataclass(frozen=True)
class Finished:
    spec: dict[str, Any]
    summary: dict[str, Any]
    listing: Listing
    table: Callable[[str], Table]
    learned: Callable[[], Parcel]
    dataset: Callable[[], Table]

    def has(self, table: str, *columns: str) -> bool:
        return has(self.listing, table, *columns)

    def count(self, table: str) -> int:
        return int(self.listing[table]["rows"])

    def preview(self, table: str) -> list[Row]:
        return list(self.listing[table]["preview"])

    def read(self, table: str, *columns: str) -> pa.Table:
        """These columns, or all, of every row."""
        stored = self.table(table)
        shown = stored.showing(list(columns) or stored.layout.columns)
        return pa.Table.from_batches(map(shown.show, stored.chunks()))

    def top(self, table: str, sort: str | None, count: int) -> list[Row]:
        stored = self.table(table)
        return list(stored.show(page(stored, parse_query(stored, sort), 0, count).rows).to_pylist())
