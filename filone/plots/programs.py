"""Evolved programs as trees."""

import numpy as np
import pyarrow.compute as pc

from filone.data.items import as_text
from filone.plots.branches import elbow, left_out, placed, stub
from filone.plots.chart import WIDTH, Box, Chart, Mark, Text
from filone.plots.colours import BLUE, WHITE
from filone.plots.finished import Finished
from filone.plots.wording import part_note

MOST_PROGRAMS = 4
MOST_ROWS, DEEPEST = 40, 8
OPERATOR, GAP, ROW = 0.62, 0.18, 0.23  # inches


def program(job: Finished) -> Chart:
    nodes = job.read("nodes", "program", "parent", "text")
    programs = job.read("programs", "program", "class")[:MOST_PROGRAMS]
    classes = as_text(programs["class"].combine_chunks()).to_pylist()
    target = job.spec["input"]["target"]
    marks: list[Mark] = []
    top, shown = 0.0, 0
    for number, label in zip(programs["program"], classes, strict=True):
        if label is not None:
            marks.append(Text(0, top + 0.05, f"{target} = {label}?", is_bold=True))
            top += 0.25
        _, parents, texts = nodes.filter(pc.equal(nodes["program"], number)).columns
        above = parents.fill_null(0).to_numpy()
        spots = placed(above, np.zeros(len(above)), MOST_ROWS // len(programs), DEEPEST)
        for spot in spots:
            left, y = spot.depth * (OPERATOR + GAP), top + (spot.row + 0.5) * ROW
            if spot.parent_row is not None:
                marks.append(elbow(left, y, top + (spot.parent_row + 0.5) * ROW, GAP))
            if spot.node is None:
                marks.append(left_out(spot, left, y))
                continue
            marks += _node(texts[spot.node].as_py(), left, y, is_leaf=spot.node not in above[1:])
            marks += [stub(left + OPERATOR, y)] * bool(spot.hidden)
            shown += 1
        top += (max(spot.row for spot in spots) + 1) * ROW + 0.2
    return Chart(
        f"The {'programs that predict' if len(programs) > 1 else 'program that predicts'} {target}",
        part_note(len(programs), job.count("programs"), "programs are shown")
        + part_note(shown, len(nodes), "nodes are shown; dashes lead to the rest")
        + "An operator takes its arguments from the right, from top to bottom.",
        top - 0.2,
        marks,
    )


def _node(text: str, left: float, y: float, is_leaf: bool) -> list[Mark]:
    if is_leaf:
        return [Text(left + 0.05, y, text, WIDTH - left)]
    return [
        Box(left, y - 0.095, OPERATOR, 0.19, BLUE),
        Text(left + OPERATOR / 2, y, text, OPERATOR, "center", 8.5, WHITE, is_bold=True),
    ]
