"""Tell from its first rows whether a file is a table or baskets, and whether it has a header."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, zip_longest
from typing import Literal

from filone.data.dataset import Kind
from filone.data.readers.dates import date_formats
from filone.data.readers.inference import numeral
from filone.data.readers.spellings import CODE, NO_VALUE, TRUTHS

Row = list[str]
Sort = Literal["blank", "count", "measure", "word"]

ENOUGH_ROWS = 10  # for a pattern to be more than chance
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")
_DECIMALS = re.compile(r"(?:-?[0-9]++\.[0-9]++\0)++")  # the commonest measures, told soonest
_ITEMS = re.compile(r"(?i)(item|product|article|basket|transaction)s?")
_ITEM = re.compile(r"(?i)item|product|article")


@lru_cache(maxsize=4096)
def sort_of(cell: str) -> Sort:
    """A count could be an item's number; a measure (1.5, a date, true) could hardly be."""
    if cell in NO_VALUE:
        return "blank"
    if cell.isdigit():
        return "word" if re.fullmatch(CODE, cell) else "count"
    if _DECIMALS.fullmatch(cell + "\0"):
        return "measure"
    found = numeral(cell)
    is_measure = (found and not found.unit.isalpha()) or date_formats(cell)
    return "measure" if is_measure or cell.lower() in TRUTHS else "word"


def _sort_of_most(cells: tuple[str, ...]) -> Sort:
    """A column that few rows reach counts as blank."""
    if _DECIMALS.fullmatch("\0".join(cells) + "\0"):
        return "measure"
    counts = Counter(map(sort_of, cells))
    values = counts["count"] + counts["measure"]
    if counts["blank"] > 2 * (values + counts["word"]):
        return "blank"
    if values <= counts["word"]:
        return "word"
    return "measure" if counts["measure"] else "count"


def filled(row: Row) -> Row:
    return [cell for cell in row if cell]


