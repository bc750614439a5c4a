"""From bytes to UTF-8, from UTF-8 to lines, and from lines to cells."""

import codecs
import re
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from filone.data.dataset import NO_BREAK_SPACES, PADDING
from filone.data.readers.intake import BLOCK_BYTES, STORED_POINT, Intake
from filone.errors import InvalidError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference
_GARBLED = 1.0  # charset-normalizer's measure, for text of another code page taken as cp1252
_SAMPLE_BYTES = 1 << 16
_NON_ASCII = bytes(range(128, 256))


class Span(NamedTuple):
    """A stretch of a UTF-8 file that starts and ends between lines."""

    path: Path
    start: int
    end: int
    first_line: int = 1

    def chunks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(self.start)
            while chunk := file.read(min(size, self.end - file.tell())):
                yield chunk

    def lines(self) -> Iterator[str]:
        """One at a time, with their ends: for the top of a file, and for finding a bad row."""
        with self.path.open("rb") as binary, TextIOWrapper(binary, "utf-8", newline="") as file:
            binary.seek(self.start)
            left = self.end - self.start
            while left > 0 and (line := file.readline(BLOCK_BYTES)):
                if len(line) == BLOCK_BYTES:
                    raise InvalidError(
                        f"A line is longer than {BLOCK_BYTES >> 20} MB. With curl, send the file"
                        " with --data-binary, since -d strips line breaks."
                    )
                left -= len(line.encode())
                yield line

    def after(self, lines: int) -> "Span":
        skipped = sum(
            len(line.encode()) for _, line in zip(range(lines), self.lines(), strict=False)
        )
        return self._replace(start=self.start + skipped, first_line=self.first_line + lines)

    def from_byte(self, start: int) -> "Span":
        """`start` is that of a line."""
        lines, last = 0, b""
        for chunk in self._replace(end=start).chunks():
            lines += chunk.count(b"\n") + chunk.count(b"\r") - (last + chunk).count(b"\r\n")
            last = chunk[-1:]
        return self._replace(start=start, first_line=self.first_line + lines)


class Lines(NamedTuple):
    texts: pa.StringArray
    numbers: NDArray[np.int64]

    def where(self, wanted: pa.BooleanArray) -> "Lines":
        return Lines(self.texts.filter(wanted), self.numbers[wanted.to_numpy(False)])


def whole(path: Path) -> Span:
    return Span(path, 0, path.stat().st_size)


def as_utf8(path: Path, intake: Intake) -> Path:
    """The file itself if it is ASCII, or else a copy in sound UTF-8 with no byte-order mark."""
    sample = _beyond_ascii(path)
    encoding = intake.options.encoding or (_detect(sample) if sample else "utf-8")
    try:
        "".encode(encoding)  # unlike `lookup`, refuses codecs that are not for text
    except (LookupError, ValueError):
        raise InvalidError(
            f"encoding={encoding} is unknown. Use a name such as utf-8, utf-16 or cp1251."
        ) from None
    encoding = codecs.lookup(encoding).name
    intake.note(encoding=encoding)
    if sample or encoding != "utf-8":
        path = _recode(path, encoding, intake)
    return _unfenced(path, intake)


