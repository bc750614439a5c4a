"""Parses JSON a piece at a time, and names what is wrong with a piece."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from filone.data.readers.intake import Intake
from filone.data.readers.json_outline import check_limits
from filone.data.readers.json_values import as_array
from filone.data.readers.spellings import are_exact
from filone.data.readers.spool import in_parallel
from filone.errors import InvalidError


class Piece(NamedTuple):
    elements: bytes  # separated by commas
    line: Callable[[int], int]  # of the file, given one of the piece's from 0

    @property
    def document(self) -> bytes:
        return b'{"":[%b]}' % self.elements


def parse_pieces(pieces: Iterator[Piece], intake: Intake) -> Iterator[pa.Array]:
    for piece in islice(pieces, 1):
        yield (first := _parse(piece, intake))
        yield from in_parallel(partial(_parse_like, first.type, intake), pieces)


def _parse_like(kind: pa.DataType, intake: Intake, piece: Piece) -> pa.Array:
    rows = _typed(piece, kind)
    return _parse(piece, intake) if rows is None else rows


def _parse(piece: Piece, intake: Intake) -> pa.Array:
    """polars only proposes a type, since it bends the values that do not fit: true becomes 1."""
    check_limits(piece.elements, intake)
    with suppress(pl.exceptions.PolarsError, pa.ArrowException):
        proposal = pl.read_json(BytesIO(piece.document), infer_schema_length=None).clear()
        if (rows := _typed(piece, proposal.to_arrow()[0].type.value_type)) is not None:
            return rows
    return as_array(_values(piece))


def _typed(piece: Piece, kind: pa.DataType) -> pa.Array | None:
    """None unless every value is of the type, and keeps its digits."""
    with suppress(pa.ArrowException):
        rows = pyarrow.json.read_json(
            pa.py_buffer(piece.document),
            pyarrow.json.ReadOptions(use_threads=False, block_size=1 << 30),
            pyarrow.json.ParseOptions(pa.schema({"": pa.list_(kind)}), True, "error"),
        )
        rows.validate(full=True)
        parsed = rows[0].chunk(0).flatten()
        if len(rows) == 1 and _are_exact(parsed):
            return parsed
    return None


def _are_exact(cells: pa.Array, in_list: bool = False) -> bool:
    """A NaN in a column is a gap, but in a list it would become an item."""
    if pa.types.is_struct(cells.type):
        return all(_are_exact(field, in_list) for field in cells.flatten())
    if pa.types.is_nested(cells.type):
        return _are_exact(cells.flatten(), in_list=True)
    if cells.type != pa.float64() or are_exact(cells):
        return True
    return not in_list and are_exact(cells.filter(pc.invert(pc.is_nan(cells))))


def _values(piece: Piece) -> list[Any]:
    try:
        # NaN and Infinity are not JSON, but Python writes them.
        constants = {"Infinity": "Infinity", "-Infinity": "-Infinity"}
        return list(json.loads(f"[{piece.elements.decode()}]", parse_constant=constants.get))
    except json.JSONDecodeError as error:
        raise InvalidError(
            f"Line {piece.line(error.lineno - 1)} is not valid JSON ({error.msg}, near column"
            f" {error.colno}). Correct it, or set format=baskets or format=csv if it is not JSON."
        ) from None
    except ValueError:
        raise InvalidError("The JSON has an integer of thousands of digits. Quote it.") from None
