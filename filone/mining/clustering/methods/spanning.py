"""Single linkage: the edges of the minimum spanning tree, in order, are its merges.

Borůvka's method, in which every component takes its shortest edge to another, needs few distances
where boxes rule most out. In many columns they do not, and Prim's method measures each just once.
"""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.clustering.boxes import NOBODY, OWNER, Boxes, nearest_other
from filone.mining.clustering.dendrogram import Dendrogram, root_of
from filone.mining.clustering.distances import Metric
from filone.mining.clustering.methods.prim import prim
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context

TASK_ROWS, MOST_TASKS = 2048, 64


class Forest(NamedTuple):
    """By place."""

    roots: Ints  # of its component
    nearest: Ints  # in another component, if known
    gaps: Floats  # to that one; else, what no other component is nearer than
    shortest: Floats  # for a root, the shortest edge known out of its component


def single_linkage(points: Floats, metric: Metric, context: Context) -> Dendrogram:
    # Boxes pay once there are points enough to halve every column.
    span = _boruvka if len(points) >= 2 << points.shape[1] else prim
    ends, heights = span(points, metric.unrooted(), context)
    order = heights.argsort()
    heights = np.sqrt(heights[order]) if metric.is_rooted else heights[order]
    return Dendrogram.of_links(ends.take(order, axis=0), heights)


def _boruvka(points: Floats, metric: Metric, context: Context) -> tuple[Ints, Floats]:
    size = len(points)
    boxes, rows = Boxes.of(metric.placed(points), metric, np.arange(size))
    forest = Forest(np.arange(size), np.full(size, NOBODY), np.zeros(size), np.full(size, np.inf))
    ends, heights, done = np.empty((size - 1, 2), np.int64), np.empty(size - 1), 0
    step = max(TASK_ROWS, size // MOST_TASKS)
    while done < size - 1:
        boxes.write(OWNER, forest.roots)
        context.stage(done / size, (1 + done / size) / 2).map(
            lambda first: _look_around(boxes, forest, first, min(first + step, size)),
            range(0, size, step),
            "Linking",
        )
        done = _join(forest, ends, heights, done)
    return rows[ends], heights


@kernel
def _look_around(boxes: Boxes, forest: Forest, first: int, stop: int) -> None:
    """Tasks share no findings, so that ties fall alike however they are timed."""
    roots, nearest, gaps, shortest = forest
    limits = shortest.copy()
    for place in range(first, stop):
        root = roots[place]
        if nearest[place] == NOBODY and gaps[place] < limits[root]:
            nearest[place], gaps[place] = nearest_other(boxes, place, limits[root])
            limits[root] = gaps[place]


@kernel
def _join(forest: Forest, ends: Ints, heights: Floats, done: int) -> int:
    roots, nearest, gaps, shortest = forest
    exits = np.full(len(roots), NOBODY)
    for place, root in enumerate(roots):
        if nearest[place] != NOBODY and (exits[root] == NOBODY or gaps[place] < gaps[exits[root]]):
            exits[root] = place
    for place in exits:
        if place != NOBODY:
            own, other = root_of(roots, place), root_of(roots, nearest[place])
            if own != other:  # a cycle has only equal edges, so any of them may be left out
                roots[max(own, other)] = min(own, other)
                ends[done, 0], ends[done, 1], heights[done] = place, nearest[place], gaps[place]
                done += 1
    for place in range(len(roots)):
        roots[place], shortest[place] = roots[roots[place]], np.inf  # a parent comes earlier
    for place, root in enumerate(roots):
        if nearest[place] != NOBODY and roots[nearest[place]] != root:
            shortest[root] = min(shortest[root], gaps[place])
        else:
            nearest[place] = NOBODY
    return done
