"""How well classifiers do, and by which columns."""

import json

import numpy as np
import pyarrow.compute as pc

from filone.arrays import Ints
from filone.data.items import as_text
from filone.plots.chart import WIDTH, Axis, Box, Chart, Dots, Frame, Line, Mark, Panel, Text
from filone.plots.colours import BLUE, BLUES, GREY, INK, MUTED, WHITE, shade
from filone.plots.finished import Finished
from filone.plots.pieces import (
    MOST_BARS,
    UNDER_AXIS,
    Bar,
    bar_chart,
    colour_bar,
    label_room,
    rows_axis,
)
from filone.plots.wording import counted, number, part_note, percent

MOST_CLASSES = 26
MOST_NUMBERED = 250  # cells


def confusion(job: Finished) -> Chart:
    names, counts = _matrix(job)
    room = label_room(names, 2.1)
    cell = min(min(WIDTH - room - 1.4, 6.2) / len(names), 1.4)
    side, size = cell * len(names), float(np.clip(28 * cell, 7, 11))
    left, is_slanted = (WIDTH + room - side - 0.7) / 2, room - 0.2 > cell
    shades = np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1))  # so rare errors show
    unnumbered = np.sort(counts, None)[::-1][MOST_NUMBERED:].max(initial=0)
    marks: list[Mark] = [
        Text(left - room - 0.2, side / 2, "Actual", align="center", is_bold=True, angle=90)
    ]
    for place, name in enumerate(names):
        middle, small = (place + 0.5) * cell, min(size + 0.5, 9)
        marks.append(Text(left - 0.08, middle, name, room, "right", small))
        marks.append(
            Text(left + middle, side + 0.1, name, room, "right", small, angle=45)
            if is_slanted
            else Text(left + middle, side + 0.14, name, cell, "center", small)
        )
    for (row, column), share in np.ndenumerate(shades):
        x, y = left + column * cell, row * cell
        marks.append(Box(x, y, cell, cell, shade(BLUES, share), WHITE))
        if counts[row, column] > unnumbered:
            text, colour = _brief(int(counts[row, column]), cell), WHITE if share > 0.6 else INK
            fit = min(size, 105 * cell / len(text))
            marks.append(Text(x + cell / 2, y + cell / 2, text, 1, "center", fit, colour))
    foot = side + (0.72 * room + 0.2 if is_slanted else 0.4)
    marks.append(Text(left + side / 2, foot, "Predicted", align="center", is_bold=True))
    bar = Frame(left + side + 0.3, 0.3, 0.14, min(side - 0.35, 2.2))
    total = job.count("classes")
    return Chart(
        f"Confusion matrix of {counted(int(counts.sum()), 'test row')}",
        part_note(
            min(total, MOST_CLASSES),
            total,
            "classes are shown singly; the corner cell pools hits and misses",
        )
        + f"{percent(job.summary['accuracy'])} are classed correctly. "
        + "Shading is the share of the actual class"
        + (f"; cells of up to {unnumbered:,} have no number." if unnumbered else "."),
        foot + 0.05,
        marks + colour_bar(bar, "Share", BLUES, ["0%", "25%", "100%"]),
    )


def _matrix(job: Finished) -> tuple[list[str], Ints]:
    """The commonest classes, in their own order, and after them all the others as one."""
    classes, support = job.read("classes", "class", "support").columns
    kept = classes.take(np.sort(np.argsort(-support.to_numpy(), kind="stable")[:MOST_CLASSES]))
    names = as_text(kept.combine_chunks()).to_pylist()
    names += [counted(len(classes) - len(kept), "other")] * (len(kept) < len(classes))
    *sides, count = job.read("confusion", "actual", "predicted", "count").columns
    rows, columns = (pc.index_in(side, kept).fill_null(len(kept)).to_numpy() for side in sides)
    counts = np.zeros((len(names), len(names)), np.int64)
    np.add.at(counts, (rows, columns), count.to_numpy())
    return names, counts


def _brief(count: int, cell: float) -> str:
    return f"{count / 1000:,.0f}k" if count >= 10_000 and cell < 0.5 else f"{count:,}"


def importances(job: Finished) -> Chart:
    columns = job.read("importances").sort_by([("importance", "descending")])
    used = columns.filter(pc.greater(columns["importance"], 0))
    shown, unused = used[:MOST_BARS].to_pylist(), len(columns) - len(used)
    return bar_chart(
        f"The columns that tell most about {job.spec['input']['target']}",
        part_note(len(shown), len(used), "columns in use are shown")
        + "Each one's share of the impurity that the splits remove."
        + (f" The model has no use for {counted(unused, 'other column')}." if unused else ""),
        [Bar(row["column"], row["importance"], percent(row["importance"])) for row in shown],
    )


def ranking(job: Finished) -> Chart:
    entries = job.top("ranking", "rank", MOST_BARS)
    height, left, wide = 0.42 * len(entries), 2.9, WIDTH - 5
    columns = {"Error": WIDTH - 1.4, "Size": WIDTH - 0.75, "Seconds": WIDTH}
    marks: list[Mark] = [Text(x, 0, name, 1, "right", is_bold=True) for name, x in columns.items()]
    spreads: list[Mark] = []
    for place, entry in enumerate(entries):
        y, is_baseline = 0.42 * (place + 0.5), entry["candidate"] is None
        colour = MUTED if is_baseline else BLUE
        detail = "always the commonest class" if is_baseline else _brief_params(entry["params"])
        cells = [percent(entry["error"]), number(entry["size"]), number(entry["seconds"])]
        marks += [
            Text(0, y + 0.07, entry["algorithm"], left - 0.15, is_bold=True),
            Text(0, y + 0.23, detail, left - 0.15, size=7.5, colour=MUTED),
            *(
                Text(x, y + 0.15, cell, align="right")
                for x, cell in zip(
                    columns.values(), cells[:1] if is_baseline else cells, strict=False
                )
            ),
        ]
        spreads += [
            Line([entry["error_low"], entry["error_high"]], [y, y], colour, 2),
            Dots([entry["error"]], [y], colour, 50),
        ]
        if is_baseline:
            spreads.append(Line([entry["error"]] * 2, [0, height], GREY, 1, is_dashed=True))
    limits = (0, min(1.06 * max(entry["error_high"] for entry in entries), 1))
    axis = Axis("Error on test rows", "shares", limits)
    return Chart(
        "The classifiers in order of error",
        part_note(len(entries), job.count("ranking"), "are shown")
        + "Lines are 95% intervals. Size and seconds to fit are means over the folds.",
        height + 0.15 + UNDER_AXIS,
        marks,
        [Panel(Frame(left, 0.15, wide, height), axis, rows_axis(height), spreads)],
    )


def _brief_params(params: str) -> str:
    return ", ".join(f"{name}={value}" for name, value in json.loads(params).items()) or "defaults"
