"""Survey a JSON file without parsing it: to refuse it early, and to parse it in pieces."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from filone.data.readers.intake import BLOCK_BYTES, Intake
from filone.data.readers.text import Span, whole
from filone.errors import TooLargeError

DEEPEST = 32  # the parser recurses, and would overflow its stack
MOST_ARRAYS = 100

_IS_MARK = bytes(byte in b'"[]{}:,' for byte in range(256))
_DEPTH = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], np.int8)
_SQUARE = np.array([(byte in b"[") - (byte in b"]") for byte in range(256)], np.int8)


@dataclass
class Outline:
    path: Path
    documents: int = 0
    brackets: list[tuple[int, int]] = field(default_factory=list)  # of the outermost arrays
    commas: list[tuple[int, int]] = field(default_factory=list)  # position and depth, one a chunk

    def arrays(self) -> dict[str, Span]:
        """The insides of the outermost arrays, by the key that holds each."""
        found = {}
        for (start, _), (end, _) in zip(self.brackets[::2], self.brackets[1::2], strict=False):
            before = b"".join(Span(self.path, max(0, start - 200), start).chunks())
            key = re.search(r'"([^"]*)"\s*:\s*$', before.decode(errors="ignore"))
            found[key[1] if key else ""] = Span(self.path, start + 1, end)
        return found

    def pieces(self, array: Span) -> Iterator[Span]:
        """The inside of an array, cut between its elements."""
        depth, start = dict(self.brackets)[array.start - 1], array.start
        for position, comma_depth in self.commas:
            if comma_depth == depth and start < position < array.end:
                yield array._replace(start=start, end=position)
                start = position + 1
        yield array._replace(start=start)


def outline(path: Path, intake: Intake) -> Outline:
    found, keys = Outline(path), set()
    offset = depth = square = in_string = 0
    for chunk in _unescaped(path):
        positions = np.flatnonzero(np.frombuffer(chunk.translate(_IS_MARK), bool))
        marks = np.frombuffer(chunk, np.uint8)[positions]
        is_quote = marks == ord('"')
        inside = np.logical_xor.accumulate(is_quote) ^ bool(in_string)
        in_string ^= int(np.count_nonzero(is_quote)) % 2
        keys.update(
            _keys(chunk, positions[is_quote], np.cumsum(is_quote)[~inside & (marks == ord(":"))])
        )
        intake.check_width(len(keys))

        structural = ~(inside | is_quote)
        positions, marks = positions[structural] + offset, marks[structural]
        offset += len(chunk)
        if not len(marks):
            continue
        depths, squares = depth + np.cumsum(_DEPTH[marks]), square + np.cumsum(_SQUARE[marks])
        depth, square = depths[-1], squares[-1]
        if depths.max() > DEEPEST:
            raise TooLargeError(f"The JSON nests more than {DEEPEST} levels deep. Flatten it.")
        found.documents += int(np.count_nonzero(depths == 0))
        outer = ((marks == ord("[")) & (squares == 1)) | ((marks == ord("]")) & (squares == 0))
        for index in np.flatnonzero(outer)[: 2 * MOST_ARRAYS - len(found.brackets)]:
            found.brackets.append((int(positions[index]), int(depths[index])))
        if len(commas := np.flatnonzero((marks == ord(",")) & (squares == 1))):
            shallowest = commas[depths[commas].argmin()]
            found.commas.append((int(positions[shallowest]), int(depths[shallowest])))
    found.documents += bool(depth or in_string)  # one that is cut short, for the parser to name
    return found


def _unescaped(path: Path) -> Iterator[bytes]:
    """Escaped quotes are blanked out, so that every quote left opens or closes a string."""
    rest = b""
    for chunk in whole(path).chunks(BLOCK_BYTES // 2):
        chunk, rest = rest + chunk, b""
        if b"\\" in chunk:
            chunk = chunk.replace(b"\\\\", b"__").replace(b'\\"', b"__")
            chunk, rest = (chunk[:-1], b"\\") if chunk.endswith(b"\\") else (chunk, b"")
        yield chunk


def _keys(chunk: bytes, quotes: NDArray[Any], quotes_before_colons: NDArray[Any]) -> list[bytes]:
    if len(quotes) < 2:
        return []
    buffers = [None, pa.py_buffer(quotes.astype(np.int64)), pa.py_buffer(chunk)]
    between_quotes = pa.Array.from_buffers(pa.large_binary(), len(quotes) - 1, buffers)
    keys = between_quotes.take(quotes_before_colons[quotes_before_colons >= 2] - 2)
    return list(pc.unique(keys).to_pylist())
