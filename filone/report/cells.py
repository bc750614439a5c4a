"""Values and tables as short text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from filone.plots.finished import Finished
from filone.plots.wording import number, percent

LONGEST = 600  # characters
MOST_PARTS = 20  # of a list or an object
#: Tables that plots show better than ten rows could.
PLOTTED = {"nodes", "tree", "merges", "history", "confusion", "profiles", "folds"}
#: Columns that are for programs, or that say again what others do.
MINOR = {"conditions", "node", "antecedent_count", "consequent_count", "correlation", "intervals"}
#: Numbers that name something, and so are never rounded.
LABELS = {"class", "row", "transaction", "id"}
#: A word in the name of a measure that is shown as a percentage.
SHARES = {"support", "confidence", "coverage", "importance", "precision", "recall", "error"}
SHARES |= {"accuracy", "probability", "completeness"}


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
        case int() | float() if name in LABELS:
            return str(value)
        case int():
            return f"{value:,}"
        case float():
            is_share = not SHARES.isdisjoint(name.split("_"))
            return percent(value) if is_share and 0 <= value <= 1 else number(value)
        case dict():
            return cell([f"{key}: {cell(part)}" for key, part in value.items()])
        case list():
            more = [f"and {len(value) - MOST_PARTS:,} more"] * (len(value) > MOST_PARTS)
            joint = "; " if value and isinstance(value[0], dict) else ", "
            return _cut(joint.join([*(cell(part, name) for part in value[:MOST_PARTS]), *more]))
    return _cut(str(value))


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST else f"{text[: LONGEST - 100]} … {text[-97:]}"


def excerpts(job: Finished) -> Iterator[Excerpt]:
    """Each table's preview, with the model's own first."""
    roles = {job.spec["input"]["id"]: "id"}
    for name in sorted(
        job.listing.keys() - PLOTTED, key=["programs", "rules", "clusters", *job.listing].index
    ):
        rows = job.preview(name)
        filled = {c: [r[c] for r in rows if r[c] is not None] for c in job.listing[name]["columns"]}
        columns = [
            Column(column, type(values[0]) in (int, float))
            for column, values in filled.items()
            if values and column not in MINOR
        ]
        if rows:
            shown = [
                [cell(row[column], roles.get(column, column)) for column, _ in columns]
                for row in rows
            ]
            yield Excerpt(name, job.count(name), columns, shown)
