"""Single linkage: the edges of the minimum spanning tree, in order, are its merges.

Prim's method, over points sorted into small boxes. A point that joins the tree is compared only
with the boxes that it could bring closer to the tree.
"""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.clustering.dendrogram import Dendrogram
from filone.mining.clustering.distances import (
    ABSOLUTE,
    SQUARE,
    Metric,
    extremes,
    first_least,
    measure_from,
    unrooted,
)
from filone.mining.clustering.methods.agglomeration import STEPS
from filone.mining.compiled.kernel import kernel, lean_kernel
from filone.mining.context import Context

BOX = 128


class Boxes(NamedTuple):
    lows: Floats  # by column and box
    highs: Floats
    outside: Ints  # how many of its points, the first ones, are not yet in the tree
    least: Floats  # of those points' gaps
    most: Floats


class Frontier(NamedTuple):
    """By place: the point there, and its shortest edge into the tree."""

    by_column: Floats
    numbers: Ints
    nearest: Ints
    gaps: Floats


def single_linkage(by_column: Floats, metric: Metric, context: Context) -> Dendrogram:
    size = by_column.shape[1]
    numbers, starts = (
        _boxed(by_column * metric.weights[:, None], np.arange(size)),
        np.arange(0, size, BOX),
    )
    frontier = Frontier(
        by_column.take(numbers, axis=1), numbers, np.zeros(size, int), np.full(size, np.inf)
    )
    lows, highs = (
        bound.reduceat(frontier.by_column, starts, axis=1) for bound in (np.minimum, np.maximum)
    )
    boxes = Boxes(lows, highs, np.diff(starts, append=size), *np.full((2, len(starts)), np.inf))
    frontier.gaps[0] = boxes.least[0] = 0  # the root, whose edge is then left out
    frontier.nearest[0] = numbers[0]
    step = max(size // STEPS, 1024)
    for done in range(0, size, step):
        context.progress(done / size, "Linking")
        _grow(frontier, boxes, unrooted(metric), min(step, size - done))
    order = frontier.gaps.argsort(kind="stable")
    order = order[frontier.nearest[order] != numbers[order]]
    heights = np.sqrt(frontier.gaps[order]) if metric.is_rooted else frontier.gaps[order]
    return Dendrogram.of_links(np.column_stack([frontier.nearest[order], numbers[order]]), heights)


def _boxed(by_column: Floats, numbers: Ints) -> Ints:
    """Halves the points across their widest column until each run is one box."""
    if len(numbers) <= BOX:
        return numbers
    half = -(-len(numbers) // (2 * BOX)) * BOX
    widest = np.ptp(by_column[:, numbers[:: len(numbers) // 32]], axis=1).argmax()
    numbers = numbers[by_column[widest, numbers].argpartition(half)]
    return np.concatenate([_boxed(by_column, numbers[:half]), _boxed(by_column, numbers[half:])])


@kernel
def _grow(frontier: Frontier, boxes: Boxes, metric: Metric, steps: int) -> None:
    by_column, numbers, nearest, gaps = frontier
    bounds, distances = np.empty(len(boxes.least)), np.empty(BOX)
    for _ in range(steps):
        home = first_least(boxes.least)
        boxes.outside[home] -= 1
        newest = home * BOX + boxes.outside[home]
        chosen = home * BOX + first_least(gaps[home * BOX : newest + 1])
        gaps[chosen], gaps[newest] = gaps[newest], gaps[chosen]
        nearest[chosen], nearest[newest] = nearest[newest], nearest[chosen]
        numbers[chosen], numbers[newest] = numbers[newest], numbers[chosen]
        for cells in by_column:
            cells[chosen], cells[newest] = cells[newest], cells[chosen]
        _offer(frontier, boxes, metric, newest, bounds, distances)


@lean_kernel
def _offer(
    frontier: Frontier, boxes: Boxes, metric: Metric, newest: int, bounds: Floats, buffer: Floats
) -> None:
    by_column, numbers, nearest, gaps = frontier
    point, number = by_column[:, newest], numbers[newest]
    _measure_to_boxes(point, boxes, metric, bounds)
    for box in range(len(bounds)):
        if bounds[box] < boxes.most[box] or box == newest // BOX:
            first, size = box * BOX, boxes.outside[box]
            own, ends, distances = (
                gaps[first : first + size],
                nearest[first : first + size],
                buffer[:size],
            )
            measure_from(point, by_column, first, metric, distances)
            for place in range(size):
                ends[place] = number if distances[place] < own[place] else ends[place]
                own[place] = min(distances[place], own[place])
            boxes.least[box], boxes.most[box] = extremes(own)


@lean_kernel
def _measure_to_boxes(point: Floats, boxes: Boxes, metric: Metric, bounds: Floats) -> None:
    bounds[:] = 0
    for column in range(len(point)):
        own, weight, term = point[column], metric.weights[column], metric.terms[column]
        lows, highs = boxes.lows[column], boxes.highs[column]
        for box in range(len(bounds)):
            gap = max(lows[box] - own, own - highs[box], 0.0)
            bounds[box] += weight * (
                gap * gap if term == SQUARE else gap if term == ABSOLUTE else min(gap, 1.0)
            )
