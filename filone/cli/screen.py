"""What a person sees. Results go to standard output, and remarks on them to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from filone.client import Progress as JobProgress
from filone.client.events import OnProgress

UNWRAPPED = 10_000  # the width of a file or a pipe
SIGNIFICANT_DIGITS = 4
GUTTER, LEAST_PROSE, LONGEST_SHORT = 2, 20, 30  # letters

# Control characters, and those that reorder a line.
_ACTIVE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


_remarks = Console(stderr=True, soft_wrap=True)


def inert(text: str) -> str:
    """Users' text, with nothing left that a terminal would obey."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def remark(text: str, style: str = "dim") -> None:
    _remarks.print(Text(inert(text), style))


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        remark(f"Warning: {warning}", "yellow")


def show_line(text: str, style: str = "") -> None:
    _show(Text(inert(text), style))


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2), flush=True)


def show_table(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
    """Where the terminal is too narrow for whole words and numbers, a paragraph for each row."""
    texts = [list(map(inert, [name, *_column([row[name] for row in rows])])) for name in columns]
    names, *lines = zip(*texts, strict=True)
    widths = list(map(_least_width, texts))
    if lines and sum(widths) + GUTTER * (len(widths) - 1) > _console().width:
        return _show(Text("\n\n").join(_paragraph(names, cells) for cells in lines))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for name, column, width in zip(columns, texts, widths, strict=True):
        is_numeric = all(type(row[name]) in (int, float, type(None)) for row in rows)
        justify: Any = "right" if is_numeric else "left"
        is_short = width == max(map(cell_len, column))
        table.add_column(Text(column[0]), justify=justify, overflow="fold", no_wrap=is_short)
    for cells in lines:
        table.add_row(*map(Text, cells))
    return _show(table)


def _least_width(texts: list[str]) -> int:
    longest_word = max((cell_len(word) for text in texts for word in text.split()), default=0)
    return max(longest_word, min(max(map(cell_len, texts)), LEAST_PROSE))


def _paragraph(names: Sequence[str], cells: Sequence[str]) -> Text:
    """The short cells in one line, and under it a line for each long one."""
    pairs = [
        (Text.assemble((f"{n}=", "dim"), c), len(c)) for n, c in zip(names, cells, strict=True)
    ]
    short = Text("  ").join(pair for pair, size in pairs if 0 < size <= LONGEST_SHORT)
    long = [pair for pair, size in pairs if size > LONGEST_SHORT]
    return Text("\n").join(filter(None, [short, *long]))


def worded(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return _column([value])[0]
        case list():
            is_flat = not any(isinstance(each, dict | list) for each in value)
            return (", " if is_flat else "; ").join(map(worded, value))
        case dict():
            return ", ".join(f"{name}: {worded(each)}" for name, each in value.items())
    return str(value)


def _column(cells: list[Any]) -> list[str]:
    """Numbers get the same decimals, enough for the smallest, so that their points line up."""
    sizes = [abs(cell) for cell in cells if isinstance(cell, float) and cell]
    if sizes and not 1e-4 <= min(sizes) <= max(sizes) < 1e12:
        style = f".{SIGNIFICANT_DIGITS}g"
    elif all(size.is_integer() for size in sizes):
        style = ".0f"
    else:
        exponent = int(f"{min(sizes):e}".partition("e")[2])
        style = f".{max(SIGNIFICANT_DIGITS - 1 - exponent - (exponent < 0), 1)}f"
    return [format(cell, style) if isinstance(cell, float) else worded(cell) for cell in cells]


def _console() -> Console:
    return Console(width=None if sys.stdout.isatty() else UNWRAPPED)


def _show(content: Text | Table) -> None:
    console = _console()
    with console.capture() as drawn:
        console.print(content)
    print("\n".join(line.rstrip() for line in drawn.get().splitlines()), flush=True)


@contextmanager
def progress_bar(doing: str) -> Iterator[OnProgress | None]:
    """On a terminal only. It pulses until the first report."""
    if not _remarks.is_terminal:
        yield None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    parts = (BarColumn(30), TaskProgressColumn(), TimeElapsedColumn())
    message = TextColumn("{task.description}", markup=False)
    with Progress(*parts, message, console=_remarks, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(inert(doing), total=None)

        def report(now: JobProgress) -> None:
            bar.update(task, total=1, completed=now.fraction, description=inert(now.message))

        yield report
