"""The quick way through delimited text: pieces parsed side by side, straight into their types.

It takes only what would come out the same if it were read in order, as text, and then converted.
"""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

from filone.arrays import Bools, Ints
from filone.data.readers.intake import PlainTypes
from filone.data.readers.spellings import EXACT_IN_A_FLOAT, PLAIN_TRUTHS, are_exact
from filone.data.readers.spool import in_parallel
from filone.data.readers.text import Span

PIECE_BYTES = 2 << 20
COLUMN_BYTES = 2048  # of a piece at least, since each column of each piece has a fixed cost
SCAN_BYTES = 1 << 19  # at a time, so that the tests' results stay in cache
_NEWLINE, _RETURN, _SPACE, _QUOTE, _ZERO = b'\n\r "0'
_FLOAT = pa.float64()

Letters = NDArray[np.uint8]


class Dialect(NamedTuple):
    delimiter: str
    gap: str
    #: Whether a piece's text, taken by itself as CSV, means the rows that it gave.
    is_sound: Callable[[bytes, pa.RecordBatch], bool]


def is_long(span: Span) -> bool:
    """Whether it pays to read the first piece again, typed, once it has shown the types."""
    return span.end - span.start > 2 * PIECE_BYTES


def plain_blocks(
    span: Span, dialect: Dialect, width: int, types: PlainTypes | None
) -> Generator[pa.RecordBatch, None, Span]:
    """A piece that does not fit `types` comes as text.

    Stops at the first piece that is not sound, and returns what is left of the span.
    """
    read = partial(_read, dialect, width, types)
    size = max(PIECE_BYTES, COLUMN_BYTES * width)
    # As text, the first is read by itself, since a sample takes no more.
    pieces = _pieces(span, size if types else PIECE_BYTES, size)
    first = islice(pieces, 0 if types else 1)
    for piece, block in chain(map(read, first), in_parallel(read, pieces)):
        if block is None:
            return span.from_byte(piece.start)
        yield block
    return span._replace(start=span.end)


def as_types(types: dict[str, pa.DataType], gap: str, **more: object) -> pyarrow.csv.ConvertOptions:
    return pyarrow.csv.ConvertOptions(
        column_types=types, null_values=[gap], strings_can_be_null=True, check_utf8=False, **more
    )


def _pieces(span: Span, size: int, later_size: int) -> Iterator[Span]:
    """Runs of whole lines. An empty one marks where no line ends in reach."""
    while span.end - span.start > size:
        tail = span._replace(start=span.start + size - size // 16)
        kept = next(tail.chunks(size // 16)).rfind(b"\n") + 1
        yield span._replace(end=tail.start + kept if kept else span.start)
        if not kept:
            return
        span, size = span._replace(start=tail.start + kept), later_size
    yield span


def _read(
    dialect: Dialect, width: int, types: PlainTypes | None, piece: Span
) -> tuple[Span, pa.RecordBatch | None]:
    text = next(piece.chunks(piece.end - piece.start), b"")
    block = None if types is None else _parsed(text, dialect, types)
    if block is None or not _are_exact(block) or _has_codes(text, dialect.delimiter, block):
        block = _parsed(text, dialect, PlainTypes([pa.string()] * width))
    return piece, block if block is not None and dialect.is_sound(text, block) else None


def _parsed(text: bytes, dialect: Dialect, types: PlainTypes) -> pa.RecordBatch | None:
    columns = {str(index): kind for index, kind in enumerate(types.columns)}
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text),
            pyarrow.csv.ReadOptions(column_names=columns, block_size=1 << 30, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=dialect.delimiter, newlines_in_values=True),
            as_types(
                columns,
                dialect.gap,
                decimal_point="," if types.decimal == "comma" else ".",
                true_values=PLAIN_TRUTHS[True],
                false_values=PLAIN_TRUTHS[False],
            ),
        )
    except pa.ArrowInvalid:
        return None
    return table.combine_chunks().to_batches()[0] if len(table) else None


def _are_exact(block: pa.RecordBatch) -> bool:
    floats = block.select([n for n, kind in enumerate(block.schema.types) if kind == _FLOAT])
    if not floats.num_columns:
        return True
    # A tensor costs nothing for each column, but does not tell a gap from a NaN.
    values = floats.to_tensor(null_to_nan=True, row_major=False).to_numpy()
    is_bounded = -EXACT_IN_A_FLOAT < values.min() <= values.max() < EXACT_IN_A_FLOAT
    return is_bounded or are_exact(pa.concat_arrays(floats.columns))


def _has_codes(text: bytes, delimiter: str, block: pa.RecordBatch) -> bool:
    """Whether a cell such as 007, 0x1F or 0000-01-01 may have been read as a number or a date."""
    letters, mark = np.frombuffer(text, np.uint8), ord(delimiter)
    if not len(zeros := _leading_zeros(letters, mark)):
        return False
    ends = _cell_ends(letters, mark)
    if len(ends) + 1 != block.num_rows * block.num_columns:  # blank lines, or quoted delimiters
        return True
    is_typed = np.array([kind != pa.string() for kind in block.schema.types])
    return bool(is_typed[ends.searchsorted(zeros) % block.num_columns].any())


def _leading_zeros(letters: Letters, mark: int) -> Ints:
    """Those that start a cell, after any padding or quote, and come before a digit or an x."""

    def may_end_a_cell(some: Letters) -> Bools:
        ends: Bools = (some == mark) | (some <= _QUOTE)
        return ends

    found = [np.flatnonzero(letters[:-1][:1] == _ZERO)]
    for start in range(0, len(letters), SCAN_BYTES):
        some = letters[start : start + SCAN_BYTES + 2]
        leads = may_end_a_cell(some[:-2]) & (some[1:-1] == _ZERO) & (some[2:] >= _ZERO)
        found.append(start + 1 + np.flatnonzero(leads))
    zeros: Ints = np.concatenate(found)
    in_a_phrase = (letters[zeros - 1] == _SPACE) & (zeros > 1) & ~may_end_a_cell(letters[zeros - 2])
    leading: Bools = np.isin(letters[zeros + 1], list(b"0123456789xX")) & ~in_a_phrase
    return zeros[leading]


def _cell_ends(letters: Letters, mark: int) -> Ints:
    """Of every cell but the last."""
    this, following = letters[:-1], letters[1:]
    ends_line = (this == _NEWLINE) | ((this == _RETURN) & (following != _NEWLINE))
    return np.flatnonzero(np.append(ends_line, False) | (letters == mark))
