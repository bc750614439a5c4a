"""Parsed JSON as columns, one for each key and kind of value, with none of the values changed.

What a key holds is known only at the end of the file, so until then its kinds are kept apart.
"""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, chain
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.data.readers.intake import STORED_POINT
from filone.data.readers.spellings import EXACT_IN_A_FLOAT
from filone.data.readers.stored import as_text, holds_items

Keys = tuple[str, ...]  # that lead from a row to a value
#: A list holds only single values; any other is nested.
Kind = Literal["null", "boolean", "integer", "float", "text", "list", "nested", "object"]

_SURROGATE = re.compile("[\ud800-\udfff]")
_KINDS: dict[type, Kind] = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "float",
    str: "text",
    list: "list",
    dict: "object",
}
_ARROW_KINDS: dict[pa.DataType, Kind] = {
    pa.null(): "null",
    pa.bool_(): "boolean",
    pa.int64(): "integer",
    pa.float64(): "float",
}
_as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Cells(NamedTuple):
    keys: Keys
    kind: Kind
    values: pa.Array  # null in the rows that have another kind; a list may be JSON text


def typed_cells(values: pa.Array, keys: Keys = ()) -> Iterator[Cells]:
    if pa.types.is_struct(values.type):
        yield Cells(keys, "object", pc.if_else(values.is_valid(), True, None))
        for field, inner in zip(values.type, values.flatten(), strict=True):
            yield from typed_cells(inner, (*keys, field.name))
    elif holds_items(values.type):
        yield Cells(keys, "list", values)
    else:
        if values.type == pa.float64() and (gaps := pc.is_nan(values)).true_count:
            values = pc.if_else(gaps, None, values)
        yield Cells(keys, _ARROW_KINDS.get(values.type, "text"), values)


def mixed_cells(values: list[Any], keys: Keys = ()) -> Iterator[Cells]:
    for kind, some in _by_kind(values):
        if kind == "object":
            yield Cells(keys, kind, pa.array([None if v is None else True for v in some]))
            records = [value or {} for value in some]
            for key in dict.fromkeys(chain.from_iterable(records)):
                yield from mixed_cells([record.get(key) for record in records], (*keys, key))
        elif kind == "list" and not keys:  # a row, whose JSON is never shown
            yield Cells(keys, kind, _item_lists(some))
        elif kind in ("list", "nested"):
            yield Cells(keys, kind, _array([None if v is None else _as_json(v) for v in some]))
        else:
            yield Cells(keys, kind, _array(some))


def texts(values: pa.Array, point: str = STORED_POINT) -> pa.StringArray:
    """2.0 is written as 2 is, since a parser may have made either of the other."""
    if values.type != pa.float64():
        return as_text(values)
    is_exact = pc.less(pc.abs(values), float(EXACT_IN_A_FLOAT))
    is_whole = pc.and_(is_exact, pc.equal(pc.floor(values), values))
    wholes = as_text(pc.if_else(is_whole, values, None).cast(pa.int64()))
    written = as_text(values) if point == "." else pc.replace_substring(as_text(values), ".", point)
    return pc.coalesce(wholes, written)


def items(cells: Cells) -> pa.ListArray:
    """Lists of texts. A lone value is a list of one, as converters from XML write it."""
    values = cells.values
    if cells.kind != "list":
        return _lists(np.arange(len(values) + 1), texts(values), values.is_null())
    if values.type == pa.string():
        return _item_lists(json.loads(f"[{','.join(values.fill_null('null').to_pylist())}]"))
    offsets = np.append(0, values.value_lengths().fill_null(0).to_numpy().cumsum())
    return _lists(offsets, texts(values.flatten()), values.is_null())


def json_lists(cells: Cells) -> pa.StringArray:
    """As text, with a lone value as a list of one."""
    if cells.kind in ("list", "nested"):
        return as_text(cells.values)
    if cells.kind == "text":
        return as_text(items(cells))
    return pc.binary_join_element_wise("[", texts(cells.values, "."), "]", "")


def fits_a_float(integers: pa.Array) -> bool:
    low, high = pc.min_max(integers).as_py().values()
    return low is None or -EXACT_IN_A_FLOAT < low <= high < EXACT_IN_A_FLOAT


def _by_kind(values: list[Any]) -> Iterator[tuple[Kind, list[Any]]]:
    kinds = list(map(_kind, values))
    for kind in sorted(set(kinds) - {"null"}) or kinds[:1]:
        yield kind, [v if own == kind else None for v, own in zip(values, kinds, strict=True)]


def _kind(value: Any) -> Kind:
    kind = _KINDS[type(value)]
    if kind == "integer" and not -(2**63) <= value < 2**63:
        return "text"
    return "nested" if kind == "list" and not {list, dict}.isdisjoint(map(type, value)) else kind


def _array(values: list[Any]) -> pa.Array:
    try:
        return pa.array(values)
    except (OverflowError, UnicodeError, pa.ArrowException):
        # A long integer, or text that was cut in the middle of an emoji.
        return pa.array([None if v is None else _SURROGATE.sub("\ufffd", str(v)) for v in values])


def _item_lists(lists: list[list[Any] | None]) -> pa.ListArray:
    flat = list(chain.from_iterable(filter(None, lists)))
    by_kind = [texts(_array(some)) for _, some in _by_kind(flat)] or [pa.array([], pa.string())]
    offsets = [0, *accumulate(len(some or ()) for some in lists)]
    return _lists(offsets, pc.coalesce(*by_kind), pa.array([some is None for some in lists]))


def _lists(offsets: Any, values: pa.StringArray, is_null: pa.BooleanArray) -> pa.ListArray:
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), values, mask=is_null)
