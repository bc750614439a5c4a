"""Find the data among what surrounds them: a title above, a header, totals below."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

from filone.data.dataset import PADDING, Kind
from filone.data.readers.intake import Baskets, Intake, no_rows, quoted
from filone.data.readers.shape import ENOUGH_ROWS, Row, Shape, filled, sort_of
from filone.data.readers.spellings import NO_VALUE
from filone.errors import InvalidError

SAMPLE_ROWS = 300
SAMPLE_CELLS = 20_000
LONGEST_TITLE = 20

_COMMENT = re.compile(r"[#%]+(\s|$)|//")
_FIRST_ITEM = re.compile(r"(?i)(item|product|article)[ _]?[01]")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|totale|totaal):?")


class Record(NamedTuple):
    cells: Row
    start: int  # lines above it
    end: int  # lines down to its last


class Layout(NamedTuple):
    kind: Kind
    names: list[str]  # blank where there is no header
    skip: int  # lines above the first row of data
    rows: list[Row]  # the first few
    labels: int
    padding: str

    def baskets(self, blocks: Iterator[pa.ListArray]) -> Baskets:
        return Baskets(blocks, True, self.labels, self.padding, wrapping_of(self.rows))


def find_layout(records: Iterable[Record], intake: Intake, spaced: bool = False) -> Layout:
    """`records` start below whatever the user asked to skip."""
    sample = _sample(records)
    options = intake.options
    title = 0 if options.skip_rows is not None else _title_rows(sample, intake.kind, spaced)
    if title:
        intake.warnings.append(
            f"The {sample[title].start} line(s) above the data, from"
            f" {quoted(filled(sample[0].cells)[0])}, are left out. Set skip_rows=0 to keep them."
        )
    sample = sample[title:]
    rows = [record.cells for record in sample]
    padding = _padding_word(rows)
    blanked = [["" if cell == padding else cell for cell in row] for row in rows]
    labels = 0 if intake.kind == "table" or options.header is False else _label_columns(blanked)
    shape = Shape([row[labels:] for row in blanked if any(row[labels:])], spaced)
    if labels:
        intake.warnings.append(
            f"Only items are read, not {quoted(rows[0][0])}. Set format=csv for a table."
        )
    kind = intake.kind or _kind(shape, options.header)
    header = options.header
    if header is None:
        header = shape.has_header if kind == "table" else shape.has_item_header
        if header and kind == "baskets":
            intake.warnings.append(
                "The first row is taken for column names. Set header=false if it is a basket."
            )
    intake.note(kind=kind, header=header, skip_rows=sample[0].start)
    names, rows = rows[0] if header else [], rows[header:]
    if not rows:
        raise no_rows()
    skip = sample[0].end if header else sample[0].start
    return Layout(kind, _names(names, rows), skip, rows, labels, padding)


def footer_rows(last: Row, layout: Layout, intake: Intake) -> int:
    """How many rows to leave out at the end, of which `last` is the last."""
    count = intake.options.skip_footer
    if count is None:
        label, *others = filled([cell.strip(PADDING) for cell in last]) or [""]
        count = int(
            bool(_TOTAL.fullmatch(label))
            and all(sort_of(cell) != "word" for cell in others)
            and len(layout.rows) > 1
            and not any(label in row for row in layout.rows[:-1])
        )
        if count:
            intake.warnings.append(
                f"The last row, {quoted(label)}, is left out. Set skip_footer=0 to keep it."
            )
    intake.note(skip_footer=count)
    return count


def _sample(records: Iterable[Record]) -> list[Record]:
    sample, cells = [], 0
    for record in records:
        row = [cell.strip(PADDING) for cell in record.cells]
        if any(row):
            sample.append(record._replace(cells=row))
            cells += len(row)
        if len(sample) == SAMPLE_ROWS or (cells > SAMPLE_CELLS and len(sample) > ENOUGH_ROWS):
            break
    if not sample:
        raise no_rows()
    return sample


def wrapping_of(rows: list[Row]) -> str:
    """The brackets and quotes of lists that were printed by a program: `['milk', 'bread']`."""
    ends = {cells[0][:1] + cells[-1][-1:] for cells in map(filled, rows) if cells}
    return min(ends) + "'\" " if ends in ({"[]"}, {"{}"}) else ""


def _padding_word(rows: list[Row]) -> str:
    """A missing value such as NaN that only ever fills up the ends of equally long rows."""
    words = {row[-1] for row in rows} & NO_VALUE - {""}
    if len(words) != 1 or len(set(map(len, rows))) > 1:
        return ""
    word = min(words)
    counts = [row.count(word) for row in rows]
    at_ends = all(word not in row[: len(row) - n] for row, n in zip(rows, counts, strict=True))
    fewest = 2 if word == "NA" else 1  # which is also a code
    return word if at_ends and min(counts) == 0 and fewest <= max(counts) < len(rows[0]) else ""


def _label_columns(rows: list[Row]) -> int:
    """How many columns come before the items, under a header such as `TID,Item 1,Item 2`."""
    labels = next((n for n, name in enumerate(rows[0]) if _FIRST_ITEM.fullmatch(name)), 0)
    items = [row[labels:] for row in rows if any(row[labels:])]
    return labels if labels and len(items) > 1 and Shape(items).is_listing_items else 0


def _kind(shape: Shape, header: bool | None) -> Kind:
    if len(shape.rows) == 1 and header is None:
        raise InvalidError(
            "The file has a single line. With curl, send it with --data-binary, since -d strips"
            " line breaks. If it is one basket, set format=baskets; if one row, header=false."
        )
    if header and not shape.has_item_header:
        return "table"
    if kind := shape.kind():
        return kind
    raise InvalidError(
        "This could be a table or baskets: its rows are equally long, and none holds a value"
        " twice. Set format=csv for a table, or format=baskets for one basket a line."
    )


def _title_rows(sample: list[Record], kind: Kind | None, spaced: bool) -> int:
    """How many of the rows are not the data's. When in doubt, none."""
    rows = [record.cells for record in sample]
    comments = next((i for i, row in enumerate(rows) if not _is_comment(row, rows[-1], spaced)), 0)
    if _is_title_of_baskets(sample):
        comments = max(comments, 1)
    if kind == "baskets":
        return comments
    widest = max(len(filled(row)) for row in rows[comments:])
    for top in range(comments + 1, min(LONGEST_TITLE, len(rows) - 1)):
        above, width = rows[comments:top], len(filled(rows[top]))
        apart = sample[top].start > sample[top - 1].end
        fuller = width > max(len(filled(row)) for row in above) and (spaced or width >= widest - 1)
        if (apart or fuller) and _starts_a_table(Shape(rows[top:], spaced), above, apart, fuller):
            return top
    return comments


