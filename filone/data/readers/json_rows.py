"""JSON and JSON Lines, holding records or baskets."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pyarrow as pa
import pyarrow.json

from filone.data.readers.intake import Baskets, Grid, Intake, no_rows
from filone.data.readers.json_outline import Outline, outline
from filone.data.readers.shape import ENOUGH_ROWS, Shape
from filone.data.readers.sheet import read_sheet
from filone.data.readers.spellings import are_exact
from filone.data.readers.spool import Spool, in_parallel
from filone.data.readers.stored import as_text, basket_column, flatten, holds_items
from filone.data.readers.text import Span, line_blocks, to_columns, whole
from filone.errors import InvalidError, suggestion

_SHAPES = 'Send records, as in [{"a": 1}, {"a": 2}], or baskets, as in [["a", "b"], ["a"]].'
_NOT_FINITE = re.compile(rb"([:,\[]\s*)(NaN|-?Infinity)\b")


class Piece(NamedTuple):
    elements: bytes  # separated by commas
    line: Callable[[int], int]  # of the file, given one of the piece's from 0


def read_json(path: Path, intake: Intake) -> Grid | Baskets:
    found = outline(path, intake)
    intake.note(format="jsonl" if found.documents > 1 else "json")
    pieces = _lines(path) if found.documents > 1 else _document(found, intake)
    parts = (part for part in _parsed(pieces) if part.null_count < len(part))
    if (first := next(parts, None)) is None:
        raise no_rows()
    is_record = pa.types.is_struct(first.type)
    parts = (_require(is_record, part) for part in chain([first], parts))
    return _records(parts, intake) if is_record else _lists(parts, intake)


def _lines(path: Path) -> Iterator[Piece]:
    for texts, numbers in line_blocks(whole(path)):
        elements = pl.Series(texts).str.strip_suffix(",").str.join(",\n").cast(pl.Binary).item()
        yield Piece(elements, numbers.item)


def _document(found: Outline, intake: Intake) -> Iterator[Piece]:
    """The rows are the document, or an array somewhere inside it."""
    arrays, field = found.arrays(), intake.options.field
    of_rows = [key for key, span in arrays.items() if _starts_with(span, b"[", b"{")]
    key = "" if "" in arrays else field if field in of_rows else None
    if key is None and len(of_rows) > 1:
        raise InvalidError(
            f"The JSON holds several arrays of rows. Name one with field=."
            f" {suggestion(field or '', of_rows)}"
        )
    key = next(iter(of_rows), None) if key is None else key
    if key is None:
        spans = [whole(found.path)]
        _require_flat(spans[0], len(arrays), intake)
    else:
        spans = list(found.pieces(arrays[key]))
        _check_around(arrays[key])
    if key:
        intake.note(field=key)
        intake.warnings.append(f"The rows are those under '{key}'; any other keys are left out.")
    if key == "data" and "columns" in arrays:  # pandas' orient="split"
        yield Piece(b"[" + b"".join(arrays["columns"].chunks()) + b"]", lambda line: 1)
    for span in spans:
        yield Piece(b"".join(span.chunks()), partial(_line_in, span))


def _starts_with(span: Span, *marks: bytes) -> bool:
    return next(span.chunks(4096), b"").lstrip().startswith(marks)


def _require_flat(record: Span, arrays: int, intake: Intake) -> None:
    """A lone object is one record, unless it is a table by column or by key."""
    start = next(record.chunks(4096), b"")
    if (arrays > 1 and not intake.options.field) or re.match(rb'\s*\{\s*"[^"]*"\s*:\s*\{', start):
        raise InvalidError(
            f'The JSON holds no array of rows. {_SHAPES} In pandas, use orient="records".'
        )


def _check_around(array: Span) -> None:
    """What surrounds the rows has to be sound too, or the file may have been cut short."""
    before, after = array._replace(start=0, end=array.start), whole(array.path)
    text = b"".join(chain(before.chunks(), after._replace(start=array.end).chunks()))
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        raise InvalidError(
            f"The JSON around the rows is not valid ({error.msg}). Mend it."
        ) from None


def _line_in(span: Span, line: int) -> int:
    above = span._replace(start=0, end=span.start)
    return 1 + line + sum(chunk.count(b"\n") for chunk in above.chunks())


def _parsed(pieces: Iterator[Piece]) -> Iterator[pa.Array]:
    for first in map(_parse, islice(pieces, 1)):
        yield first
        yield from in_parallel(partial(_parse_like, first.type), pieces)


def _parse_like(kind: pa.DataType, piece: Piece) -> pa.Array:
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
    return _parse(piece)


def _are_exact(cells: pa.Array) -> bool:
    if pa.types.is_struct(cells.type):
        return all(map(_are_exact, cells.flatten()))
    return cells.type != pa.float64() or are_exact(cells)


def _parse(piece: Piece) -> pa.Array:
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
    return _mixed()


def _mixed() -> InvalidError:
    return InvalidError(
        f"The JSON's rows are not all records or all lists, or a key holds an object in only"
        f" some of them. {_SHAPES}"
    )


def _require(records: bool, part: pa.Array) -> pa.Array:
    if not (pa.types.is_struct if records else holds_items)(part.type):
        raise _mixed()
    return part


def _records(parts: Iterator[pa.Array], intake: Intake) -> Grid | Baskets:
    """Any record may bring a new key, so all are parsed before the first is converted."""
    spool, rows = Spool(intake.scratch), 0
    kinds: dict[str, set[pa.DataType]] = {}

    def parsed() -> Iterator[pa.RecordBatch]:
        nonlocal rows
        for part in parts:
            block = flatten(pa.RecordBatch.from_struct_array(part.drop_null()))
            for field in block.schema:
                kinds.setdefault(field.name, set()).update({field.type} - {pa.null()})
            rows += len(block)
            intake.check_width(len(kinds))
            intake.check_size(rows * len(kinds))
            yield block

    spool.fill(parsed())
    if not kinds:
        raise no_rows()
    lists = [name for name, found in kinds.items() if found and all(map(holds_items, found))]
    if column := basket_column(list(kinds), lists, intake):
        blocks = (block[column] for block in spool.read() if column in block.schema.names)
        return Baskets((cells for cells in blocks if holds_items(cells.type)), has_filler=False)

    def aligned(block: pa.RecordBatch, name: str) -> pa.Array:
        cells = block[name] if block.schema.get_field_index(name) >= 0 else pa.nulls(len(block))
        if kinds[name] in ({pa.int64()}, {pa.float64()}, {pa.bool_()}):
            return cells.cast(*kinds[name])
        return as_text(cells)

    return Grid(
        list(kinds),
        lambda: (pa.record_batch({n: aligned(block, n) for n in kinds}) for block in spool.read()),
        lambda row: f"Record {row + 1}",
    )


def _lists(parts: Iterator[pa.Array], intake: Intake) -> Grid | Baskets:
    """Arrays of arrays are baskets, unless they are plainly the rows of a table."""
    lists = (part.drop_null().cast(pa.list_(pa.string())) for part in parts)
    start = [next(lists)]
    start += [part for _, part in zip(range(len(start[0]) == 1), lists, strict=False)]
    top = pa.concat_arrays(start)[: 10 * ENOUGH_ROWS].to_pylist()
    rows = [[cell or "" for cell in row] for row in top if any(row)]
    is_table = len(set(map(len, rows))) == 1 and Shape(rows).is_plainly_a_table
    if (intake.kind or ("table" if is_table else "baskets")) == "baskets":
        return Baskets(chain(start, lists), has_filler=False)
    every = pa.concat_arrays([*start, *lists])
    lengths = every.value_lengths().to_numpy()
    if len(odd := (lengths != lengths[0]).nonzero()[0]):
        raise InvalidError(
            f"Row {odd[0] + 1} has {lengths[odd[0]]} value(s) and the first has {lengths[0]}."
            " Correct it, or set kind=baskets."
        )
    if not lengths[0]:
        raise no_rows()
    intake.check_width(lengths[0])
    return read_sheet(to_columns(every.flatten(), lengths[0]), intake)
