"""Prints a job's result, and writes its parts to files."""

import tempfile
from argparse import Namespace
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, cast

from filone.cli import screen
from filone.cli.pairs import grouped
from filone.client import Client, Job, Page
from filone.client.files import replacing
from filone.client.operations import TABLE_FORMATS
from filone.client.replies import Result, Row
from filone.client.requests import View
from filone.errors import ConflictError, InvalidError, NotFoundError, suggestion

PRINTED_ROWS = 10
PAGE_ROWS = 10_000
MOST_SPREAD_FIELDS = 8  # an object with more stays in one cell

#: The main table is the first of these that a job has. A file of clusters is wanted by row.
_MAIN = ("ranking", "rules", "programs", "clusters", "itemsets")
_MAIN_FOR_FILES = ("assignments", *_MAIN)
_TELLING_ORDERS = {"lift": "-lift,-confidence,-count", "count": "-count", "size": "-size"}
#: Printed only when asked for: they restate other columns, or matter to programs alone.
_DETAILS = {"leverage", "conviction", "correlation", "antecedent_count", "consequent_count"}
_DETAILS |= {"conditions", "node", "intervals", "probabilities", "rule_id"}


class DeliveryError(InvalidError):
    """The job succeeded, but some of what was asked of its result could not be given."""

    def __init__(self, message: str, job: Job) -> None:
        super().__init__(message)
        self.job = job


def deliver(client: Client, job: Job, arguments: Namespace) -> None:
    """Files come first, since whoever reads the output may stop early."""
    screen.warn(job.warnings)
    view, refusals = _view(arguments), []
    for path in arguments.out:
        try:
            what = WRITERS[path.suffix.lower()](client, job, path, arguments.table, view)
            screen.remark(f"Wrote {what} to {path}.")
        except (ConflictError, NotFoundError, InvalidError) as error:
            refusals.append(f"{path}: {error}")  # the rest of a long job's result is still wanted
    if not (refusals and arguments.json):
        try:
            _print(client, job, arguments.table, view, arguments.json)
        except (NotFoundError, InvalidError) as error:
            refusals.append(str(error))
            if not arguments.json:
                _print(client, job, None, View(), as_json=False)
    if refusals:
        raise DeliveryError(" ".join(refusals), job)


def rescue(client: Client, job: Job) -> Path:
    """Saves the job and all its tables in a new folder, before a temporary service drops them."""
    assert job.result
    folder = Path(tempfile.mkdtemp(prefix="filone-result-"))
    (folder / "job.json").write_text(job.model_dump_json(indent=2), "utf-8")
    for name in job.result.tables:
        client.save_table(job, name, folder / f"{name}.parquet")
    return folder


def _print(client: Client, job: Job, asked: str | None, view: View, as_json: bool) -> None:
    assert job.result
    name = _choose(job.result.tables, asked, _MAIN)
    page = _page(client, job, job.result, name, view)
    if as_json:
        table = {"name": name, "rows": page.rows, "total": page.total}
        return screen.show_json(job.model_dump(mode="json") | {"table": table})
    screen.show_line(_summary(job.summary))
    screen.show_line("")
    _show_rows(page.rows, view)
    others = ", ".join(other for other in job.result.tables if other != name)
    more = f" Other tables: {others}." if others else ""
    return screen.remark(f"{len(page.rows):,} of {page.total:,} rows of {name}.{more}")


def _view(arguments: Namespace) -> View:
    given = {"where": grouped(arguments.where) or None}
    given |= {name: getattr(arguments, name) for name in ("sort", "columns", "limit")}
    return cast(View, {name: value for name, value in given.items() if value is not None})


def _choose(names: Collection[str], asked: str | None, favourites: tuple[str, ...]) -> str:
    if asked is not None and asked not in names:
        raise NotFoundError(f"--table: there is no '{asked}'. {suggestion(asked, names)}")
    return asked or next(name for name in (*favourites, *names) if name in names)


def _page(client: Client, job: Job, result: Result, name: str, view: View) -> Page:
    table = result.tables[name]
    if not view:
        return Page(rows=table.preview, total=table.rows)
    usual = View(limit=PRINTED_ROWS)
    if orders := [order for column, order in _TELLING_ORDERS.items() if column in table.columns]:
        usual["sort"] = orders[0]
    view = usual | view
    return client.page(job, name, **view | View(limit=min(view["limit"], PAGE_ROWS)))


def _summary(summary: dict[str, Any]) -> str:
    """Its figures. Lists and long texts are left to `--json`."""
    return "  ".join(
        f"{name}={screen.worded(value)}"
        for name, value in summary.items()
        if isinstance(value, int | float) or (isinstance(value, str) and " " not in value)
    )


def _show_rows(rows: list[Row], view: View) -> None:
    asked = str(view)
    rows = [
        _spread({name: cell for name, cell in row.items() if name not in _DETAILS or name in asked})
        for row in rows
    ]
    if rows:
        screen.show_table(rows, [name for name in rows[0] if all(name in row for row in rows)])


def _spread(row: Row) -> Row:
    """A centre reads best as columns, and recommendations as their items."""
    cells: Row = {}
    for name, cell in row.items():
        if isinstance(cell, dict) and len(cell) <= MOST_SPREAD_FIELDS and name != "params":
            prefix = f"{name}." if cell.keys() & row.keys() else ""
            cells |= {prefix + field: value for field, value in cell.items()}
        elif isinstance(cell, list):
            cells[name] = [
                each.get("item", each) if isinstance(each, dict) else each for each in cell
            ]
        else:
            cells[name] = cell
    return cells


def _table_for(names: Collection[str], path: Path, asked: str | None) -> str:
    return path.stem if path.stem in names else _choose(names, asked, _MAIN_FOR_FILES)


def _write_table(client: Client, job: Job, path: Path, asked: str | None, view: View) -> str:
    assert job.result
    client.save_table(job, name := _table_for(job.result.tables, path, asked), path, **view)
    return f"the table {name}"


def _write_json(client: Client, job: Job, path: Path, asked: str | None, view: View) -> str:
    """An array, which the service streams only as lines."""
    assert job.result
    name = _table_for(job.result.tables, path, asked)
    with tempfile.TemporaryDirectory() as folder, replacing(path) as file:
        client.save_table(job, name, lines := Path(folder, "rows.ndjson"), **view)
        with lines.open("rb") as rows:
            file.write(b"[")
            file.writelines((b"," if number else b"") + row for number, row in enumerate(rows))
            file.write(b"]\n")
    return f"the table {name}"


def _write_plot(client: Client, job: Job, path: Path, *_: Any) -> str:
    assert job.result
    if not (plots := list(job.result.plots)):
        raise NotFoundError("The job has no plots.")
    name, format = path.stem if path.stem in plots else plots[0], path.suffix[1:].lower()
    _write(path, client.plot(job, name, "png" if format == "png" else "svg"))
    return f"the plot {name} (of {', '.join(plots)})"


def _write_report(client: Client, job: Job, path: Path, *_: Any) -> str:
    _write(path, client.report(job).encode())
    return "the report"


def _write_pmml(client: Client, job: Job, path: Path, *_: Any) -> str:
    _write(path, client.pmml(job))
    return "the model"


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


WRITERS: dict[str, Callable[[Client, Job, Path, str | None, View], str]] = {
    **dict.fromkeys(TABLE_FORMATS, _write_table),
    ".json": _write_json,
    ".svg": _write_plot,
    ".png": _write_plot,
    ".html": _write_report,
    ".pmml": _write_pmml,
}
