"""Decide what each column holds from the texts seen in it so far."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeVar

import polars as pl

from filone.data.dataset import ColumnType
from filone.data.readers import spellings
from filone.data.readers.dates import date_formats
from filone.data.readers.intake import Grid, quoted
from filone.data.readers.options import DateOrder, DecimalMark, ReadOptions
from filone.data.readers.spellings import Boolean, Date, Number, Spelling, Text

Choice = TypeVar("Choice")
Seen = Mapping[str, float]  # a text, and how often it occurs in the sample

FEW_WORDS = 3
MANY_NUMBERS = 10
RARE = 0.01

_NUMBER = {mark: re.compile(pattern) for mark, pattern in spellings.NUMBER.items()}
_WITH_UNIT = re.compile(
    r"([-+(]?)(?:([A-Z]{0,2}[$€£¥₹]) ?([-\d.,' ()]+)|([\d.,' ]+?) ?([$€£¥₹%]|(?<= )[^\W\d]{1,4}))"
)
_TO_PLAIN = {mark: str.maketrans(marks) for mark, marks in spellings.TO_PLAIN.items()}
_DATE_NAME = re.compile(r"(?i)date|datum|day\b")
_CODE = re.compile(spellings.CODE)
_NEGATIVE = re.compile(spellings.NEGATIVE)
_PLAIN_LINES = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?\n)++")
# Not 2.0, which is whole, nor 1.234, which may be.
_PLAIN_FRACTION = re.compile(r"(?m)^(?!-?[1-9]\d{0,2}\.\d{3}$)-?\d{1,6}\.\d{0,6}[1-9]\d*$")


class Numeral(NamedTuple):
    digits: str
    unit: str
    marks: frozenset[DecimalMark]  # under which it is a number

    def value(self, mark: DecimalMark) -> int | float:
        plain = self.digits.translate(_TO_PLAIN[mark])
        return int(plain) if plain.lstrip("+-").isdigit() else float(plain)


@lru_cache(maxsize=4096)
def numeral(text: str) -> Numeral | None:
    if len(text) > 400:
        return None
    unit = ""
    if match := _WITH_UNIT.fullmatch(text):
        text, unit = match[1] + (match[3] or match[4]), match[2] or match[5]
    text = _NEGATIVE.sub(r"-\1\2", text)
    marks = frozenset(mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text))
    return Numeral(text, unit, marks) if marks else None


class Verdict(NamedTuple):
    spelling: Spelling
    warning: str | None = None  # follows the column's name
    ambiguous: str | None = None  # a number that could be read in two ways


@dataclass
class Evidence:
    """What one column's texts could be."""

    name: str
    seen: Seen
    wanted: ColumnType | None  # by the user or the file
    verbatim: bool
    given_missing: frozenset[str]

    @cached_property
    def values(self) -> list[str]:
        """Of plain numbers, which are most of any wide table, one tells as much as all."""
        absent = (spellings.NO_VALUE, self.given_missing)
        texts = [text for text in self.seen if text not in absent[0] and text not in absent[1]]
        lines = "\n".join(texts) + "\n"
        is_plain = _PLAIN_LINES.fullmatch(lines) and lines.count("\n") == len(texts)
        if not is_plain or _DATE_NAME.search(self.name):
            return texts
        if fraction := _PLAIN_FRACTION.search(lines):
            return [fraction[0]]
        return texts if "." in lines else texts[:1]

    @cached_property
    def numerals(self) -> dict[str, Numeral]:
        return {text: found for text in self.values if (found := numeral(text))}

    @cached_property
    def dates(self) -> dict[str, dict[DateOrder, str]]:
        return {text: found for text in self.values if (found := date_formats(text))}

    @cached_property
    def marks(self) -> set[DecimalMark]:
        """The decimal marks that some cell insists on."""
        return _insisted(found.marks for found in self.numerals.values())

    @cached_property
    def orders(self) -> set[DateOrder]:
        return _insisted(self.dates.values())

    def share(self, texts: Iterable[str]) -> float:
        return sum(self.seen[text] for text in texts) / (self._total or 1)

    @cached_property
    def _total(self) -> float:
        return sum(self.seen[text] for text in self.values)


