"""Values and tables as short text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from filone.plots.finished import Finished
from filone.plots.wording import number, percent

LONGEST = 300  # characters
MOST_PARTS = 12  # of a list or an object
#: Tables that their plots show better than ten rows could.
PLOTTED = {"nodes", "tree", "merges", "history", "confusion", "profiles"}
#: Columns that are for programs, or that say again what others do.
MINOR = {"conditions", "node", "antecedent_count", "consequent_count", "correlation", "intervals"}
SHARES = {"support", "confidence", "coverage", "importance", "precision", "recall", "error"}


class Column(NamedTuple):
    name: str
    is_number: bool


class Excerpt(NamedTuple):
    name: str
    total: int
    columns: list[Column]
    rows: list[list[str]]


def cell(value: Any, name: str = "") -> str:
    match value:
        case None:
            return "–"
        case bool():
            return str(value).lower()
        case int():
            return f"{value:,}" if name in ("count", "rows", "size", "support") else str(value)
        case float():
            is_share = name in SHARES or name.endswith(("accuracy", "_error", "_low", "_high"))
            return percent(value) if is_share and 0 <= value <= 1 else number(value)
        case dict():
            return cell([f"{key}: {cell(part)}" for key, part in value.items()])
        case list():
            more = [f"and {len(value) - MOST_PARTS:,} more"] * (len(value) > MOST_PARTS)
            joint = "; " if value and isinstance(value[0], dict) else ", "
            return _cut(joint.join([*map(cell, value[:MOST_PARTS]), *more]))
    return _cut(str(value))


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[: LONGEST - 100]} … {text[-97:]}"


def excerpts(job: Finished) -> Iterator[Excerpt]:
    """Each table's preview, with rules first."""
    for name in sorted(job.listing.keys() - PLOTTED, key=["rules", "clusters", *job.listing].index):
        rows = job.preview(name)
        filled = {c: [r[c] for r in rows if r[c] is not None] for c in job.listing[name]["columns"]}
        columns = [
            Column(column, type(values[0]) in (int, float))
            for column, values in filled.items()
            if values and column not in MINOR
        ]
        if rows:
            shown = [[cell(row[column], column) for column, _ in columns] for row in rows]
            yield Excerpt(name, job.count(name), columns, shown)
