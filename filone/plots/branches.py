"""Chooses the part of a tree that fits on a page, and lays it out from left to right."""

import heapq
from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.plots.chart import Line, Text
from filone.plots.colours import GREY, MUTED

MOST_CHILDREN = 10


class Placed(NamedTuple):
    node: int | None  # None stands for the siblings that are left out
    depth: int
    row: float
    parent_row: float | None
    hidden: int  # its children that are left out, or the siblings that it stands for


def placed(parents: Ints, weights: Floats | Ints, most_rows: int, deepest: int) -> list[Placed]:
    """Opens the weightiest nodes first, then the shallowest. Node 0 is the root, and comes last."""
    opened: dict[int, list[int]] = {}
    fanouts = np.bincount(parents[1:], minlength=len(parents))
    waiting, spare = [(0.0, 0, 0)], most_rows - 1
    while waiting:
        _, depth, node = heapq.heappop(waiting)
        rows = min(fanouts[node], MOST_CHILDREN)
        if 0 < rows <= spare + 1 and depth < deepest:
            children = np.flatnonzero(parents[1:] == node) + 1
            kept = np.argsort(-weights[children], kind="stable")[: rows - (rows < len(children))]
            opened[node], spare = children[np.sort(kept)].tolist(), spare - rows + 1
            for child in opened[node]:
                heapq.heappush(waiting, (-float(weights[child]), depth + 1, child))

    done: list[Placed] = []
    free_rows = iter(range(most_rows))

    def place(node: int, depth: int) -> Placed:
        if node not in opened:
            return Placed(node, depth, next(free_rows), None, int(fanouts[node]))
        children = [place(child, depth + 1) for child in opened[node]]
        if left_out := int(fanouts[node]) - len(children):
            children.append(Placed(None, depth + 1, next(free_rows), None, left_out))
        row = (children[0].row + children[-1].row) / 2
        done.extend(child._replace(parent_row=row) for child in children)
        return Placed(node, depth, row, None, 0)

    root = place(0, 0)
    return [*done, root]


def elbow(x: float, y: float, parent_y: float, gap: float) -> Line:
    """To a box's left side from its parent, which ends `gap` before it."""
    return Line([x - gap, x - gap / 2, x - gap / 2, x], [parent_y, parent_y, y, y], GREY, 1)


def left_out(spot: Placed, x: float, y: float) -> Text:
    return Text(x + 0.05, y, f"{spot.hidden:,} more branches", size=8, colour=MUTED)


def stub(x: float, y: float) -> Line:
    """From the right side of a box whose children are left out."""
    return Line([x, x + 0.2], [y, y], GREY, 1.2, is_dashed=True)
