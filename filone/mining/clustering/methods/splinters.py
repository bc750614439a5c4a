"""DIANA (Kaufman and Rousseeuw 1990): a splinter group leaves each cluster in turn."""

from functools import partial

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.clustering.dendrogram import Dendrogram
from filone.mining.clustering.distances import Metric, first_greatest, measure_from
from filone.mining.compiled.kernel import kernel, summing_kernel
from filone.mining.context import Context

SMALL = 256  # points, up to which a cluster's whole subtree is one task
TASK_ROWS = 128
TIE = 1e-13  # a gain this small, over the diameter, is rounding


def diana(points: Floats, metric: Metric, context: Context) -> tuple[Dendrogram, float | None]:
    """Also gives the divisive coefficient. Points are reordered so that each cluster is a run."""
    by_column, size = metric.by_column(points), len(points)
    numbers = np.arange(size)
    # Between each two neighbours: the diameter, and the size, of the cluster that was split there.
    heights, sizes = np.zeros(size + 1), np.zeros(size + 1, np.int64)
    large, small, settled = [(0, size)], [], 0
    while large:
        start, stop = large.pop()
        if stop - start <= SMALL:
            small.append((start, stop))
            settled += stop - start
            continue
        context.progress(0.9 * settled / size, f"Splitting {stop - start:,} points")
        totals = np.empty(stop - start)
        survey = partial(_survey, by_column, metric, start, totals, TASK_ROWS)
        diameter = max(context.threads.map(survey, range(start, stop, TASK_ROWS)))
        middle = _split(by_column, metric, numbers, start, totals, diameter, heights, sizes)
        large += [(start, middle), (middle, stop)]
    context.stage(0.9, 1).map(
        lambda run: _split_fully(by_column, metric, numbers, *run, heights, sizes),
        small,
        "Splitting",
    )

    order = np.lexsort((sizes[1:-1], heights[1:-1]))
    tree = Dendrogram.of_links(
        np.column_stack([numbers[order], numbers[order + 1]]), heights[1:-1][order]
    )
    if not (overall := heights.max()):
        return tree, None
    heights[[0, -1]] = np.inf
    return tree, float(1 - np.minimum(heights[:-1], heights[1:]).mean() / overall)


@summing_kernel
def _survey(
    by_column: Floats, metric: Metric, start: int, totals: Floats, count: int, first: int
) -> float:
    """For some of a cluster's points: the sum of distances to the others, and the greatest one."""
    row, greatest = np.empty(len(totals)), 0.0
    for point in range(first, min(first + count, start + len(totals))):
        measure_from(by_column[:, point], by_column, start, metric, row)
        total, greatest = 0.0, max(greatest, row[first_greatest(row)])
        for other in range(len(row)):
            total += row[other]
        totals[point - start] = total
    return greatest


@kernel
def _split_fully(
    by_column: Floats,
    metric: Metric,
    numbers: Ints,
    first: int,
    last: int,
    heights: Floats,
    sizes: Ints,
) -> None:
    runs = [(first, last)]
    while runs:
        start, stop = runs.pop()
        if stop - start > 1:
            totals = np.empty(stop - start)
            diameter = _survey(by_column, metric, start, totals, stop - start, start)
            middle = _split(by_column, metric, numbers, start, totals, diameter, heights, sizes)
            runs.append((start, middle))
            runs.append((middle, stop))


@kernel
def _split(
    by_column: Floats,
    metric: Metric,
    numbers: Ints,
    start: int,
    totals: Floats,
    diameter: float,
    heights: Floats,
    sizes: Ints,
) -> int:
    """Moves the splinter group to the front of the run, and returns where it ends."""
    size = len(totals)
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
        _reorder(numbers[start : start + size], order)
        for column in range(len(by_column)):
            _reorder(by_column[column, start : start + size], order)
    heights[start + moved], sizes[start + moved] = diameter, size
    return start + moved


@kernel
def _reorder(values: Floats | Ints, order: Ints) -> None:
    before = values.copy()
    for place in range(len(order)):
        values[place] = before[order[place]]
