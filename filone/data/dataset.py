"""What is known about a data set without loading its rows."""

from typing import Literal

import pyarrow as pa
from pydantic import BaseModel, Field

Kind = Literal["table", "baskets"]
ColumnType = Literal["number", "category", "boolean", "date", "items"]
Cell = bool | int | float | str

ITEMS = "items"  # the only column of a data set of baskets
# Stored text has none of the first around it, and none of the second in it.
PADDING = " \t\r\n\v\f\0\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"
NO_BREAK_SPACES = "\xa0\u202f"


def column_type(arrow: pa.DataType) -> ColumnType:
    if pa.types.is_floating(arrow) or pa.types.is_integer(arrow):
        return "number"
    if pa.types.is_boolean(arrow):
        return "boolean"
    return "date" if pa.types.is_temporal(arrow) else "category"


class ValueCount(BaseModel):
    value: Cell
    count: int


class Column(BaseModel):
    name: str
    type: ColumnType
    missing: int
    first_missing: int | None = Field(None, description="The first row with no value, from 0.")
    distinct: int
    min: Cell | None = None
    max: Cell | None = None
    commonest: list[ValueCount] = []
    identifier: bool = Field(False, description="Left out of a job unless `input` names it.")


class BasketLengths(BaseModel):
    min: int
    mean: float
    max: int


class Profile(BaseModel):
    kind: Kind
    rows: int
    columns: list[Column]
    lengths: BasketLengths | None = Field(None, description="Items a basket; null for a table.")
