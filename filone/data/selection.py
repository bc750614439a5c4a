"""The rows and columns that a job works on, whatever form its algorithm takes them in."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from filone.arrays import Int32s, Ints
from filone.data.dataset import ITEMS, Column, ColumnType, Profile
from filone.data.input import Input
from filone.errors import InvalidError, suggestion

Prepared = TypeVar("Prepared", covariant=True)
Warn = Callable[[str], None]

# A stand-in for each type of column, to try conditions on before any row is loaded.
_NO_CELLS = {
    "number": pa.array([], pa.float64()),
    "category": pa.array([], pa.string()),
    "boolean": pa.array([], pa.bool_()),
    "date": pa.array([], pa.timestamp("us")),
}


class Share(NamedTuple):
    number: int
    of: int


#: From a function that fetches a chunk, and the chunks' sizes, to the rows of one part of a job.
Sharing = Callable[[Callable[[int], pa.RecordBatch], list[int], Input, Share], pa.Table]


@dataclass(frozen=True)
class Form(Generic[Prepared]):
    """A shape in which algorithms take their data."""

    #: Checks `input` against the profile, before queueing, and fills in its defaults.
    resolve: Callable[[Profile, Input, Warn], Input]
    prepare: Callable[[pa.Table, Input, Warn], Prepared]
    #: A few rows for the API's examples and for compiling kernels, and the name to upload them as.
    sample: pa.Table
    sample_name: str
    sample_input: Input = field(default_factory=Input)  # as resolved for the sample
    sharing: Sharing | None = None

    def sample_text(self) -> str:
        rows = [list(row.values()) for row in self.sample.to_pylist()]
        is_baskets = self.sample.column_names == [ITEMS]
        lines = [row[0] for row in rows] if is_baskets else [self.sample.column_names, *rows]
        return "".join(",".join(map(str, line)) + "\n" for line in lines)


class Rows(NamedTuple):
    table: pa.Table
    numbers: Ints  # each row's index in the upload

    def labels(self, spec: Input) -> pa.Table:
        """What identifies each row in the output."""
        numbers = pa.table({"row": self.numbers})
        return numbers if spec.id is None else beside(self.table.select([spec.id]), numbers)


def beside(passed_through: pa.Table, made: pa.Table) -> pa.Table:
    """Side by side. A user's column gives way if it has the name of one that Filone makes."""
    names = [f"input.{n}" if n in made.column_names else n for n in passed_through.column_names]
    return pa.table([*passed_through.columns, *made.columns], [*names, *made.column_names])


def listed(names: Iterable[str]) -> str:
    quoted = [f"'{name}'" for name in names]
    return ", ".join(quoted[:10]) + (f" and {len(quoted) - 10} more" if len(quoted) > 10 else "")


def refuse_fields(spec: Input, fields: Iterable[str], reason: str) -> None:
    for name in fields:
        if getattr(spec, name) != Input.model_fields[name].default:
            raise InvalidError(f"input.{name}: {reason}; leave it out.")


def check_names(profile: Profile, spec: Input) -> None:
    columns = {column.name: column for column in profile.columns}
    for role, names in spec.named_columns().items():
        for name in names:
            if name not in columns:
                raise InvalidError(
                    f"input.{role}: the data set has no column '{name}'. "
                    + suggestion(name, columns)
                )
    for condition in spec.where:
        condition.holds(_NO_CELLS[columns[condition.column].type])


def choose_columns(
    profile: Profile,
    spec: Input,
    warn: Warn,
    *,
    suited: Collection[ColumnType],
    allowed: Collection[ColumnType],
) -> list[str]:
    """The named columns, which must be of `allowed` types, or else all that are `suited`."""
    columns = {column.name: column for column in profile.columns}
    if spec.columns is not None:
        for name in spec.columns:
            if columns[name].type not in allowed:
                raise InvalidError(
                    f"input.columns: '{name}' is a {columns[name].type} column, and this algorithm "
                    f"takes {' or '.join(sorted(allowed))} columns. Leave it out, or upload "
                    "the file again with another type for it."
                )
        return spec.columns

    def objection(column: Column) -> str | None:
        if column.missing == profile.rows:
            return "empty"
        if column.identifier:
            return "an identifier"
        return None if column.type in suited else f"a {column.type} column"

    taken = {*spec.exclude, spec.id, spec.target}
    by_objection: dict[str | None, list[str]] = {}
    for column in profile.columns:
        if column.name not in taken:
            by_objection.setdefault(objection(column), []).append(column.name)
    chosen = by_objection.pop(None, [])
    notes = [f"Left out as {why}: {listed(names)}." for why, names in by_objection.items()]
    if not chosen:
        advice = f"Upload {' or '.join(suited)} columns, or name some in input.columns."
        raise InvalidError(" ".join(["No column is left to mine.", *notes, advice]))
    for note in notes:
        warn(note)
    return chosen


def check_gaps(profile: Profile, spec: Input) -> None:
    """Refuses `missing: error` before queueing, where the profile already shows a gap."""
    if spec.missing == "error" and not spec.where:
        used = {*(spec.columns or ()), spec.transaction, spec.item}
        for column in profile.columns:
            if column.first_missing is not None and column.name in used:
                raise _gap_error(column.name, column.first_missing)


def choose_rows(table: pa.Table, spec: Input, features: list[str], warn: Warn) -> Rows:
    """Apply `where`, then `missing` where that drops or refuses rows."""
    keep = np.ones(table.num_rows, bool)
    for condition in spec.where:
        keep &= condition.holds(table[condition.column])
    if spec.missing in ("drop", "error"):
        matching = int(keep.sum())
        for name in features:
            if table[name].null_count:
                gaps = keep & table[name].is_null().to_numpy()
                if spec.missing == "error" and gaps.any():
                    raise _gap_error(name, int(gaps.argmax()))
                keep &= ~gaps
        if dropped := matching - int(keep.sum()):
            warn(f"Dropped {dropped:,} of {matching:,} rows for their missing values.")
    return Rows(table if keep.all() else table.filter(keep), np.flatnonzero(keep))


def require_rows(count: int) -> None:
    if not count:
        raise InvalidError(
            "No row is left to work on. Loosen input.where, or exclude the emptiest columns if "
            "input.missing drops rows."
        )


def encoded(cells: pa.ChunkedArray) -> tuple[pa.Array, Int32s]:
    """The distinct values in order of appearance, and each cell's place among them or −1."""
    chunks = cells.dictionary_encode().chunks
    if not chunks:
        return pa.array([], cells.type), np.empty(0, np.int32)
    codes = [c.indices.fill_null(-1) if c.null_count else c.indices for c in chunks]
    return chunks[-1].dictionary, np.concatenate(codes)


def class_codes(cells: pa.ChunkedArray) -> Ints:
    """Classes numbered from 0, and −1 where missing."""
    return encoded(cells)[1].astype(np.int64)


def _gap_error(column: str, row: int) -> InvalidError:
    return InvalidError(
        f"Row {row} (counting from 0) has no value in column '{column}', and input.missing is "
        "'error'. Fill it in, or set that to 'drop'."
    )
