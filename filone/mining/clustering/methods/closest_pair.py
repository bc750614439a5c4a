"""The point of another cluster that is closest to any of a group, in many columns.

There a box rules little out, so each of the group would measure to nearly all points. Their mean
does that once for them, and they measure only to those in reach, together and in float32.
"""

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.clustering.boxes import ABSENT, CELLS, NOBODY, OWNER, SHARE, Boxes
from filone.mining.clustering.distances import first_least, measure_from
from filone.mining.clustering.nearest import Bounds, Frame, measure, screening_copy
from filone.mining.compiled.distances import nearest_two, squared_distance
from filone.mining.compiled.kernel import kernel
from filone.mining.compiled.vectors import WIDTH, load, store, where

SLACK = 1 + 1e-9  # for rounding


@kernel
def closest_pair(
    points: Floats, group: Ints, boxes: Boxes, rows: Ints, owner: int
) -> tuple[int, float]:
    """Its row and squared distance. The group is all the owner's; `rows` are by place."""
    own, mean = _taken(points, group), mean_of(points, group)
    gaps = _to_others(boxes, mean[0], owner)
    found = first_least(gaps)
    if gaps[found] == np.inf:
        return NOBODY, np.inf
    radius = 0.0
    for row in range(len(own)):
        radius = max(radius, squared_distance(own, row, mean, 0))
    reach = (np.sqrt(nearest_two(points, rows[found], own)[1]) + np.sqrt(radius)) * SLACK
    near, count = np.empty(len(rows), np.int64), 0
    for place, row in enumerate(rows):
        near[count] = row
        count += gaps[place] <= reach**2 or place == found
    found, least = _closest(
        _taken(points, near[:count]), own, Frame(mean[0], 1 / max(reach, 1e-300))
    )
    return near[found], least


@kernel
def _to_others(boxes: Boxes, point: Floats, owner: int) -> Floats:
    """By place; infinite for the vacant ones and the owner's."""
    gaps = np.empty(len(boxes.points) * WIDTH)
    for tile, cells in enumerate(boxes.points):
        measure_from(point, cells[CELLS:], 0, boxes.metric, gaps[tile * WIDTH : (tile + 1) * WIDTH])
        present = where(load(cells, SHARE) == ABSENT, np.inf, load(gaps, tile))
        store(gaps, tile, where(load(cells, OWNER) == owner, np.inf, present))
    return gaps


@kernel
def _closest(others: Floats, own: Floats, frame: Frame) -> tuple[int, float]:
    count = len(others)
    bounds = Bounds(np.empty(count, np.int32), np.empty(count), np.empty(count))
    gaps = np.empty(count)
    rough, rough_own = screening_copy(others, frame), screening_copy(own, frame)
    measure(others, rough, np.arange(count, dtype=np.int32), own, rough_own, frame, bounds)
    for row in range(count):
        gaps[row] = squared_distance(others, row, own, bounds.labels[row])
    found = first_least(gaps)
    return found, gaps[found]


@kernel
def _taken(points: Floats, rows: Ints) -> Floats:
    taken = np.empty((len(rows), points.shape[1]))
    for place, row in enumerate(rows):
        for column in range(points.shape[1]):
            taken[place, column] = points[row, column]
    return taken


@kernel
def mean_of(points: Floats, rows: Ints) -> Floats:
    """As a matrix of one row. It is summed as offsets from a member, to keep its digits."""
    mean, first = np.zeros((1, points.shape[1])), rows[0]
    for row in rows:
        for column in range(points.shape[1]):
            mean[0, column] += points[row, column] - points[first, column]
    for column in range(points.shape[1]):
        mean[0, column] = points[first, column] + mean[0, column] / len(rows)
    return mean
