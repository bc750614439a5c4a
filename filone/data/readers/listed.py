"""Tables that hold a whole basket in one cell, such as `17,"milk, bread"`."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from filone.data.readers.intake import Baskets, Grid, Intake
from filone.data.readers.layout import SAMPLE_ROWS, wrapping_of
from filone.errors import InvalidError, suggestion

_LIST_NAME = re.compile(r"(?i)(list of )?(items?|products?|articles?|basket|transaction)([ _]\w+)?")
_SEPARATOR = re.compile(r"[,;|]")


def baskets_in_cells(grid: Grid, intake: Intake) -> Baskets | None:
    """Those of the column that `field` names, or of an evident list beside at most a label."""
    field = intake.options.field
    if field is not None and field not in grid.names:
        raise InvalidError(f"field={field} names no column. {suggestion(field, grid.names)}")
    names = [field] if field else list(filter(_LIST_NAME.fullmatch, grid.names))
    if not names or (intake.kind == "table" and not field):
        return None
    for name in names:
        place = grid.names.index(name)
        top = chain.from_iterable(block[place][:SAMPLE_ROWS].to_pylist() for block in grid.blocks())
        cells = [cell for cell in islice(top, SAMPLE_ROWS) if cell is not None]
        marks = Counter(mark for cell in cells for mark in set(_SEPARATOR.findall(cell)))
        separator, lists = max(marks.items(), key=lambda pair: pair[1], default=(" ", 0))
        if not field and (lists <= len(cells) / 2 or not _items_recur(cells, separator)):
            continue
        if field or len(grid.names) <= 2:
            if not field:
                intake.warnings.append(
                    f"The lists in '{name}' are read as baskets. Set kind=table for a table."
                )
            intake.note(field=name)
            wrapping = wrapping_of([[cell.strip()] for cell in cells])
            return Baskets(_split(grid, place, separator), has_filler=False, wrapping=wrapping)
        intake.warnings.append(f"'{name}' holds lists. To read them as baskets, set field={name}.")
    return None


def _items_recur(cells: list[str], separator: str) -> bool:
    """Unlike those of a name such as `Milk, whole`, a list's first item also comes later in one."""
    lists = [[item.strip(" '\"[]{}") for item in cell.split(separator)] for cell in cells]
    return not {items[0] for items in lists}.isdisjoint(i for items in lists for i in items[1:])


def _split(grid: Grid, place: int, separator: str) -> Iterator[pa.ListArray]:
    for block in grid.blocks():
        yield pc.split_pattern(block[place].cast(pa.string()), separator)
