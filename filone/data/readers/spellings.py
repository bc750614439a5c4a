"""The ways a column spells its values. Each reads the cells that fit, and nulls the rest."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Bools
from filone.data.readers.intake import STORED_POINT
from filone.data.readers.options import DecimalMark
from filone.data.readers.text import strings, tidy

EXACT_IN_A_FLOAT = 2**53

SHEET_ERRORS = frozenset(["#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"])
MISSING = SHEET_ERRORS.union(
    ["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "NULL", "null", r"\N"]
)
# Missing among numbers, dates and booleans, but values like any other among words.
PLACEHOLDERS = frozenset(
    ["None", "none", "NONE", "Null", "nil", "na", "n.a.", "N.A.", "NAN", "-", "--", "–", "—", "."]
)
INFINITIES = frozenset(
    sign + word
    for sign in ("", "+", "-")
    for word in ("inf", "Inf", "INF", "infinity", "Infinity", "∞")
)
NO_VALUE = MISSING | PLACEHOLDERS | INFINITIES

# As programs and the commonest spreadsheet languages write them.
TRUTHS = dict.fromkeys(["true", "wahr", "vrai", "verdadero"], True)
TRUTHS |= dict.fromkeys(["false", "falsch", "faux", "falso"], False)
PLAIN_TRUTHS = {True: ["true", "True", "TRUE"], False: ["false", "False", "FALSE"]}
# Labels in their own right, unless the user asks for booleans.
ANSWERS = dict.fromkeys(["yes", "y", "t", "on", "1"], True)
ANSWERS |= dict.fromkeys(["no", "n", "f", "off", "0"], False)


def _number_pattern(point: str, group: str) -> str:
    grouped = rf"[1-9][0-9]{{0,2}}(?:(?:[{group} '’][0-9]{{3}})+|(?:,[0-9]{{2}})+{group}[0-9]{{3}})"
    return rf"[-+−]?(?:(?:{grouped}|[0-9]+)(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"


# These patterns are run both by Python, on samples, and by polars, on whole columns.
NUMBER: dict[DecimalMark, str] = {
    "point": _number_pattern(f"[.{STORED_POINT}]", ","),
    "comma": _number_pattern(f"[,{STORED_POINT}]", r"\."),
}
_SIGNS = {" ": "", "'": "", "’": "", "−": "-", STORED_POINT: "."}
TO_PLAIN: dict[DecimalMark, dict[str, str]] = {
    "point": _SIGNS | {",": ""},
    "comma": _SIGNS | {".": "", ",": "."},
}
# As accounts write it: (1.50), or 1.50-. Not (1,2) or 2-, which may be a pair or a grade.
NEGATIVE = r"^(?:\(([0-9][0-9, ]*\.[0-9]+)\)|([0-9][0-9., ]*[.,][0-9]+)-)$"
CODE = r"0[0-9]+(?:[.,][0-9]+)?"
EITHER_ORDER = r"(?:0?[1-9]|1[0-2])[-/.](?:0?[1-9]|1[0-2])[-/.][0-9]{2}.*"


@dataclass(frozen=True)
class Spelling:
    def convert(self, cells: pa.Array) -> pa.Array:
        """Each distinct text is read once."""
        encoded = cells.dictionary_encode()
        texts = pl.DataFrame({"text": tidy(encoded.dictionary)})
        values = texts.select(self.read(pl.col("text"))).to_series().to_arrow()
        if pa.types.is_large_string(values.type):
            values = values.cast(pa.string())
        return cells if values.equals(encoded.dictionary) else values.take(encoded.indices)

    def read(self, text: pl.Expr) -> pl.Expr:
        raise NotImplementedError

    def plain_type(self, sample: Iterable[str], decimal: DecimalMark) -> pa.DataType:
        """What a parser may make of the cells by itself, if they are all as plain as these."""
        return pa.string()


@dataclass(frozen=True)
class Native(Spelling):
    """Cells that the file stores with their type."""

    def convert(self, cells: pa.Array) -> pa.Array:
        return pc.if_else(pc.is_finite(cells), cells, None) if cells.type == pa.float64() else cells


@dataclass(frozen=True)
class Text(Spelling):
    missing: frozenset[str]
    only: str | None = None  # while a column is undecided, cells unlike this are wanted as evidence

    def read(self, text: pl.Expr) -> pl.Expr:
        fits = ~text.is_in(list(self.missing))
        label = text.str.replace(STORED_POINT, ".", literal=True)
        return pl.when(fits & _matches(text, self.only) if self.only else fits).then(label)


@dataclass(frozen=True)
class Boolean(Spelling):
    missing: frozenset[str]
    answers: bool

    def read(self, text: pl.Expr) -> pl.Expr:
        truths = TRUTHS | ANSWERS if self.answers else TRUTHS
        value = text.str.to_lowercase().replace_strict(truths, default=None)
        return pl.when(~text.is_in(list(self.missing))).then(value)

    def plain_type(self, sample: Iterable[str], decimal: DecimalMark) -> pa.DataType:
        is_plain = {*PLAIN_TRUTHS[True], *PLAIN_TRUTHS[False]}.issuperset(sample)
        return pa.bool_() if is_plain and not self.missing else pa.string()


@dataclass(frozen=True)
class Number(Spelling):
    missing: frozenset[str]
    decimal: DecimalMark | None  # None reads only numbers without a point or comma
    whole: bool
    unit: str = ""
    codes: bool = False  # whether 007, and integers that lose digits, are numbers

    def convert(self, cells: pa.Array) -> pa.Array:
        """Plain numbers are cast at once; only the others take the slower, general way."""
        if self.unit:
            return super().convert(cells)
        texts = pl.Series(cells)
        if str(texts.first()).startswith(" "):
            texts = texts.str.strip_chars(" ")
            cells = strings(texts)
        plain = texts.str.replace(",", ".", literal=True) if self.decimal == "comma" else texts
        values = plain.cast(pl.Float64, strict=False).to_numpy()
        sure = np.abs(values) < EXACT_IN_A_FLOAT
        sure &= ~_have_leading_zeros(cells)
        if self.decimal != "point":
            sure &= ~texts.str.contains(".", literal=True).fill_null(False).to_numpy()
        if self.missing:
            sure &= ~texts.is_in(list(self.missing)).fill_null(False).to_numpy()
        if self.whole:
            sure &= values == np.floor(values)
            values = np.where(sure, values, 0).astype(np.int64)
        numbers = pa.Array.from_buffers(
            pa.from_numpy_dtype(values.dtype),
            len(values),
            [pa.py_buffer(np.packbits(sure, bitorder="little")), pa.py_buffer(values)],
        )
        if numbers.null_count == cells.null_count:
            return numbers
        doubtful = pc.and_(numbers.is_null(), cells.is_valid())
        return pc.replace_with_mask(numbers, doubtful, super().convert(cells.filter(doubtful)))

    def read(self, text: pl.Expr) -> pl.Expr:
        fits = ~text.is_in(list(self.missing))
        if self.unit:
            text = text.str.replace(self.unit, "", literal=True).str.strip_chars()
        text = text.str.replace(NEGATIVE, "-${1}${2}")
        fits &= _matches(text, NUMBER[self.decimal or "point"])
        if self.decimal is None:
            fits &= ~text.str.contains("[.,]")
        marks = TO_PLAIN[self.decimal or "point"]
        plain = text.str.replace_many(list(marks), list(marks.values()))
        value = plain.cast(pl.Float64, strict=False)
        exact = value.abs() < EXACT_IN_A_FLOAT
        if not self.codes:
            fits &= ~_matches(text, CODE)
        if self.whole:
            rounded = pl.when(exact & (value == value.floor())).then(value)
            integer = plain.cast(pl.Int64, strict=False)
            return pl.when(fits).then(integer.fill_null(rounded.cast(pl.Int64, strict=False)))
        if not self.codes:
            fits &= exact | plain.str.contains("[.eE]")
        return pl.when(fits & value.is_finite()).then(value)

    def plain_type(self, sample: Iterable[str], decimal: DecimalMark) -> pa.DataType:
        marks = set("".join(sample)).difference("-0123456789")
        if self.missing or self.unit:
            return pa.string()
        if self.whole:
            return pa.string() if marks else pa.int64()
        is_plain = marks <= set(".eE+" if decimal == "point" else ",eE+")
        return pa.float64() if is_plain and self.decimal == decimal else pa.string()


@dataclass(frozen=True)
class Date(Spelling):
    missing: frozenset[str]
    formats: frozenset[str]

    def read(self, text: pl.Expr) -> pl.Expr:
        moments = []
        for form in sorted(self.formats):
            moment = text.str.to_datetime(form, time_unit="us", strict=False, cache=False)
            moment = moment.dt.replace_time_zone(None) if "%#z" in form else moment
            # %Y would take the 24 of 31/01/24 for the year 24.
            is_sound = text.str.contains("^[0-9]{4}") | (moment.dt.year() >= 1000)
            moments.append(pl.when(is_sound & moment.dt.year().is_between(1, 9999)).then(moment))
        value = pl.when(~text.is_in(list(self.missing))).then(pl.coalesce(moments))
        return value if any(":" in form for form in self.formats) else value.dt.date()

    def plain_type(self, sample: Iterable[str], decimal: DecimalMark) -> pa.DataType:
        is_plain = self.formats == {"%Y-%m-%d"} and all(len(text) == 10 for text in sample)
        return pa.date32() if is_plain and not self.missing else pa.string()


def are_exact(floats: pa.DoubleArray) -> bool:
    """Whether none is infinite, NaN, or so great that it may have lost digits."""
    values = floats.to_numpy(zero_copy_only=False)
    exact = np.count_nonzero((values < EXACT_IN_A_FLOAT) & (values > -EXACT_IN_A_FLOAT))
    return bool(exact + floats.null_count == len(floats))


def _matches(text: pl.Expr, pattern: str) -> pl.Expr:
    return text.str.contains(f"^(?:{pattern})$")


def _have_leading_zeros(cells: pa.StringArray) -> Bools:
    """Several times as fast as Arrow's test."""
    _, offsets, text = cells.buffers()
    edges = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    letters = np.frombuffer(text or b" ", np.uint8)
    first, second = (letters.take(edges[:-1] + place, mode="clip") for place in (0, 1))
    leading: Bools = (first == ord("0")) & (second >= ord("0")) & (np.diff(edges) > 1)
    return leading