@dataclass
class Shape:
    rows: list[Row]  # none of them blank
    spaced: bool = False

    def kind(self) -> Kind | None:
        """None if the rows make as much sense one way as the other."""
        if self.has_item_header:
            return "baskets"
        if any("\n" in cell for row in self.rows for cell in row):
            return "table"
        if self._share_regular <= 0.5:
            return "table" if self.has_names_over_values and not self._wandering else "baskets"
        if self.is_plainly_a_table or self._repeating > 0.5:
            return "table"
        counts = "count" in self._column_sorts and "word" not in map(sort_of, self.rows[0])
        return self._kind_of_counts() if counts else self._kind_of_words()

    @property
    def is_plainly_a_table(self) -> bool:
        sorts = set(self._column_sorts)
        return self.has_names_over_values or "measure" in sorts or {"count", "word"} <= sorts

    @cached_property
    def has_header(self) -> bool:
        first = self.rows[0]
        if self.has_names_over_values or self._has_numbers_for_names:
            return True
        if any(sort_of(cell) in ("count", "measure") for cell in first):
            return False
        recurring = sum(
            cell in cells for cell, cells in zip(first, self._columns, strict=False) if cell
        )
        return recurring <= len(first) // 10

    @cached_property
    def has_item_header(self) -> bool:
        """Such as Items, or Item 1, Item 2, Item 3, over rows that name each item once."""
        first = filled(self.rows[0])
        if len(first) == 1 and _ITEMS.fullmatch(first[0]):
            return self._first_is_unique and max(map(len, self.rows)) > 1
        stem = self._numbered_stem
        if stem is None or not self._first_is_unique or self._repeating > 0.5 or self._has_gaps:
            return False
        if "measure" in self._column_sorts or (not stem and "word" not in self._column_sorts):
            return False
        return bool(_ITEM.match(stem)) or (self._share_short >= 0.3 and self._wandering > 0.2)

    @property
    def is_listing_items(self) -> bool:
        """Unlike the answers to a questionnaire's Item 1, Item 2, no row holds a value twice."""
        return self.has_item_header and self._repeating < 0.1

    @cached_property
    def has_names_over_values(self) -> bool:
        return (
            any(
                sort in ("count", "measure") and sort_of(name) == "word" and not name.isdigit()
                for name, sort in zip(self.rows[0], self._column_sorts, strict=False)
            )
            and self._recurring < 0.5
        )

    def _kind_of_counts(self) -> Kind | None:
        if self._has_gaps or self._has_numbers_for_names:
            return "table"
        ascending = all(
            a.isdigit() and b.isdigit() and (len(a), a) < (len(b), b)
            for row in self.rows
            for a, b in pairwise(filled(row))
        )
        if ascending and (self.spaced or self._is_padded):
            return "baskets"
        if self._share_short > 0.05 and not self._repeating:
            ragged = self._share_regular < 0.8
            if self._wandering or (ragged and (self.spaced or (ascending and self._recurring))):
                return "baskets"
        elif self._share_short > 0.3 and self._wandering:
            return "baskets"
        cells = [cell for row in self.rows for cell in row]
        like_items = not self._repeating and len(set(cells)) <= len(cells) / 2
        long_run = ascending and len(self.rows[0]) >= 5 and len(self.rows) >= ENOUGH_ROWS
        return None if like_items and (self.spaced or long_run) else "table"

    def _kind_of_words(self) -> Kind | None:
        few = len(self.rows) < ENOUGH_ROWS
        if few and len(self._columns) == 1 and len({*self._columns[0]}) == len(self.rows) - 1:
            return "baskets"  # of one item each: nothing sets the first apart as a name
        if self._is_padded and (self._wandering > 0.1 or not self._first_is_widest):
            return "baskets"
        if self._first_is_unique or (not few and self._recurring < 0.5 and self.has_header):
            if self._wandering < 0.5 or self._repeating or self._has_gaps:
                return "table"
            if self._share_short >= 0.3:
                return "baskets"
            return None if few else "table"
        if self._has_gaps and not self._wandering:
            return "table"
        if few or self._share_short > 0.05:
            return "baskets"
        if self._repeating > 0.1:
            return "table"
        return "baskets" if self._wandering > 0.3 or len(self.rows[0]) == 1 else None

    @cached_property
    def _columns(self) -> list[tuple[str, ...]]:
        return list(zip_longest(*self.rows[1:], fillvalue=""))

    @cached_property
    def _column_sorts(self) -> list[Sort]:
        return list(map(_sort_of_most, self._columns))

    @cached_property
    def _places(self) -> dict[str, set[int]]:
        places = defaultdict(set)
        for index, cells in enumerate(self._columns):
            for cell in filter(None, cells):
                places[cell].add(index)
        return places

    @cached_property
    def _recurring(self) -> float:
        """The share of the first row that comes again: items do, and column names do not."""
        first, below = filled(self.rows[0]), set().union(*self.rows[1:])
        return sum(cell in below for cell in first) / len(first)

    @property
    def _first_is_unique(self) -> bool:
        return not self._recurring

    @cached_property
    def _wandering(self) -> float:
        """The share of values seen in several columns: items move about, and attributes do not."""
        places = [set(found) for found in self._places.values()]
        if self._recurring:
            for index, cell in enumerate(self.rows[0]):
                if cell in self._places and index not in self._places[cell]:
                    places.append({index, -1})
        return sum(len(found) > 1 for found in places) / max(len(places), 1)

    @cached_property
    def _repeating(self) -> float:
        """The share of rows that hold a value twice, as baskets seldom do."""
        rows = map(filled, self.rows)
        return sum(len(set(row)) < len(row) for row in rows) / len(self.rows)

    @cached_property
    def _has_gaps(self) -> bool:
        """Padding comes after a row's items, but a missing value can come anywhere."""
        gaps = sum(not all(row[: len(filled(row))]) for row in self.rows)
        return gaps > len(self.rows) / 20

    @property
    def _is_padded(self) -> bool:
        return self._share_short >= 0.5 and not self._has_gaps

    @property
    def _first_is_widest(self) -> bool:
        return len(filled(self.rows[0])) == max(len(filled(row)) for row in self.rows)

    @cached_property
    def _share_regular(self) -> float:
        return max(Counter(map(len, self.rows)).values()) / len(self.rows)

    @cached_property
    def _share_short(self) -> float:
        """The share of rows with another number of values than is usual."""
        return 1 - max(Counter(len(filled(row)) for row in self.rows).values()) / len(self.rows)

    @cached_property
    def _numbered_stem(self) -> str | None:
        matches = [_NUMBERED.fullmatch(cell) for cell in filled(self.rows[0])]
        parts = [(match[1], int(match[2])) for match in matches if match]
        if len(parts) < max(2, len(matches)):
            return None
        counting = all(b == (stem, number + 1) for (stem, number), b in pairwise(parts))
        return parts[0][0] if counting else None

    @cached_property
    def _has_numbers_for_names(self) -> bool:
        """Years in a row, or the 0, 1, 2 that pandas writes."""
        first = filled(self.rows[0])
        numbers = [
            int(cell)
            for cell in first
            if sort_of(cell) == "count" and len(cell) < 5 and cell.isascii()
        ]
        if len(numbers) < 2 or any(b != a + 1 for a, b in pairwise(numbers)):
            return False
        if numbers[0] == 0 and len(numbers) == len(first):
            return not {"measure", "word"}.isdisjoint(self._column_sorts)
        years = all(1900 <= number <= 2100 for number in numbers)
        return years and self._first_is_unique and "measure" not in map(sort_of, first)
