"""Hierarchies: the last merges, as a dendrogram and as outlines around the rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.data.items import as_text
from filone.plots.chart import WIDTH, Axis, Chart, Frame, Line, Mark, Panel, Text
from filone.plots.clusters import hues_apart, scatter_chart
from filone.plots.colours import MUTED, PALETTE, nth
from filone.plots.finished import Finished
from filone.plots.pieces import UNDER_AXIS, label_room, rows_axis
from filone.plots.projection import sample_of
from filone.plots.wording import counted
from filone.tables.scan import rows_at

MOST_TIPS = 40
MOST_NESTED = 12
TIP = 0.17  # inches


class Crown(NamedTuple):
    """The last merges. Nodes are numbered anew: the tips in drawing order, then each merge."""

    pairs: list[tuple[int, int]]
    heights: Floats  # of every merge, not only these
    tip_of_row: Ints

    @classmethod
    def of(cls, job: Finished, most_tips: int) -> "Crown":
        merges = job.read("merges", "left", "right", "height")
        left, right, heights = (column.to_numpy() for column in merges.columns)
        rows = len(merges) + 1
        hidden = max(rows - most_tips, 0)
        tips, pending = [], [2 * rows - 2]
        while pending:
            if (merge := (node := pending.pop()) - rows) < hidden:
                tips.append(node)
            else:
                pending += [right[merge], left[merge]]
        numbers = np.empty(2 * rows - 1, np.int64)
        numbers[[*tips, *range(rows + hidden, 2 * rows - 1)]] = np.arange(2 * len(tips) - 1)
        above = np.arange(2 * rows - 1)
        above[left[:hidden]] = above[right[:hidden]] = rows + np.arange(hidden)
        while not np.array_equal(above, higher := above[above]):  # doubles the reach each time
            above = higher
        pairs = zip(numbers[left[hidden:]].tolist(), numbers[right[hidden:]].tolist(), strict=True)
        return cls(list(pairs), heights, numbers[above[:rows]])

    def members(self) -> list[list[int]]:
        """The tips under each node."""
        under = [[tip] for tip in range(len(self.pairs) + 1)]
        for left, right in self.pairs:
            under.append(under[left] + under[right])
        return under


def dendrogram(job: Finished) -> Chart:
    crown, k = Crown.of(job, MOST_TIPS), job.count("clusters")
    colours = _colours(job, crown, np.arange(k))
    labels = _tip_labels(job, crown)
    tips, left = len(labels), label_room(labels, 2.4)
    ys = [(tip + 0.5) * TIP for tip in range(tips)]
    xs = [0.0] * tips + crown.heights[-len(crown.pairs) :].tolist()
    lines: list[Mark] = []
    for node, pair in enumerate(crown.pairs, tips):
        ys.append((ys[pair[0]] + ys[pair[1]]) / 2)
        lines.append(Line([xs[node]] * 2, [ys[child] for child in pair], colours[node]))
        lines += [Line([xs[c], xs[node]], [ys[c]] * 2, colours[c]) for c in pair]
    rows, height = len(crown.tip_of_row), tips * TIP
    note = f"Only the last {tips - 1} of {rows - 1:,} merges are shown. " if tips < rows else ""
    if 1 < k < rows:
        cut = crown.heights[rows - k - 1 : rows - k + 1].mean()
        lines.append(Line([cut] * 2, [0, height], MUTED, 0.9, is_dashed=True))
        note += f"The dashed line cuts it into {counted(k, 'cluster')}."
    low, high = min(xs[tips:]), max(xs)
    start = max(low - (high - low) / 2, 0) if low < high else 0  # or close merges would be a blur
    x_axis = Axis("Distance at which they merge", limits=(start, high + (high - start) / 30 or 1))
    return Chart(
        f"Dendrogram of {counted(rows, 'row')}",
        note,
        height + UNDER_AXIS,
        [Text(left, ys[tip], label, left, "right", 8) for tip, label in enumerate(labels)],
        [
            Panel(
                Frame(left + 0.08, 0, WIDTH - left - 0.2, height), x_axis, rows_axis(height), lines
            )
        ],
        key=[(f"Cluster {cluster}", nth(cluster)) for cluster in range(k) if k <= len(PALETTE)],
    )


def _colours(job: Finished, crown: Crown, hues: Ints) -> list[str]:
    """A node has its cluster's colour, unless it spans several."""
    clusters = job.read("assignments", "cluster")[0].to_numpy()
    pairs = np.unique(crown.tip_of_row * len(clusters) + clusters)
    tips, found = np.divmod(pairs, len(clusters))
    spanned = (np.unique(found[np.isin(tips, under)]) for under in crown.members())
    return [nth(hues[own[0]]) if len(own) == 1 else MUTED for own in spanned]


def _tip_labels(job: Finished, crown: Crown) -> list[str]:
    """A single row goes by its id if it has one."""
    _, firsts, sizes = np.unique(crown.tip_of_row, return_index=True, return_counts=True)
    rows = rows_at(job.table("assignments"), firsts)
    names = as_text(rows[0]).to_pylist() if job.spec["input"]["id"] else [None] * len(rows)
    return [
        f"{size:,} rows" if size > 1 else name or f"row {row}"
        for size, name, row in zip(sizes, names, rows["row"].to_pylist(), strict=True)
    ]


def nested(job: Finished) -> Chart:
    sample, k = sample_of(job), job.count("clusters")
    crown = Crown.of(job, min(max(2 * k, 6), MOST_NESTED))
    chart = scatter_chart(job, sample)
    (panel,) = chart.panels
    points, tips = (
        np.column_stack([sample.plane.x, sample.plane.y]),
        crown.tip_of_row[sample.places],
    )
    inch = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1) / panel.frame[2:]
    levels = [1] * (len(crown.pairs) + 1)
    for pair in crown.pairs:
        levels.append(1 + max(levels[child] for child in pair))
    colours = _colours(job, crown, hues_apart(sample, k))
    outlines: list[Mark] = [
        _outline(own, (0.04 + 0.06 * level) * inch, colour)
        for under, level, colour in zip(crown.members(), levels, colours, strict=True)
        if len(own := points[np.isin(tips, under)])
    ]
    return replace(
        chart,
        title=f"Nested clusters of {counted(job.count('assignments'), 'row')}",
        note=f"{chart.note}Outlines show the last {counted(len(crown.pairs), 'merge')}: "
        "each encloses the two groups that it joins.",
        panels=[panel._replace(marks=outlines + panel.marks)],
    )


def _outline(points: Floats, margins: Floats, colour: str) -> Line:
    """The convex hull, widened and rounded: the furthest point in each direction, and a step on."""
    angles = np.append(np.arange(120), 0) * np.pi / 60
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    x, y = (points[(directions @ (points / margins).T).argmax(axis=1)] + margins * directions).T
    return Line(x, y, colour, 1)