def line_blocks(span: Span, size: int = BLOCK_BYTES // 2) -> Iterator[Lines]:
    """The lines that are not blank, trimmed."""
    number, rest = span.first_line, b""
    for chunk in chain(span.chunks(size), [b""]):
        data = rest + chunk
        # A final CR may be half of a CRLF.
        cut = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1 if chunk else len(data)
        data, rest = data[:cut], data[cut:]
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        texts = pc.split_pattern(pa.array([data]).view(pa.string()), "\n").flatten()
        lines = Lines(pc.utf8_trim(texts, PADDING), np.arange(number, number + len(texts)))
        number += len(texts) - 1
        if len((lines := lines.where(pc.not_equal(lines.texts, ""))).texts):
            yield lines


def split(lines: pa.StringArray, delimiter: str, quotes: str = '"') -> pa.ListArray:
    """Each line's cells. Unlike a CSV parser, takes ragged lines, runs of spaces and padding."""
    if not re.search(f"[{quotes}]".encode(), lines.buffers()[2]):
        if delimiter == " ":
            return pc.ascii_split_whitespace(lines)
        return pc.split_pattern(lines, delimiter)
    backslashes = "'" in quotes  # as ARFF escapes a quote; CSV doubles it
    inside = r"(?:[^{0}\\]|\\.)*" if backslashes else r"(?:[^{0}]|{0}{0})*"
    in_quotes = "|".join(quote + inside.format(quote) + quote for quote in quotes)
    mark = r" \t\v\f" if delimiter == " " else pl.escape_regex(delimiter)
    end = rf"[{mark}]+" if delimiter == " " else mark
    cells = (pl.Series(lines) + delimiter).str.extract_all(
        rf" *(?:{in_quotes}) *{end}|[^{mark}]*{end}"
    )
    lists = cells.to_arrow().cast(pa.list_(pa.string()))
    texts = pl.Series(lists.flatten()).str.strip_suffix(delimiter).str.strip_chars(PADDING)
    cell = pl.first()
    bare = cell.str.slice(1).str.head(-1)
    bare = bare.str.replace_all(*((r"\\(['\"\\%])", "$1") if backslashes else ('""', '"')))
    unquoted = pl.when(cell.str.contains(f"^(?:{in_quotes})$")).then(bare).otherwise(cell)
    return pa.ListArray.from_arrays(lists.offsets, strings(texts.to_frame().select(unquoted)[:, 0]))


def to_columns(cells: pa.Array, width: int) -> pa.RecordBatch:
    """A table from its cells in row order."""
    rows = len(cells) // width
    return unstack(cells.take(np.arange(len(cells)).reshape(rows, width).T.ravel()), width)


def unstack(cells: pa.Array, width: int) -> pa.RecordBatch:
    """A table from its cells in column order."""
    rows = len(cells) // width
    return pa.record_batch([cells.slice(i * rows, rows) for i in range(width)], [""] * width)


def tidy(texts: pa.StringArray) -> pa.StringArray:
    """Make equal what looks equal: no padding, plain spaces, accents joined to their letters."""
    texts = pc.utf8_trim(texts, PADDING)
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return texts
    return strings(
        pl.Series(texts).str.normalize("NFC").str.replace_all(f"[{NO_BREAK_SPACES}]", " ")
    )


def with_points(texts: pa.StringArray) -> pa.StringArray:
    """For where stored numbers turn out to be labels."""
    return pc.replace_substring(texts, STORED_POINT, ".")


def strings(series: pl.Series) -> pa.StringArray:
    return series.to_arrow().cast(pa.string())


def _beyond_ascii(path: Path) -> bytes:
    """The first stretch that can tell encodings apart, which may come late in a file."""
    offset = 0
    for chunk in whole(path).chunks(1 << 18):
        if not chunk.isascii():
            first = int(np.argmax(np.frombuffer(chunk, np.uint8) > 127))
            with path.open("rb") as file:
                file.seek(offset + max(first - 1000, 0))
                sample = file.read(_SAMPLE_BYTES)
            cut_in_a_character = len(sample) == _SAMPLE_BYTES and b"\0" not in sample
            return (sample.rstrip(_NON_ASCII) or sample) if cut_in_a_character else sample
        offset += len(chunk)
    return b""


def _unfenced(path: Path, intake: Intake) -> Path:
    """Text copied from a chat or a README comes between lines of backticks."""
    text = next(whole(path).chunks(_SAMPLE_BYTES), b"")
    if not (fenced := re.fullmatch(rb"(?s)```\w*([\r\n].*[\r\n])```\s*", text)):
        return path
    copy = intake.scratch / "unfenced"
    copy.write_bytes(fenced[1])
    return copy


def _detect(sample: bytes) -> str:
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=ENCODINGS, threshold=np.inf, preemptive_behaviour=False
    )
    best = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if best is None or (best.encoding == "cp1252" and best.chaos > _GARBLED):
        raise InvalidError(
            "The file is in no format that Filone reads, or is text in none of UTF-8, UTF-16 and"
            " Windows-1252. Save it as UTF-8, or name its encoding, as in encoding=cp1251."
        )
    return best.encoding


def _recode(path: Path, encoding: str, intake: Intake) -> Path:
    decode = codecs.getincrementaldecoder("utf-8-sig" if encoding == "utf-8" else encoding)().decode
    copy = intake.scratch / "utf-8"
    with copy.open("wb") as file:
        try:
            for chunk in whole(path).chunks(1 << 18):
                file.write(decode(chunk).encode())
            decode(b"", True)
        except UnicodeDecodeError as error:
            file.write(error.object[: error.start])
            file.flush()
            line = 1 + sum(chunk.count(b"\n") for chunk in whole(copy).chunks())
            raise InvalidError(
                f"Line {line} is not {encoding} text. Save the whole file as UTF-8, or name its"
                " encoding, as in encoding=cp1252."
            ) from None
    return copy