class Judge:
    """Columns are judged together: one that shows the decimal mark or date order tells for all."""

    def __init__(self, columns: Sequence[Evidence], grid: Grid, options: ReadOptions) -> None:
        self.options, self.point = options, grid.point
        free = [column for column in columns if column.wanted != "category"]
        self.marks = {m for c in free if len(c.numerals) == len(c.values) for m in c.marks}
        self.orders = {o for c in free if len(c.dates) == len(c.values) for o in c.orders}

    def verdict(self, column: Evidence) -> Verdict:
        wanted, values = column.wanted, column.values
        if wanted == "category":
            return self._text(column)
        if not values and not wanted:
            placeholders = spellings.PLACEHOLDERS | spellings.INFINITIES
            return self._text(column, only="|".join(map(pl.escape_regex, sorted(placeholders))))
        truths = all(text.lower() in spellings.TRUTHS for text in values)
        if wanted == "boolean" or (truths and not wanted):
            return Verdict(Boolean(column.given_missing, answers=bool(wanted)))
        if wanted == "number" or (not wanted and column.share(column.numerals) >= 0.5):
            return self._number(column)
        if wanted == "date" or column.share(column.dates) >= 0.5:
            return self._date(column)
        return self._text(column)

    def _text(self, column: Evidence, why: str | None = None, only: str | None = None) -> Verdict:
        missing = column.given_missing | {""}
        if not self.options.missing and not column.verbatim:
            missing |= spellings.MISSING
            if any(re.fullmatch("[A-Z]{2}|EMEA|APAC", text) for text in column.values):
                missing -= {"NA"}  # Namibia, North America
        return Verdict(Text(missing, only), why and f"is read as text: {why}")

    def _number(self, column: Evidence) -> Verdict:
        numerals, forced = column.numerals, column.wanted is not None
        cure = f"Set type={column.name}:number to read it as numbers."
        if not forced and any(_CODE.fullmatch(text) for text in numerals):
            return self._text(column)
        units = {found.unit for found in numerals.values()} - {""}
        unit = min(units, default="")
        if not forced and (len(units) > 1 or unit.isalpha()):
            why = f"its numbers have units ({', '.join(sorted(units)[:5])})."
            return self._text(column, f"{why} {cure}" if len(units) == 1 else why)

        mark = self._decimal(column)
        values = [
            n.value(mark or "point") for n in numerals.values() if (mark or "point") in n.marks
        ]
        whole = all(map(_fits_an_integer, values))
        words = [text for text in column.values if text not in numerals]
        if words and not forced and not _are_strays(words, column, whole):
            return self._text(
                column,
                f"it has words such as {quoted(words[0])} among its numbers. If they stand for"
                " missing values, name each with missing=.",
            )
        if not whole and not forced and any(map(_loses_digits, values)):
            return self._text(column, f"as numbers, its long integers would lose digits. {cure}")
        ambiguous = None if mark else next((t for t in numerals if "." in t or "," in t), None)
        warning = f"is read as numbers, without their {quoted(unit)}." if unit else None
        if not (forced or unit) and all("(" in text for text in numerals):  # or standard errors
            warning = "has all its numbers in brackets, which are read as minus signs."
        if not forced and _DATE_NAME.search(column.name) and all(map(_is_serial, values)):
            warning = (
                "is read as numbers, but looks like a spreadsheet's day numbers. If it holds"
                " dates, format it as dates before saving."
            )
        spelling = Number(column.given_missing, mark, whole, unit, codes=forced)
        return Verdict(spelling, warning, ambiguous)

    def _decimal(self, column: Evidence) -> DecimalMark | None:
        has_commas = any("," in text for text in column.numerals)
        if self.point == "certain" and not has_commas:
            return "point"
        if self.options.decimal:
            return self.options.decimal
        if column.marks:  # the first to show one; cells with the other are then named as misfits
            return next(min(n.marks) for n in column.numerals.values() if len(n.marks) == 1)
        if len(self.marks) == 1:
            return min(self.marks)
        return "point" if self.point == "usual" and not (self.marks or has_commas) else None

    def _date(self, column: Evidence) -> Verdict:
        words = [text for text in column.values if text not in column.dates]
        if words and not column.wanted:
            return self._text(
                column,
                f"it has {quoted(words[0])} among its dates. If that stands for a missing value,"
                " name it with missing=.",
            )
        orders = {self.options.date_order or min(column.orders or self.orders, default="dmy")}
        if not self.options.date_order and len(column.orders or self.orders) != 1:
            orders = {"dmy", "mdy"}
        order = min(orders)
        undecided = [t for t, forms in column.dates.items() if len({*map(forms.get, orders)}) > 1]
        if undecided and len(column.orders) > 1:
            return self._text(column, "some of its dates have the day first and some the month.")
        if undecided:
            return self._text(
                column,
                f"{quoted(undecided[0])} could have the day or the month first. Set date_order=dmy"
                " or date_order=mdy to read it as dates.",
                only=None if len(undecided) < len(column.dates) else spellings.EITHER_ORDER,
            )
        formats = {forms[order] for forms in column.dates.values() if order in forms}
        zoned = any("%#z" in form for form in formats)
        return Verdict(
            Date(column.given_missing, frozenset(formats or ["%Y-%m-%d"])),
            "has times with an offset, which are converted to UTC." if zoned else None,
        )


def _insisted(choices: Iterable[Iterable[Choice]]) -> set[Choice]:
    return {only[0] for allowed in choices if len(only := tuple(allowed)) == 1}


def _fits_an_integer(value: int | float) -> bool:
    if isinstance(value, int):
        return -(2**63) <= value < 2**63
    return value.is_integer() and abs(value) < spellings.EXACT_IN_A_FLOAT


def _is_serial(value: int | float) -> bool:
    return 25_569 <= value < 55_000  # from 1970 to 2050


def _loses_digits(value: int | float) -> bool:
    return isinstance(value, int) and abs(value) >= spellings.EXACT_IN_A_FLOAT


def _are_strays(words: list[str], column: Evidence, whole: bool) -> bool:
    """Whether words are slips among measurements, not grades (2, 4, more) or codes (85123A)."""
    share = column.share(words)
    if not whole:
        return len(words) <= FEW_WORDS or share <= 5 * RARE
    if len(words) > FEW_WORDS or any(re.fullmatch(r"(?=.*\d)\S+", word) for word in words):
        return False
    occur_once = sum(column.seen[text] for text in words) <= 1
    return share <= RARE or len(column.numerals) > MANY_NUMBERS or (occur_once and share < 0.5)
