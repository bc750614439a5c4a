"""Parses JSON a piece at a time, and names what is wrong with a piece."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from filone.data.readers.intake import Intake
from filone.data.readers.json_outline import check_limits
from filone.data.readers.json_values import Cells, mixed_cells, typed_cells
from filone.data.readers.spellings import are_exact
from filone.data.readers.spool import in_parallel
from filone.data.readers.stored import holds_items
from filone.errors import InvalidError


class Piece(NamedTuple):
    elements: bytes  # separated by commas
    #: Given one of its lines from 0: the file's line, and the characters that it has before.
    start: Callable[[int], tuple[int, int]]
    lines: int = 0  # of JSON Lines, each of which must be whole by itself

    @property
    def document(self) -> bytes:
        return b'{"":[%b]}' % self.elements


def parse_pieces(pieces: Iterator[Piece], intake: Intake) -> Iterator[list[Cells]]:
    """Rows that are null are left out."""
    for piece in islice(pieces, 1):
        kind = _proposed_type(piece, intake)
        yield from in_parallel(partial(_parse, kind, intake), chain([piece], pieces))


def _parse(usual: pa.DataType | None, intake: Intake, piece: Piece) -> list[Cells]:
    rows = _typed(piece, usual)
    if rows is None and (own := _proposed_type(piece, intake)) != usual:
        rows = _typed(piece, own)
    values = _values(piece) if rows is None else rows
    if len(values) < piece.lines:
        _check_lines(piece)
    if rows is None:
        return list(mixed_cells([row for row in values if row is not None]))
    return list(typed_cells(rows.drop_null()))


def _proposed_type(piece: Piece, intake: Intake) -> pa.DataType | None:
    check_limits(piece.elements, intake)
    with suppress(pa.ArrowException):
        kind = _undated(_read(piece, None).schema.types[0].value_type)
        if holds_items(kind) or _keeps_its_lists(kind):
            return kind
    return None


def _undated(kind: pa.DataType) -> pa.DataType:
    """Arrow takes some texts for times, which are to be judged as in any other file."""
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _undated(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_undated(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _keeps_its_lists(kind: pa.DataType) -> bool:
    """Whether they could be written back as they were: with no 1.0 for 1, and no keys added."""
    if pa.types.is_struct(kind):
        return all(_keeps_its_lists(field.type) for field in kind)
    return kind.value_type != pa.float64() if holds_items(kind) else not pa.types.is_nested(kind)


def _typed(piece: Piece, kind: pa.DataType | None) -> pa.Array | None:
    """None unless every value is of the type, and keeps its digits."""
    if kind is None:
        return None
    with suppress(pa.ArrowException):
        rows = _read(piece, pa.schema({"": pa.list_(kind)}))
        rows.validate(full=True)
        parsed = rows[0].chunk(0).flatten()
        if len(rows) == 1 and _are_exact(parsed):
            return parsed
    return None


def _read(piece: Piece, schema: pa.Schema | None) -> pa.Table:
    return pyarrow.json.read_json(
        pa.py_buffer(piece.document),
        pyarrow.json.ReadOptions(use_threads=False, block_size=1 << 30),
        pyarrow.json.ParseOptions(schema, True, "error" if schema else "infer"),
    )


def _are_exact(cells: pa.Array, in_list: bool = False) -> bool:
    """A NaN in a column is a gap, but in a list it would become an item."""
    if pa.types.is_struct(cells.type):
        return all(_are_exact(field, in_list) for field in cells.flatten())
    if pa.types.is_nested(cells.type):
        return _are_exact(cells.flatten(), in_list=True)
    if cells.type != pa.float64() or are_exact(cells):
        return True
    return not in_list and are_exact(cells.filter(pc.invert(pc.is_nan(cells))))


def _check_lines(piece: Piece) -> None:
    """A row that ran over two lines would be read only until a piece happened to end inside it."""

    def start(index: int, _: int) -> tuple[int, int]:
        return piece.start(index)

    for index, text in enumerate(piece.elements.split(b",\n")):
        _values(Piece(text, partial(start, index)))


def _values(piece: Piece) -> list[Any]:
    try:
        # NaN and Infinity are not JSON, but Python writes them.
        constants = {"Infinity": "Infinity", "-Infinity": "-Infinity"}
        return list(json.loads(f"[{piece.elements.decode()}]", parse_constant=constants.get))
    except json.JSONDecodeError as error:
        if piece.lines:
            _check_lines(piece)
        line, before = piece.start(error.lineno - 1)
        column = before + error.colno - (error.lineno == 1)
        raise InvalidError(
            f"Line {line} is not valid JSON ({error.msg}, near column {column}). Correct it: rows"
            " go in one array, or each on one line, as `jq -c` writes them. If the file is not"
            " JSON, set format=baskets or format=csv."
        ) from None
    except ValueError:
        raise InvalidError("The JSON has an integer of thousands of digits. Quote it.") from None
