"""JSON and JSON Lines, holding records or baskets."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Ints
from filone.data.readers.intake import Baskets, Grid, Intake, no_rows
from filone.data.readers.json_columns import SHAPES, Columns, has_comma
from filone.data.readers.json_outline import PIECE_BYTES, Outline, outline
from filone.data.readers.json_pieces import Piece, parse_pieces
from filone.data.readers.shape import ENOUGH_ROWS, Shape
from filone.data.readers.sheet import read_sheet
from filone.data.readers.stored import basket_column
from filone.data.readers.text import Span, line_blocks, to_columns, whole, with_points
from filone.errors import InvalidError, suggestion


def read_json(path: Path, intake: Intake) -> Grid | Baskets:
    found = outline(path)
    intake.note(format="jsonl" if found.documents > 1 else "json")
    pieces = _lines(path) if found.documents > 1 else _document(found, intake)
    columns = Columns(parse_pieces(pieces, intake), intake)
    return _records(columns, intake) if columns.are_records else _lists(columns, intake)


def _lines(path: Path) -> Iterator[Piece]:
    for texts, numbers in line_blocks(whole(path), PIECE_BYTES):
        lines = pa.ListArray.from_arrays([0, len(texts)], pc.ascii_rtrim(texts, ","))
        elements = pc.binary_join(lines, ",\n")[0].as_buffer().to_pybytes()
        yield Piece(elements, partial(_numbered, numbers), len(texts))


def _numbered(numbers: Ints, line: int) -> tuple[int, int]:
    return numbers.item(line), 0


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
        yield Piece(
            b"[" + b"".join(arrays["columns"].chunks()) + b"]", partial(_line_in, arrays["columns"])
        )
    for span in spans:
        yield Piece(b"".join(span.chunks()), partial(_line_in, span))


def _starts_with(span: Span, *marks: bytes) -> bool:
    return next(span.chunks(4096), b"").lstrip().startswith(marks)


def _require_flat(record: Span, arrays: int, intake: Intake) -> None:
    """A lone object is one record, unless it is a table by column or by key."""
    start = next(record.chunks(4096), b"")
    if (arrays > 1 and not intake.options.field) or re.match(rb'\s*\{\s*"[^"]*"\s*:\s*\{', start):
        raise InvalidError(
            f'The JSON holds no array of rows. {SHAPES} In pandas, use orient="records".'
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


def _line_in(span: Span, line: int) -> tuple[int, int]:
    above = before = 0
    for chunk in span._replace(start=0, end=span.start).chunks():
        above += chunk.count(b"\n")
        _, ended, rest = chunk.rpartition(b"\n")
        before = (0 if ended else before) + len(rest.decode(errors="ignore"))
    return 1 + above + line, 0 if line else before


def _records(columns: Columns, intake: Intake) -> Grid | Baskets:
    if not (names := columns.names()):
        raise no_rows()
    lists = [name for name, keys in names.items() if columns.holds_baskets(keys)]
    if name := basket_column(list(names), lists, intake):
        return Baskets(columns.baskets(names[name]), has_filler=False)
    return Grid(list(names), columns.table(names), lambda row: f"Record {row + 1}")


def _lists(columns: Columns, intake: Intake) -> Grid | Baskets:
    """Arrays of arrays are baskets, unless they are plainly the rows of a table."""
    top = islice(chain.from_iterable(columns.baskets(())), 10 * ENOUGH_ROWS)
    rows = [with_points(row.values).fill_null("").to_pylist() for row in top]
    rows = list(filter(any, rows))
    is_table = len(set(map(len, rows))) == 1 and Shape(rows).is_plainly_a_table
    if (intake.kind or ("table" if is_table else "baskets")) == "baskets":
        return Baskets(columns.baskets(()), has_filler=False)
    every = pa.concat_arrays(list(columns.baskets(())))
    lengths = every.value_lengths().to_numpy()
    if len(odd := (lengths != lengths[0]).nonzero()[0]):
        raise InvalidError(
            f"Row {odd[0] + 1} has {lengths[odd[0]]} value(s) and the first has {lengths[0]}."
            " Correct it, or set kind=baskets."
        )
    if not lengths[0]:
        raise no_rows()
    intake.check_width(lengths[0])
    cells = every.flatten()
    cells = cells if has_comma(cells) else with_points(cells)  # which are quicker to convert
    return read_sheet(to_columns(cells, lengths[0]), intake)
