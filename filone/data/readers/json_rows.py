"""JSON and JSON Lines, holding records or baskets."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from filone.data.readers.intake import BLOCK_CELLS, Baskets, Grid, Intake, no_rows, quoted
from filone.data.readers.json_outline import PIECE_BYTES, Outline, outline
from filone.data.readers.json_pieces import Piece, parse_pieces
from filone.data.readers.json_values import SHAPES, mixed_rows
from filone.data.readers.shape import ENOUGH_ROWS, Shape
from filone.data.readers.sheet import read_sheet
from filone.data.readers.spool import Spool
from filone.data.readers.stored import as_text, basket_column, flatten, holds_items
from filone.data.readers.text import Span, line_blocks, to_columns, whole
from filone.errors import InvalidError, suggestion


def read_json(path: Path, intake: Intake) -> Grid | Baskets:
    found = outline(path)
    intake.note(format="jsonl" if found.documents > 1 else "json")
    pieces = _lines(path) if found.documents > 1 else _document(found, intake)
    parts = (part for part in parse_pieces(pieces, intake) if part.null_count < len(part))
    if (first := next(parts, None)) is None:
        raise no_rows()
    is_record = pa.types.is_struct(first.type)
    parts = (_require(is_record, part) for part in chain([first], parts))
    return _records(parts, intake) if is_record else _lists(parts, intake)


def _lines(path: Path) -> Iterator[Piece]:
    for texts, numbers in line_blocks(whole(path), PIECE_BYTES):
        lines = pa.ListArray.from_arrays([0, len(texts)], pc.ascii_rtrim(texts, ","))
        yield Piece(pc.binary_join(lines, ",\n")[0].as_buffer().to_pybytes(), numbers.item)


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


def _line_in(span: Span, line: int) -> int:
    above = span._replace(start=0, end=span.start)
    return 1 + line + sum(chunk.count(b"\n") for chunk in above.chunks())


def _require(records: bool, part: pa.Array) -> pa.Array:
    if not (pa.types.is_struct if records else holds_items)(part.type):
        raise mixed_rows()
    return part


def _records(parts: Iterator[pa.Array], intake: Intake) -> Grid | Baskets:
    """Any record may bring a new key, so all are parsed before the first is converted."""
    spool, rows = Spool(intake.scratch), 0
    kinds: dict[str, set[pa.DataType]] = {}

    def parsed() -> Iterator[pa.RecordBatch]:
        nonlocal rows
        for part in parts:
            block = flatten(pa.RecordBatch.from_struct_array(part.drop_null()))
            _require_distinct(block.schema.names)
            for field in block.schema:
                kinds.setdefault(field.name, set()).update({field.type} - {pa.null()})
            rows += len(block)
            intake.check_width(len(kinds))
            intake.check_size(rows * len(kinds))
            yield block

    spool.fill(parsed())
    if not kinds:
        raise no_rows()
    # A piece in which an object is always null makes a column of the object itself.
    for outer in {name[:end] for name in kinds for end, mark in enumerate(name) if mark == "."}:
        if kinds.get(outer) == set():
            del kinds[outer]
    lists = [name for name, found in kinds.items() if found and all(map(holds_items, found))]
    if column := basket_column(list(kinds), lists, intake):
        blocks = (_cells(block, column).cast(pa.list_(pa.string())) for block in spool.read())
        return Baskets(blocks, has_filler=False)

    def aligned(block: pa.RecordBatch, name: str) -> pa.Array:
        cells = _cells(block, name)
        if kinds[name] in ({pa.int64()}, {pa.float64()}, {pa.bool_()}):
            return cells.cast(*kinds[name])
        return as_text(cells)

    def joined() -> Iterator[pa.RecordBatch]:
        """Converting costs less in larger blocks, whose texts repeat more."""
        held: list[pa.RecordBatch] = []
        for block in spool.read():
            if sum(map(len, held)) * len(kinds) > BLOCK_CELLS // 4:
                yield pa.concat_batches(held)
                held = []
            held.append(pa.record_batch({name: aligned(block, name) for name in kinds}))
        yield pa.concat_batches(held)

    return Grid(list(kinds), joined, lambda row: f"Record {row + 1}")


def _require_distinct(names: list[str]) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InvalidError(
                f"{quoted(name)} is both a key and a path of nested keys. Rename one."
            )


def _cells(block: pa.RecordBatch, name: str) -> pa.Array:
    return block[name] if block.schema.get_field_index(name) >= 0 else pa.nulls(len(block))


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
