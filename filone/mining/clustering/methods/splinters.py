"""DIANA (Kaufman and Rousseeuw 1990): a splinter group leaves each cluster in turn."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.clustering.dendrogram import Dendrogram
from filone.mining.clustering.distances import Metric, first_greatest, measure_from
from filone.mining.compiled.kernel import kernel, summing_kernel
from filone.mining.context import Context
from filone.threads import Threads

SMALL = 256  # points, up to which a cluster's whole subtree is one task
TASK_ROWS = 128
CHIP = 0.125  # a cluster that loses less than this share is not measured all over again
TIE = 1e-13  # a gain this small, over the diameter, is rounding


class _Runs(NamedTuple):
    """By place. Points are reordered so that each cluster is a run of places."""

    by_column: Floats
    metric: Metric
    numbers: Ints
    totals: Floats  # of the distances to the others in its cluster
    reaches: Floats  # at least the greatest of those
    heights: Floats  # before each place: the diameter of the cluster that was split there
    sizes: Ints  # and its size


def diana(points: Floats, metric: Metric, context: Context) -> tuple[Dendrogram, float | None]:
    """Also gives the divisive coefficient."""
    size, numbers = len(points), np.arange(len(points))
    heights, sizes = np.zeros(size + 1), np.zeros(size + 1, np.int64)
    totals, reaches = np.empty((2, size))
    runs = _Runs(metric.by_column(points), metric, numbers, totals, reaches, heights, sizes)
    large, small, settled = [(0, size, False)], [], 0
    while large:
        start, stop, is_known = large.pop()
        if stop - start <= SMALL:
            small.append((start, stop))
            settled += stop - start
            continue
        context.progress(0.9 * settled / size, f"Splitting {stop - start:,} points")
        if is_known:
            _renew_widest(runs, start, stop)
        else:
            _survey_all(runs, start, stop, context.threads)
        middle = _split(runs, start, stop)
        large += [(start, middle, False), (middle, stop, middle - start < CHIP * (stop - start))]
    context.stage(0.9, 1).map(lambda run: _split_fully(runs, *run), small, "Splitting")

    order = np.lexsort((sizes[1:-1], heights[1:-1]))
    tree = Dendrogram.of_links(
        np.column_stack([numbers[order], numbers[order + 1]]), heights[1:-1][order]
    )
    if not (overall := heights.max()):
        return tree, None
    heights[[0, -1]] = np.inf
    return tree, float(1 - np.minimum(heights[:-1], heights[1:]).mean() / overall)


def _survey_all(runs: _Runs, start: int, stop: int, threads: Threads) -> None:
    firsts = range(start, stop, TASK_ROWS)
    threads.map(lambda first: _survey(runs, start, stop, first, first + TASK_ROWS), firsts)


@summing_kernel
def _survey(runs: _Runs, start: int, stop: int, first: int, end: int) -> None:
    """Measures the totals and reaches of a cluster's points from `first` to `end`."""
    row = np.empty(stop - start)
    for point in range(first, min(end, stop)):
        measure_from(runs.by_column[:, point], runs.by_column, start, runs.metric, row)
        total = 0.0
        for other in range(len(row)):
            total += row[other]
        runs.totals[point], runs.reaches[point] = total, row[first_greatest(row)]


@kernel
def _renew_widest(runs: _Runs, start: int, stop: int) -> None:
    """Until the greatest reach is true. So no total keeps the rounding of a far larger distance."""
    diameter = 0.0
    while True:
        point = start + first_greatest(runs.reaches[start:stop])
        if runs.reaches[point] <= diameter:
            return
        _survey(runs, start, stop, point, point + 1)
        diameter = max(diameter, runs.reaches[point])


@kernel
def _split_fully(runs: _Runs, first: int, last: int) -> None:
    _survey(runs, first, last, first, last)
    waiting = [(first, last)]
    while waiting:
        start, stop = waiting.pop()
        if stop - start > 1:
            _renew_widest(runs, start, stop)
            middle = _split(runs, start, stop)
            _survey(runs, start, middle, start, middle)
            if middle - start >= CHIP * (stop - start):
                _survey(runs, middle, stop, middle, stop)
            waiting.append((start, middle))
            waiting.append((middle, stop))


@kernel
def _split(runs: _Runs, start: int, stop: int) -> int:
    """Moves the splinter group to the front of the run, and returns where it ends."""
    by_column, metric, size = runs.by_column, runs.metric, stop - start
    totals, reaches = runs.totals[start:stop], runs.reaches[start:stop]
    diameter = reaches[first_greatest(reaches)]
    has_left, to_splinter, row = np.zeros(size, np.bool_), np.zeros(size), np.empty(size)
    mover, moved = int(totals.argmax()), 0
    while diameter and mover >= 0:
        has_left[mover] = True
        moved += 1
        measure_from(by_column[:, start + mover], by_column, start, metric, row)
        mover, most = -1, 0.0
        per_other, per_mover = 1 / (size - moved - 1), 1 / moved
        for point in range(size if moved < size - 1 else 0):
            to_splinter[point] += row[point]
            gain = (totals[point] - to_splinter[point]) * per_other - to_splinter[point] * per_mover
            if gain > most and not has_left[point] and gain > TIE * diameter:
                mover, most = point, gain
    if not diameter:
        moved = size // 2
    else:
        order = np.concatenate((np.flatnonzero(has_left), np.flatnonzero(~has_left)))
        for point in range(size):
            totals[point] -= to_splinter[point]
        _reorder(runs.numbers[start:stop], order)
        _reorder(totals, order)
        _reorder(reaches, order)
        for column in range(len(by_column)):
            _reorder(by_column[column, start:stop], order)
    runs.heights[start + moved], runs.sizes[start + moved] = diameter, size
    return start + moved


@kernel
def _reorder(values: Floats | Ints, order: Ints) -> None:
    before = values.copy()
    for place in range(len(order)):
        values[place] = before[order[place]]
