"""The quick way through a long CSV file: lines with no quotes, read straight into their types.

It takes only what would come out the same if it were read as text and then converted.
"""

from collections.abc import Generator, Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from filone.data.readers.intake import BLOCK_BYTES
from filone.data.readers.spellings import EXACT_IN_A_FLOAT
from filone.data.readers.spool import in_parallel
from filone.data.readers.text import Span

COLUMN_BYTES = 2048  # of a piece at least, since each column of each piece has a fixed cost
_NEWLINE, _RETURN, _SPACE, _ZERO = b"\n\r 0"

Letters = NDArray[np.uint8]


def plain_blocks(
    span: Span, delimiter: str, types: Sequence[pa.DataType]
) -> Generator[pa.RecordBatch, None, Span]:
    """Stops at the first piece that is not plain, and returns what is left of the span."""
    schema = pa.schema((str(index), kind) for index, kind in enumerate(types))
    pieces = _pieces(span, max(BLOCK_BYTES, COLUMN_BYTES * len(types)))
    for size, block in in_parallel(partial(_read, delimiter, schema, pl.Schema(schema)), pieces):
        if block is None:
            break
        yield block
        span = span._replace(start=span.start + size, first_line=span.first_line + len(block))
    return span


def _pieces(span: Span, size: int) -> Iterator[Span]:
    """Runs of whole lines."""
    while span.start < span.end:
        end = min(span.start + size, span.end)
        tail = span._replace(start=max(span.start, end - size // 16), end=end)
        if not (kept := next(tail.chunks(size)).rfind(b"\n") + 1):
            return
        yield span._replace(end=tail.start + kept)
        span = span._replace(start=tail.start + kept)


def _read(
    delimiter: str, schema: pa.Schema, parsed_as: pl.Schema, piece: Span
) -> tuple[int, pa.RecordBatch | None]:
    text = next(piece.chunks(piece.end - piece.start))
    letters, mark = np.frombuffer(text, np.uint8), ord(delimiter)
    if b'"' in text or (b"\r" in text and _has_bare_return(letters)):
        return 0, None
    try:
        frame = pl.read_csv(
            text, has_header=False, separator=delimiter, quote_char=None, schema=parsed_as
        )
    except (pl.exceptions.PolarsError, OSError):  # the latter if it starts as zlib's data do
        return 0, None
    (block,) = frame.rechunk().to_arrow().cast(schema).to_batches()
    # polars refuses a row that is too long, but fills up one that is too short.
    is_whole = np.count_nonzero(letters == mark) == len(block) * (len(schema) - 1)
    is_plain = is_whole and _are_exact(block) and not _has_codes(letters, mark, schema)
    return len(text), block if is_plain else None


def _has_bare_return(letters: Letters) -> bool:
    return bool(((letters[:-1] == _RETURN) & (letters[1:] != _NEWLINE)).any())


def _are_exact(block: pa.RecordBatch) -> bool:
    """Whether no float is infinite, NaN, or so great that it may have lost digits."""
    floats = [cells for cells in block.columns if cells.type == pa.float64()]
    joined = pa.chunked_array(floats, pa.float64())
    exact = np.count_nonzero(np.abs(joined.to_numpy()) < EXACT_IN_A_FLOAT)
    return bool(exact + joined.null_count == len(joined))


def _has_codes(letters: Letters, mark: int, schema: pa.Schema) -> bool:
    """Whether a cell such as 007 was read as a number."""
    scratch = letters[1:] - _ZERO  # reused, since fresh memory costs more than these tests
    starts, test = scratch < 10, scratch.view(bool)
    starts &= np.equal(letters[:-1], _ZERO, out=test)
    follows_end = np.equal(letters[:-2], mark, out=test[1:])
    follows_end |= letters[:-2] <= _SPACE
    starts[1:] &= follows_end
    if not starts.any():
        return False
    ends = np.flatnonzero((letters == mark) | (letters == _NEWLINE))
    columns = ends.searchsorted(np.flatnonzero(starts)) % len(schema)
    is_typed = np.array([kind != pa.string() for kind in schema.types])
    return bool(is_typed[columns].any())
