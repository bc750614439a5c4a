"""Text with one row or basket a line: CSV, TSV, FIMI and their kin."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from filone.data.dataset import PADDING
from filone.data.readers.dates import date_formats
from filone.data.readers.intake import BLOCK_BYTES, Baskets, Grid, Intake, PlainTypes, quoted
from filone.data.readers.layout import Record, find_layout, footer_rows
from filone.data.readers.plain import Dialect, as_types, is_long, plain_blocks
from filone.data.readers.text import Lines, Span, line_blocks, split, to_columns, whole
from filone.errors import InvalidError

NONE = "\x1f"  # the delimiter of a file that has none
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "none": NONE}
MARKS = ",;\t|"  # the delimiters that are detected
SAMPLE_BYTES = 8 << 10

csv.field_size_limit(BLOCK_BYTES)


def read_delimited(path: Path, intake: Intake) -> Grid | Baskets:
    path = _unwrapped(path, intake)
    span, delimiter = _find_delimiter(whole(path).after(intake.options.skip_rows or 0), intake)
    layout = find_layout(_records(span, delimiter), intake, spaced=delimiter == " ")
    intake.note(
        format="csv" if layout.kind == "table" else "baskets",
        delimiter=next((n for n, mark in DELIMITERS.items() if mark == delimiter), delimiter),
    )
    span = whole(path).after(layout.skip)
    if layout.kind == "baskets":
        span = _without_last(span, intake.options.skip_footer or 0, delimiter)
        return layout.baskets(split(lines.texts, delimiter) for lines in line_blocks(span))

    last = Span(path, _without_last(span, 1, delimiter).end, span.end)
    cells = next(_records(last, delimiter), Record([], 0, 0)).cells
    span = _without_last(span, footer_rows(cells, layout, intake), delimiter)
    width, typed = len(layout.names), None
    if delimiter == " " or _has_padded_quotes(span, delimiter):
        blocks, place = partial(_split_blocks, span, delimiter, width), partial(line_of_row, span)
    else:
        blocks = partial(_parsed_blocks, span, delimiter, width)
        place = partial(_line_of_record, span, delimiter, width)
        typed = blocks if is_long(span) else None
    point = "doubtful" if delimiter == ";" else "usual"
    return Grid(layout.names, blocks, place, point=point, has_filler=True, typed_blocks=typed)  # type: ignore[arg-type]


def rectangle(rows: pa.ListArray, lines: Lines, width: int, cure: str = "") -> pa.RecordBatch:
    """The columns of split lines, each of which must have `width` cells."""
    lengths = pc.list_value_length(rows).to_numpy()
    if len(odd := np.flatnonzero(lengths != width)):
        raise _bad_row(lines.numbers[odd[0]], lengths[odd[0]], width, cure)
    return to_columns(rows.flatten(), width)


def line_of_row(span: Span, row: int) -> str:
    numbers = np.concatenate([lines.numbers for lines in line_blocks(span)])
    return f"Line {numbers[row]}"


def _unwrapped(path: Path, intake: Intake) -> Path:
    """A spreadsheet that holds each line in one cell saves it in quotes: `"milk,bread"`."""
    lines = _top(whole(path)).splitlines()
    wrapped = sum(bool(re.fullmatch(r'"[^"]*,[^"]*"', line)) for line in lines)
    only_wrapped = all(re.fullmatch(r'"[^"]*"|[^",;\t|]*', line) for line in lines)
    if intake.kind == "table" or intake.options.delimiter or not only_wrapped:
        return path
    if wrapped <= len(lines) / 2:
        return path
    intake.warnings.append(
        "Each line is one quoted value, which is split at its commas. Set delimiter=none to keep"
        " it whole."
    )
    copy = intake.scratch / "unwrapped"
    with copy.open("wb") as file:
        file.writelines(chunk.replace(b'"', b"") for chunk in whole(path).chunks())
    return copy


def _find_delimiter(span: Span, intake: Intake) -> tuple[Span, str]:
    """Also steps over the `sep=;` line that some exports write for Excel."""
    sample = _top(span)
    if sample.count("\0") > len(sample) / 4:
        raise InvalidError(
            "The file is in no format that Filone reads, or is UTF-16 with no byte-order mark."
            " If so, set encoding=utf-16-le or encoding=utf-16-be."
        )
    if declared := re.match(r'(?i)"?sep=([^\r\n])"?\1*[\r\n]', sample):
        span = span.after(1)
    if given := intake.options.delimiter:
        delimiter = DELIMITERS.get(given, "\t" if given == r"\t" else given)
        if len(delimiter.encode()) != 1 or delimiter in '"\r\n\0':
            raise InvalidError(
                f"delimiter={quoted(given)} cannot be used. Give one ASCII character, or one of:"
                f" {', '.join(DELIMITERS)}."
            )
        return span, delimiter
    if declared and declared[1].isascii():
        return span, declared[1]
    sample = re.sub(r"\A(?:[#%] .*\n)+(?=.)", "", sample.replace("\0", "").replace("\r", "\n"))
    if re.fullmatch(r"[^,;\t|\n]*[^\W\d][^,;\t|\n]*(\n+-?[\d.]+(,\d+)?)+\s*", sample):
        return span, NONE if "," in sample else ","  # one column, whose commas are decimal
    has_choice = sum(mark in sample for mark in MARKS) > 1
    dialect = clevercsv.Detector().detect(sample, delimiters=MARKS) if has_choice else None
    return span, (dialect and dialect.delimiter) or _default_delimiter(sample, intake)


def _default_delimiter(sample: str, intake: Intake) -> str:
    """Where there is no choice, or none shapes the lines, as when most baskets hold one item."""
    first, *others = [line.strip() for line in sample.split("\n") if line.strip()] or [""]
    if marks := re.findall(f"[{MARKS}]", re.sub(r'"[^"]*"', "", sample)):
        return str(marks[0])
    one_column = intake.kind == "table" or any(map(date_formats, others[:10]))
    spaced = " " in first or (not one_column and any(" " in line for line in others))
    return " " if spaced else ","


def _top(span: Span) -> str:
    sample = next(span.chunks(SAMPLE_BYTES), b"")
    if len(sample) == SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n") + 1] or sample
    return sample.decode(errors="ignore")


def _has_padded_quotes(span: Span, delimiter: str) -> bool:
    """As in `1, "a, b"`, whose quotes a CSV parser takes for part of the value."""
    return bool(re.search(f'{re.escape(delimiter)} +"', re.sub(r'"[^"]*"', '"', _top(span))))


def _records(span: Span, delimiter: str) -> Iterator[Record]:
    lines = span.lines()
    if delimiter == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = above = span.first_line - 1
    for cells in reader:
        yield Record(cells, start, above + reader.line_num)
        start = above + reader.line_num


def _without_last(span: Span, rows: int, delimiter: str) -> Span:
    if not rows:
        return span
    start = max(span.start, span.end - min(rows, 64) * (BLOCK_BYTES // 16))
    tail = b"".join(span._replace(start=start).chunks())
    for _ in range(min(rows, len(tail))):
        tail = tail.rstrip(b" \t\r\n\x1a" + delimiter.encode())
        tail = tail[: max(tail.rfind(b"\n"), tail.rfind(b"\r")) + 1]
    return span._replace(end=start + len(tail) if tail else span.start)


def _split_blocks(span: Span, delimiter: str, width: int) -> Iterator[pa.RecordBatch]:
    for lines in line_blocks(span):
        yield rectangle(split(lines.texts, delimiter), lines, width, _RAGGED_CURE)


def _parsed_blocks(
    span: Span, delimiter: str, width: int, types: PlainTypes | None = None
) -> Iterator[pa.RecordBatch]:
    rest = yield from plain_blocks(span, Dialect(delimiter, "", _ends_a_row), width, types)
    yield from _blocks_in_order(rest, delimiter, width)


def _ends_a_row(_: bytes, block: pa.RecordBatch) -> bool:
    """A piece that is cut inside quotes has a short last row, or a line break in its last cell."""
    return not re.search("[\r\n]", str(block[-1][-1]))


def _blocks_in_order(span: Span, delimiter: str, width: int) -> Iterator[pa.RecordBatch]:
    def skip_blank(row: pyarrow.csv.InvalidRow) -> str:
        return "error" if row.text.strip(PADDING + delimiter) else "skip"

    if span.start == span.end:
        return
    names = [str(index) for index in range(width)]
    last = None
    try:
        for block in pyarrow.csv.open_csv(
            pa.OSFile(str(span.path)).get_stream(span.start, span.end - span.start),
            pyarrow.csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, invalid_row_handler=skip_blank
            ),
            as_types(dict.fromkeys(names, pa.string()), gap=""),
        ):
            last = block[-1][-1].as_py() if len(block) else last
            yield block
    except pa.ArrowInvalid:
        raise _first_fault(span, delimiter, width) from None
    # A quote that opens the last cell and never closes takes in the rest of the file unnoticed.
    ending = b"".join(span._replace(start=max(span.start, span.end - 4096)).chunks())
    if last and re.search(r"[\r\n]\s*\S", last) and not ending.rstrip().endswith(b'"'):
        raise _first_fault(span, delimiter, width)


def _first_fault(span: Span, delimiter: str, width: int) -> InvalidError:
    line = span.first_line
    try:
        for cells, start, end in _records(span, delimiter):
            line = start + 1
            if len(cells) != width and any(cell.strip(PADDING) for cell in cells):
                if end > line:
                    break
                return _bad_row(line, len(cells), width, _RAGGED_CURE)
    except csv.Error:
        line = end + 1 if line > span.first_line else line
    return InvalidError(
        f"Line {line} opens a quote that is not closed, or starts a row of more than"
        f' {BLOCK_BYTES >> 20} MB. Close the quote; inside quotes, write " as "".'
    )


def _line_of_record(span: Span, delimiter: str, width: int, row: int) -> str:
    starts = (start for cells, start, _ in _records(span, delimiter) if len(cells) == width)
    return f"Line {next(islice(starts, row, None)) + 1}"


_RAGGED_CURE = (
    " A value that holds the delimiter needs quotes. Set skip_rows or skip_footer to leave out"
    " notes above or below a table, or format=baskets if each line is a basket."
)


def _bad_row(line: int, cells: int, width: int, cure: str) -> InvalidError:
    fault = f"column {cells + 1} is absent" if cells < width else f"column {width + 1} is extra"
    return InvalidError(
        f"Line {line} has {cells} value(s) where the table has {width} column(s): {fault}."
        f" Correct the line.{cure}"
    )
