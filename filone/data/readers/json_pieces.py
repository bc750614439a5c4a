"""Parses JSON a piece at a time, and names what is wrong with a piece."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import islice
from typing import NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.json

from filone.data.readers.intake import Intake
from filone.data.readers.json_outline import check_limits
from filone.data.readers.spellings import are_exact
from filone.data.readers.spool import in_parallel
from filone.errors import InvalidError

SHAPES = 'Send records, as in [{"a": 1}, {"a": 2}], or baskets, as in [["a", "b"], ["a"]].'
_NOT_FINITE = re.compile(rb"([:,\[]\s*)(NaN|-?Infinity)\b")


class Piece(NamedTuple):
    elements: bytes  # separated by commas
    line: Callable[[int], int]  # of the file, given one of the piece's from 0


def parse_pieces(pieces: Iterator[Piece], intake: Intake) -> Iterator[pa.Array]:
    for piece in islice(pieces, 1):
        yield (first := _parse(piece, intake))
        yield from in_parallel(partial(_parse_like, first.type, intake), pieces)


def _parse_like(kind: pa.DataType, intake: Intake, piece: Piece) -> pa.Array:
    """Twice as fast where the rows have no other keys or types than those before them."""
    with suppress(pa.ArrowException):
        rows = pyarrow.json.read_json(
            pa.py_buffer(b'{"":[%b]}' % piece.elements),
            pyarrow.json.ReadOptions(use_threads=False, block_size=1 << 30),
            pyarrow.json.ParseOptions(pa.schema({"": pa.list_(kind)}), True, "error"),
        )
        rows.validate(full=True)
        parsed = rows[0].chunk(0).flatten()
        if len(rows) == 1 and _are_exact(parsed):
            return parsed
    return _parse(piece, intake)


def _are_exact(cells: pa.Array) -> bool:
    if pa.types.is_struct(cells.type):
        return all(map(_are_exact, cells.flatten()))
    return cells.type != pa.float64() or are_exact(cells)


def _parse(piece: Piece, intake: Intake) -> pa.Array:
    check_limits(piece.elements, intake)
    with suppress(pl.exceptions.PolarsError):
        return _parse_strictly(piece.elements)
    with suppress(pl.exceptions.PolarsError):  # NaN is not JSON, but Python writes it
        return _parse_strictly(_NOT_FINITE.sub(_as_string(piece.elements), piece.elements))
    raise _fault(piece)


def _parse_strictly(elements: bytes) -> pa.Array:
    rows = pl.read_json(BytesIO(b'{"":[%b]}' % elements), infer_schema_length=None)
    return rows.to_series().to_arrow().flatten()


def _as_string(elements: bytes) -> Callable[[re.Match[bytes]], bytes]:
    position = quotes = 0

    def quote(match: re.Match[bytes]) -> bytes:
        nonlocal position, quotes
        passed = elements[position : match.start()].replace(b"\\\\", b"").replace(b'\\"', b"")
        position, quotes = match.start(), quotes + passed.count(b'"')
        return match[0] if quotes % 2 else match.expand(rb'\1"\2"')

    return quote


def _fault(piece: Piece) -> InvalidError:
    try:
        json.loads(b"[" + piece.elements + b"]")
    except json.JSONDecodeError as error:
        return InvalidError(
            f"Line {piece.line(error.lineno - 1)} is not valid JSON ({error.msg}, near column"
            f" {error.colno}). Correct it, or set format=baskets or format=csv if it is not JSON."
        )
    return mixed_rows()


def mixed_rows() -> InvalidError:
    return InvalidError(
        f"The JSON's rows are not all records or all lists, or a key holds an object in only"
        f" some of them. {SHAPES}"
    )