def _is_title_of_baskets(sample: list[Record]) -> bool:
    """One phrase, found nowhere else, above the only blank line."""
    gaps = [i for i, (above, below) in enumerate(pairwise(sample)) if below.start > above.end]
    title, *others = filled(sample[0].cells)
    is_alone = not others and not any(title in record.cells for record in sample[1:])
    return gaps == [0] and is_alone and " " in title and len(sample) > ENOUGH_ROWS


def _is_comment(row: Row, data: Row, spaced: bool) -> bool:
    """A header may start with # too, but it is as long as the rows."""
    could_be_header = not spaced and len(row) == len(data) > 1
    return bool(_COMMENT.match(row[0])) and not could_be_header


def _starts_a_table(below: Shape, above: list[Row], apart: bool, fuller: bool) -> bool:
    if not below.has_header or below.kind() != "table":
        return False
    if below.has_names_over_values:
        return fuller or not Shape(above).has_names_over_values
    values = {cell for row in below.rows for cell in row}
    like_data = any(cell in values for row in above for cell in filled(row))
    return fuller and not like_data and (apart or len(below.rows) >= ENOUGH_ROWS)


def _names(header: Row, rows: list[Row]) -> list[str]:
    """One a column. Delimiters that end only the header, or only the rows, are let pass."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    surplus = header[width:] + [cell for row in rows for cell in row[len(header) : width]]
    if header and (any(surplus) or any(len(row) == len(header) for row in rows)):
        return header
    return (header + [""] * width)[:width]
