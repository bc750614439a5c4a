"""Weka's ARFF, dense and sparse. The libraries for it build a Python object for every cell."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.data.dataset import PADDING, ColumnType
from filone.data.readers.delimited import rectangle
from filone.data.readers.intake import BLOCK_CELLS, Grid, Intake, PlainTypes, quoted
from filone.data.readers.plain import Dialect, is_long, plain_blocks
from filone.data.readers.text import Lines, Span, line_blocks, split, unstack, whole
from filone.errors import InvalidError

QUOTES = "'\""
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(\w+))")
_TYPES: dict[str, ColumnType] = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "category",
    "date": "date",
}


class Attribute(NamedTuple):
    name: str
    type: ColumnType
    default: str | None  # what a sparse row means by leaving it out


def read_arff(path: Path, intake: Intake) -> Grid:
    attributes, data = _header(whole(path), intake)
    could_pass_limit = data.end * len(attributes) * 4 > intake.limits.bytes
    if could_pass_limit and any(b"{" in chunk for chunk in data.chunks()):
        sparse = sum(len(lines.where(_is_sparse(lines)).numbers) for lines in _data_lines(data))
        intake.check_size(8 * sparse * len(attributes))
    return Grid(
        names=[attribute.name for attribute in attributes],
        blocks=partial(_blocks, data, attributes),
        place=lambda row: f"Line {np.concatenate([s.numbers for s in _data_lines(data)])[row]}",
        # Dates may have any pattern, so they are recognised as in other files.
        declared={i: a.type for i, a in enumerate(attributes) if a.type != "date"},
        typed_blocks=partial(_blocks, data, attributes) if is_long(data) else None,
    )


def _header(span: Span, intake: Intake) -> tuple[list[Attribute], Span]:
    declarations: list[tuple[str, ...]] = []
    for number, line in enumerate(map(str.strip, span.lines()), 1):
        if line.lower().startswith("@data") and declarations:
            intake.check_width(len(declarations))
            return _attributes(declarations), span.after(number)
        if line.lower().startswith("@attribute"):
            match = _ATTRIBUTE.match(line)
            if not match or (match[3] and match[3].lower() not in _TYPES):
                raise InvalidError(
                    f"Line {number}, {quoted(line)}, is not an attribute that Filone reads. Give"
                    f" a name and then a list in braces or one of: {', '.join(_TYPES)}."
                )
            declarations.append(match.groups(""))
    raise InvalidError("An ARFF file needs @attribute lines and then a @data line. Add them.")


def _attributes(declarations: list[tuple[str, ...]]) -> list[Attribute]:
    rows = split(pa.array([f"{name},{labels}" for name, labels, _ in declarations]), ",", QUOTES)
    attributes = []
    for (name, *labels), (*_, word) in zip(rows.to_pylist(), declarations, strict=True):
        truths = {label.strip().lower() for label in labels} == {"true", "false"}
        kind = _TYPES[word.lower()] if word else "boolean" if truths else "category"
        attributes.append(Attribute(name, kind, "0" if kind == "number" else labels[0] or None))
    return attributes


def _data_lines(span: Span) -> Iterator[Lines]:
    for lines in line_blocks(span):
        if pc.any(pc.match_substring(lines.texts, "%")).as_py():
            uncommented = rf"""^((?:{_QUOTED}|[^%'"])*)%.*"""
            texts = pc.replace_substring_regex(lines.texts, uncommented, r"\1")
            lines = Lines(pc.ascii_trim_whitespace(texts), lines.numbers)
        yield lines.where(pc.not_equal(lines.texts, ""))


def _is_sparse(lines: Lines) -> pa.BooleanArray:
    return pc.starts_with(lines.texts, "{")


def _is_csv(text: bytes, block: pa.RecordBatch) -> bool:
    """Dense rows with no quotes or comments, and no padding around a question mark."""
    if block.num_columns == 1 or any(mark in text for mark in b"'\"%{"):
        return False
    return b"?" not in text or text.count(b"?") == sum(cells.null_count for cells in block.columns)


def _blocks(
    span: Span, attributes: list[Attribute], types: PlainTypes | None = None
) -> Iterator[pa.RecordBatch]:
    width = len(attributes)
    rest = yield from plain_blocks(span, Dialect(",", "?", _is_csv), width, types)
    step = max(1, BLOCK_CELLS // width)
    delimiter = "," if rest.start > span.start or width == 1 else None  # the first dense row's
    for texts, numbers in _data_lines(rest):
        # A file may mix both forms, so each run of one form is a block.
        sparse = np.asarray(_is_sparse(Lines(texts, numbers)))
        starts = sorted({*range(0, len(texts), step), *(np.flatnonzero(np.diff(sparse)) + 1)})
        for start, end in zip(starts, [*starts[1:], len(texts)], strict=False):
            lines = Lines(texts[start:end], numbers[start:end])
            if sparse[start]:
                yield _sparse(lines, attributes)
            else:
                delimiter = delimiter or _delimiter_of(lines.texts[0].as_py())
                yield _dense(lines, delimiter, width)


def _delimiter_of(line: str) -> str:
    return "," if "," in re.sub(_QUOTED, "", line) else " "


def _dense(lines: Lines, delimiter: str, width: int) -> pa.RecordBatch:
    rows = split(lines.texts, delimiter, QUOTES)
    return rectangle(pa.ListArray.from_arrays(rows.offsets, _known(rows.values)), lines, width)


def _sparse(lines: Lines, attributes: list[Attribute]) -> pa.RecordBatch:
    height, width = len(lines.texts), len(attributes)
    pair = rf"""\s*\d{{1,9}}\s+(?:{_QUOTED}|[^\s,{{}}]+)\s*"""
    _require(pc.match_substring_regex(lines.texts, rf"^\{{(?:{pair}(?:,{pair})*|\s*)\}}$"), lines)
    # With a comma after each index, the pairs split as a dense row does.
    pairs = pc.replace_substring_regex(lines.texts, rf"(\d+)\s+({_QUOTED}|[^\s,}}]+)", r"\1,\2")
    pairs = pc.utf8_trim(pc.utf8_slice_codeunits(pairs, 1, -1), " \t")
    cells = split(pc.if_else(pc.equal(pairs, ""), None, pairs), ",", QUOTES)
    rows = pc.list_parent_indices(cells).to_numpy()[::2]
    flat = pc.ascii_trim_whitespace(cells.flatten())
    columns = flat[::2].cast(pa.int64()).to_numpy()
    _require(np.bincount(rows[columns >= width], minlength=height) == 0, lines)

    sources = np.repeat(np.arange(width), height)
    sources[columns * height + rows] = width + np.arange(len(rows))
    defaults = pa.array([attribute.default for attribute in attributes], pa.string())
    return unstack(pa.concat_arrays([defaults, _known(flat[1::2])]).take(sources), width)


def _known(cells: pa.StringArray) -> pa.StringArray:
    return pc.if_else(pc.equal(pc.utf8_trim(cells, PADDING), "?"), None, cells)


def _require(sound: pa.BooleanArray | np.ndarray, lines: Lines) -> None:
    if len(bad := lines.numbers[~np.asarray(sound)]):
        raise InvalidError(
            f"Line {bad[0]} is not a sparse row. Write {{index value, index value}}, with the"
            " indices of declared attributes, counted from 0, and no weight."
        )
