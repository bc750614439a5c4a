"""What the readers share: one upload's state, and the two shapes that a format is read into."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from filone.data.dataset import ColumnType, Kind
from filone.data.readers.options import DecimalMark, Reading, ReadLimits, ReadOptions
from filone.errors import InvalidError, TooLargeError

BLOCK_BYTES = 4 << 20
BLOCK_CELLS = 2_000_000
#: The decimal mark of a stored number among texts, so that 2.725 beside "1,5" is never 2725.
#: Unicode keeps this character for a program's own use.
STORED_POINT = "\ufdd0"


class Sink:
    """Takes rows as they are read, in order. This one keeps none."""

    def add(self, batch: pa.RecordBatch) -> None:
        """All batches since the last restart have one schema."""

    def restart(self) -> None:
        """Forgets the rows so far: later ones showed that they must be read another way."""


@dataclass
class Intake:
    """An upload while it is read."""

    options: ReadOptions
    limits: ReadLimits
    scratch: Path
    reading: Reading = field(default_factory=Reading)
    warnings: list[str] = field(default_factory=list)

    @property
    def kind(self) -> Kind | None:
        """The kind that the user asked for, if any."""
        implied: dict[str | None, Kind] = {"csv": "table", "baskets": "baskets"}
        return self.options.kind or implied.get(self.options.format)

    def note(self, **choices: Any) -> None:
        self.reading = self.reading.model_copy(update=choices)

    def check_size(self, size: int) -> None:
        if size > self.limits.bytes:
            raise TooLargeError(
                f"Unpacked, the data take more than the limit of {self.limits.bytes / 2**20:g} MB."
                " Upload a part of them, or raise FILONE_MAX_UPLOAD_MB."
            )

    def check_width(self, columns: int) -> None:
        if columns > self.limits.columns:
            raise TooLargeError(
                f"The file has {columns:,} columns and the limit is {self.limits.columns:,}."
                " Leave some out, or raise FILONE_MAX_COLUMNS."
            )


class PlainTypes(NamedTuple):
    """What a parser may make of each column by itself."""

    columns: Sequence[pa.DataType]
    decimal: DecimalMark = "point"


class Grid(NamedTuple):
    """A table whose text cells have yet to be given a meaning."""

    names: list[str]
    blocks: Callable[[], Iterator[pa.RecordBatch]]  # may be called again
    place: Callable[[int], str]  # where the user finds a row, such as "Line 7"
    declared: Mapping[int, ColumnType] = {}  # by the file itself, whose text is then taken as it is
    point: Literal["certain", "usual", "doubtful"] = "certain"  # that 1.234 is less than 2
    has_filler: bool = False  # blank rows and unnamed blank columns are layout, not data
    # The same rows, sooner: some blocks have their columns in these types already.
    typed_blocks: Callable[[PlainTypes], Iterator[pa.RecordBatch]] | None = None


class Baskets(NamedTuple):
    """Lists of items, still with their padding, blanks and repeats."""

    blocks: Iterator[pa.ListArray]
    has_filler: bool = True  # a list with no items is only a blank line
    labels: int = 0  # leading cells that name the basket
    padding: str = ""  # the word that fills up short rows
    wrapping: str = ""  # brackets and quotes to take off


def no_rows() -> InvalidError:
    return InvalidError(
        "The file holds no rows of data. Check the export. With curl, send it with --data-binary,"
        " since -d strips line breaks. If its only line is data, set header=false."
    )


def quoted(text: str) -> str:
    """A cell as a message shows it."""
    text = text.replace(STORED_POINT, ".")
    return repr(text if len(text) <= 60 else text[:57] + "...")
