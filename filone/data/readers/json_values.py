"""Arrays from JSON values of any mix of types, with none of the values changed."""

import json
import re
from contextlib import suppress
from itertools import accumulate, chain
from types import NoneType
from typing import Any

import pyarrow as pa

from filone.errors import InvalidError

SHAPES = 'Send records, as in [{"a": 1}, {"a": 2}], or baskets, as in [["a", "b"], ["a"]].'
_SURROGATE = re.compile("[\ud800-\udfff]")
_HAS_COMMA = re.compile(r"\D{0,5}[\d.]+,[\d,]+\D{0,5}")
_GROUPED = re.compile(r"\.\d{3}$")


def mixed_rows() -> InvalidError:
    return InvalidError(
        f"The JSON's rows are not all records or all lists, or a key holds an object in only"
        f" some of them. {SHAPES}"
    )


def as_array(values: list[Any]) -> pa.Array:
    """Values that share no type become text, which is judged as a CSV file's is."""
    kinds = set(map(type, values)) - {NoneType}
    if dict in kinds:
        if len(kinds) > 1:
            raise mixed_rows()
        return _structs(values)
    if list in kinds and sum(1 if type(v) is list else -1 for v in values if v is not None) >= 0:
        return _lists(values)
    if len(kinds) <= 1:
        with suppress(OverflowError, UnicodeError):
            return pa.array(values)
    if float in kinds and any(type(v) is str and _HAS_COMMA.fullmatch(v) for v in values):
        # Beside "1,5", the number 2.725 would pass for 2725; as 2.7250 it cannot.
        values = [_GROUPED.sub(r"\g<0>0", _text(v)) if type(v) is float else v for v in values]
    return pa.array([None if value is None else _text(value) for value in values], pa.string())


def _structs(values: list[dict[str, Any] | None]) -> pa.Array:
    records = [value or {} for value in values]
    if not (keys := list(dict.fromkeys(chain.from_iterable(records)))):
        return pa.array(values)
    fields = [as_array([record.get(key) for record in records]) for key in keys]
    return pa.StructArray.from_arrays(fields, keys, mask=pa.array([v is None for v in values]))


def _lists(values: list[Any]) -> pa.Array:
    """A lone value among lists is a list of one, as converters from XML write it."""
    lists = [v if isinstance(v, list) else [] if v is None else [v] for v in values]
    return pa.ListArray.from_arrays(
        [0, *accumulate(map(len, lists))],
        as_array(list(chain.from_iterable(lists))),
        mask=pa.array([value is None for value in values]),
    )


def _text(value: Any) -> str:
    if isinstance(value, bool | int | float):
        return str(value).lower().removesuffix(".0")
    if isinstance(value, list):
        value = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    # Text that was cut in the middle of an emoji has half of a surrogate pair.
    return _SURROGATE.sub("\ufffd", value)
