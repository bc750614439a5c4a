"""Prim's spanning tree, which measures each pair of points once.

Reading the points is what takes the time, so they are screened in float32. Only those whose nearest
may be the newest point are measured in float64.
"""

from typing import NamedTuple

import numpy as np

from filone.arrays import Float32s, Floats, Ints
from filone.mining.clustering.distances import ABSOLUTE, SQUARE, Metric, first_least, measure_from
from filone.mining.clustering.nearest import EPSILON
from filone.mining.compiled.bits import lowest_bit
from filone.mining.compiled.distances import squared_distance
from filone.mining.compiled.kernel import inlined_kernel, kernel
from filone.mining.compiled.vectors import WIDTH, bits_of, load_part
from filone.mining.context import Context

STEP = 512  # points between reports of progress
LARGEST = 1e12  # whose squares float32 can add up. Clipping to it only brings points nearer
MARGIN = 1e-3  # (gap + error)² is at most (1 + MARGIN) gap² + (1 + 1 / MARGIN) error²


class _Screen(NamedTuple):
    """Its distances are at most `ratio` times the true ones, plus `slack`."""

    by_column: Float32s
    metric: Metric
    ratio: float
    slack: float

    @classmethod
    def of(cls, points: Floats, metric: Metric) -> "_Screen":
        centred = np.clip(points - points[0], -LARGEST, LARGEST)
        errors = 2 * EPSILON * np.abs(centred).max(axis=0)
        squares = (metric.terms == SQUARE) * errors**2 * (1 + 1 / MARGIN)
        slack = float(metric.weights @ (squares + (metric.terms == ABSOLUTE) * errors))
        weights = np.minimum(metric.weights, LARGEST)
        ratio = 1 + 2 * MARGIN + len(errors) * EPSILON
        rough = np.array(centred.T, np.float32, order="C")
        return cls(rough, metric._replace(weights=weights), ratio, 2 * slack + 1 / LARGEST**2)


class _Outside(NamedTuple):
    """By place. The first hold the points outside the tree, and the next one its newest."""

    rows: Ints
    nearest: Ints  # in the tree
    gaps: Floats
    limits: Float32s  # above what the screen shows for any smaller gap


def prim(points: Floats, metric: Metric, context: Context) -> tuple[Ints, Floats]:
    """The edges and their lengths, by an unrooted metric."""
    size, points = len(points), metric.placed(points)
    rows, nearest, gaps = np.arange(size), np.zeros(size, np.int64), np.full(size, np.inf)
    outside = _Outside(rows, nearest, gaps, gaps.astype(np.float32))
    screen = _Screen.of(points, metric)
    for count in range(size - 1, 0, -STEP):
        context.progress(1 - (count / size) ** 2, "Linking")
        _grow(points, outside, screen, metric, count)
    return np.column_stack([nearest, rows])[:-1], gaps[:-1]


@kernel
def _grow(points: Floats, outside: _Outside, screen: _Screen, metric: Metric, count: int) -> None:
    rows, nearest, gaps, limits = outside
    by_column, rough, only = screen.by_column, np.empty(count, np.float32), np.empty(1)
    for newest in range(count, max(count - STEP, 0), -1):
        open_places = newest if gaps[newest] else 0  # a duplicate is nearer to none
        measure_from(by_column[:, newest], by_column, 0, screen.metric, rough[:open_places])
        for first in range(0, open_places, WIDTH):
            size = min(WIDTH, newest - first)
            lanes = bits_of(load_part(rough, first, size) < load_part(limits, first, size))
            while lanes:
                place = first + lowest_bit(lanes)
                lanes &= lanes - np.uint64(1)
                gap = _distance(points, rows[newest], rows[place], metric, only)
                if gap < gaps[place]:
                    nearest[place], gaps[place] = rows[newest], gap
                    limits[place] = gap * screen.ratio + screen.slack if gap else 0
        a, b = first_least(gaps[:newest]), newest - 1
        rows[a], nearest[a], rows[b], nearest[b] = rows[b], nearest[b], rows[a], nearest[a]
        gaps[a], limits[a], gaps[b] = gaps[b], limits[b], gaps[a]
        for cells in by_column:
            cells[a], cells[b] = cells[b], cells[a]


@inlined_kernel
def _distance(points: Floats, a: int, b: int, metric: Metric, only: Floats) -> float:
    if metric.is_plain:
        return squared_distance(points, a, points, b)
    measure_from(points[a], points[b].reshape(points.shape[1], 1), 0, metric, only)
    return float(only[0])
