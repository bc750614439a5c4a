"""Survey a JSON file without parsing it: to refuse it early, and to parse it in pieces."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import starmap
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Bools, Ints
from filone.data.readers.intake import Intake
from filone.data.readers.spool import in_parallel
from filone.data.readers.text import Span, whole
from filone.errors import TooLargeError

DEEPEST = 32  # the parser recurses, and would overflow its stack
MOST_ARRAYS = 100
PIECE_BYTES = 768 << 10  # Arrow's parser takes no document of over a million bytes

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


class _Chunk:
    """What can be found in a stretch of the file without knowing how deep it starts."""

    def __init__(self, text: bytes, in_string: bool) -> None:
        self._text, self._in_string = text, in_string
        self.letters = np.frombuffer(text, np.uint8)
        self._quotes = np.flatnonzero(self.letters == ord('"'))
        curled = self.letters | ord("{") - ord("[")
        self.brackets = self._unquoted(np.flatnonzero((curled == ord("{")) | (curled == ord("}"))))

    def depths(self, first: int) -> Ints:
        """At the start, and after each bracket."""
        depths: Ints = np.append(first, _DEPTH[self.letters[self.brackets]]).cumsum()
        if depths.max() > DEEPEST:
            raise TooLargeError(f"The JSON nests more than {DEEPEST} levels deep. Flatten it.")
        return depths

    def commas(self, gap: int) -> Ints:
        """Those that come after so many brackets, and before the next."""
        start, end = np.concatenate([[0], self.brackets, [len(self.letters)]])[gap : gap + 2]
        return self._unquoted(start + np.flatnonzero(self.letters[start:end] == ord(",")))

    def _unquoted(self, positions: Ints) -> Ints:
        is_outside: Bools = self._quotes.searchsorted(positions) & 1 == self._in_string
        return positions[is_outside]

    def keys(self) -> list[bytes]:
        if len(self._quotes) < 2:
            return []
        before = self._quotes.searchsorted(np.flatnonzero(self.letters == ord(":")))
        buffers = [None, pa.py_buffer(self._quotes), pa.py_buffer(self._text)]
        between_quotes = pa.Array.from_buffers(pa.large_binary(), len(self._quotes) - 1, buffers)
        keys = between_quotes.take(before[(before & 1 == self._in_string) & (before >= 2)] - 2)
        return list(pc.unique(keys).to_pylist())

    @property
    def ends_in_string(self) -> bool:
        return len(self._quotes) & 1 != self._in_string


def check_limits(elements: bytes, intake: Intake) -> None:
    """Before a parser that would make a column of every key, or recurse without end."""
    keys, depth = set(), 0
    stretches = (elements[n : n + PIECE_BYTES] for n in range(0, len(elements), PIECE_BYTES))
    for chunk in starmap(_Chunk, _unescaped(stretches)):
        keys.update(chunk.keys())
        intake.check_width(len(keys))
        depth = chunk.depths(depth)[-1]


def outline(path: Path) -> Outline:
    """Ends at a second document, since JSON Lines are cut between lines."""
    found, stretches = Outline(path), whole(path).chunks(PIECE_BYTES)
    offset = depth = square = in_string = 0
    for chunk in in_parallel(lambda start: _Chunk(*start), _unescaped(stretches)):
        marks, positions = chunk.letters[chunk.brackets], chunk.brackets + offset
        depths, squares = chunk.depths(depth), np.append(square, _SQUARE[marks]).cumsum()
        found.documents += int(np.count_nonzero(depths[1:] == 0))
        if depths[-1] == 0:  # a comma after a document is that of JSON Lines
            found.documents += len(chunk.commas(len(marks)))
        if found.documents > 1:
            break
        outer = np.flatnonzero(squares[1:] + squares[:-1] == 1)
        for index in outer[: 2 * MOST_ARRAYS - len(found.brackets)]:
            found.brackets.append((int(positions[index]), int(depths[index + 1])))
        if len(gaps := np.flatnonzero(squares == 1)):
            shallowest = gaps[depths[gaps] == depths[gaps].min()]
            gap = shallowest[len(shallowest) // 2]  # the first and last may be cut short
            found.commas += [(offset + int(at), int(depths[gap])) for at in chunk.commas(gap)[:1]]
        offset += len(chunk.letters)
        depth, square, in_string = depths[-1], squares[-1], chunk.ends_in_string
    found.documents += bool(depth or in_string)  # one that is cut short, for the parser to name
    return found


def _unescaped(stretches: Iterable[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Chunks whose every quote opens or closes a string, and whether each starts inside one."""
    rest, quotes = b"", 0
    for chunk in stretches:
        chunk, rest = rest + chunk, b""
        if b"\\" in chunk:
            chunk = chunk.replace(b"\\\\", b"__").replace(b'\\"', b"__")
            chunk, rest = (chunk[:-1], b"\\") if chunk.endswith(b"\\") else (chunk, b"")
        yield chunk, bool(quotes % 2)
        quotes += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord('"')))
