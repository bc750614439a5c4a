"""Tell the user what the conversion of a table chose, set aside or could not read."""

from collections import defaultdict
from collections.abc import Collection

import pyarrow.compute as pc

from filone.data.dataset import column_type
from filone.data.readers import spellings
from filone.data.readers.inference import Judge, Verdict
from filone.data.readers.intake import STORED_POINT, Grid, Intake, quoted
from filone.data.readers.spellings import Boolean, Date, Number, Text
from filone.data.readers.spool import Spool
from filone.data.readers.text import tidy
from filone.errors import InvalidError

MOST_WARNINGS = 20
_NOUNS = {Number: "a number", Date: "a date", Boolean: "true or false"}


def _as_written(text: str) -> str:
    return text.replace(STORED_POINT, ".")


class Report:
    def __init__(
        self, grid: Grid, intake: Intake, names: list[str], absent: frozenset[str]
    ) -> None:
        self.grid, self.intake, self.names, self.absent = grid, intake, names, absent
        self.missing: set[str] = set()
        self.marks: set[str] = set()
        self.warnings: dict[str, list[str]] = defaultdict(list)  # to the columns they are about

    def add(
        self, index: int, verdict: Verdict, seen: Collection[str], unread: Collection[str]
    ) -> None:
        """Raises if the column has cells that are neither values nor missing."""
        spelling, name = verdict.spelling, self.names[index]
        if text := verdict.ambiguous:
            raise InvalidError(
                f"{self._locate(index, text)} could have a decimal mark or a thousands mark. Set"
                " decimal=point if the file writes a half as 0.5, or decimal=comma if as 0,5."
            )
        if text := next((text for text in unread if text not in self.absent), None):
            noun = _NOUNS.get(type(spelling), "a value")
            raise InvalidError(
                f"{self._locate(index, text)} is not {noun} as the rest of the column spells it."
                f" Correct it, add missing={_as_written(text)[:60]} to read it as missing, or"
                f" set type={name}:category to read the column as text."
            )
        self.missing.update(map(_as_written, unread))
        if isinstance(spelling, Number) and spelling.decimal:
            self.marks.add(spelling.decimal)
        for warning in filter(None, [verdict.warning, *self._losses(verdict, seen, unread)]):
            self.warnings[warning].append(name)

    def finish(self, judge: Judge, spool: Spool) -> None:
        for warning, names in list(self.warnings.items())[:MOST_WARNINGS]:
            others = f" (like {len(names) - 1} more: {', '.join(names[1:6])})" if names[1:] else ""
            self.intake.warnings.append(f"Column '{names[0]}'{others} {warning}")
        if (untold := len(self.warnings) - MOST_WARNINGS) > 0:
            self.intake.warnings.append(f"There are {untold} more warnings about columns.")
        self.intake.note(
            decimal=min(self.marks) if len(self.marks) == 1 else None,
            date_order=self.intake.options.date_order
            or (min(judge.orders) if len(judge.orders) == 1 else None),
            missing=sorted(self.missing),
            type=[f"{field.name}:{column_type(field.type)}" for field in spool.schema],
        )

    def _losses(
        self, verdict: Verdict, seen: Collection[str], unread: Collection[str]
    ) -> list[str]:
        """Whatever was read as missing although it may have meant something."""
        given = self.intake.options.missing
        lost, warnings = set(unread).difference(given), []
        if lost & spellings.INFINITIES:
            warnings.append("has infinite values, which are read as missing.")
        if words := sorted(lost & (spellings.PLACEHOLDERS | spellings.SHEET_ERRORS)):
            warnings.append(f"has {', '.join(map(quoted, words))}, read as missing.")
        if isinstance(verdict.spelling, Text) and "NA" in lost:
            warnings.append("has 'NA', read as missing. If it is a value, set missing= (empty).")
        elif "NA" in seen and "NA" not in unread and not given:
            warnings.append("has 'NA', read as a value. If it is not one, set missing=NA.")
        return warnings

    def _locate(self, index: int, text: str) -> str:
        row = 0
        for block in self.grid.blocks():
            if (found := pc.index(tidy(block[index].cast("string")), text).as_py()) >= 0:
                row += found
                break
            row += len(block)
        return f"{self.grid.place(row)}, column '{self.names[index]}': {quoted(text)}"
