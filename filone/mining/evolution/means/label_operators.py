"""The operators of GKA and, where `is_fast`, of FGKA. Each works in place on a batch of strings."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from filone.arrays import Float32s, Floats, Ints
from filone.mining.clustering.distances import Metric, measure_from
from filone.mining.clustering.nearest import Bounds, Frame, measure, screening_copy
from filone.mining.compiled.distances import squared_distance
from filone.mining.compiled.kernel import kernel

Strings = NDArray[np.uint16]

REACH = 1.5  # a label's weight is this times the largest distance, less its own
FAST_FLOOR = 0.5  # added to that by FGKA
TRUSTED = 1e-6  # the least share of the total that a difference of squares gives to ten digits


class Data(NamedTuple):
    points: Floats  # about their origin
    rough: Float32s
    frame: Frame
    metric: Metric
    total: float  # of their squares


@kernel
def tally_all(points: Floats, strings: Strings, sums: Floats, sizes: Ints) -> None:
    sums[:], sizes[:] = 0, 0
    for one in range(len(strings)):
        for row in range(len(points)):
            label = strings[one, row]
            sizes[one, label] += 1
            for column in range(points.shape[1]):
                sums[one, label, column] += points[row, column]


@kernel
def mutate(
    data: Data,
    strings: Strings,
    sums: Floats,
    sizes: Ints,
    rate: float,
    is_fast: bool,
    random: Generator,
) -> None:
    """A redrawn label is likelier the nearer its centre. GKA's centres follow each change."""
    points, (k, columns) = data.points, sums.shape[1:]
    centres, distances = np.empty((columns, k)), np.empty(k)
    mean_gap = -1 / np.log1p(-rate)  # rows between mutations are geometrically distributed
    for one in range(len(strings) if rate else 0):
        for label in range(k):
            _place(centres, label, sums[one], sizes[one])
        place, seen_sizes = -1.0, sizes[one].copy() if is_fast else sizes[one]
        while True:
            place += 1 + np.floor(random.standard_exponential() * mean_gap)
            if not place < len(points):
                break
            row = int(place)
            old = strings[one, row]
            if is_fast or sizes[one, old] > 1:
                measure_from(points[row], centres, 0, data.metric, distances)
                strings[one, row] = new = _draw(distances, seen_sizes, is_fast, random.random())
                _move(points[row], old, new, sums[one], sizes[one])
                if not is_fast:
                    _place(centres, old, sums[one], sizes[one])
                    _place(centres, new, sums[one], sizes[one])


@kernel
def _place(by_column: Floats, label: int, sums: Floats, sizes: Ints) -> None:
    for column in range(len(by_column)):
        by_column[column, label] = sums[label, column] / max(sizes[label], 1)


@kernel
def _move(point: Floats, old: int, new: int, sums: Floats, sizes: Ints) -> None:
    sizes[old] -= 1
    sizes[new] += 1
    for column in range(len(point)):
        sums[old, column] -= point[column]
        sums[new, column] += point[column]


@kernel
def _draw(distances: Floats, sizes: Ints, is_fast: bool, share: float) -> int:
    k, farthest, total = len(distances), 0.0, 0.0
    for label in range(k):
        distances[label] *= sizes[label] > 0
        farthest, total = max(farthest, distances[label]), total + distances[label]
    ceiling = REACH * farthest + FAST_FLOOR * is_fast
    left = share * (k * ceiling - total)
    for label in range(k - 1):
        left -= ceiling - distances[label]
        if left < 0:
            return label
    return k - 1


@kernel
def reassign(data: Data, strings: Strings, sums: Floats, sizes: Ints, is_fast: bool) -> None:
    """The k-means operator: each row joins the nearest cluster that is not empty."""
    points, rough, frame = data.points, data.rough, data.frame
    count, k = len(points), sizes.shape[1]
    rows = np.arange(count, dtype=np.int32)
    bounds = Bounds(np.empty(count, np.int32), np.empty(count), np.empty(count))
    centres, label_of = np.empty_like(sums[0]), np.empty(k, np.uint16)
    for one in range(len(strings)):
        _means(sums[one], sizes[one], centres)
        filled = 0
        for label in range(k):
            if sizes[one, label]:
                for column in range(centres.shape[1]):
                    centres[filled, column] = centres[label, column]
                label_of[filled] = label
                filled += 1
        present = centres[:filled]
        measure(points, rough, rows, present, screening_copy(present, frame), frame, bounds)
        for row in range(count):
            strings[one, row] = label_of[np.uint32(bounds.labels[row])]
        tally_all(points, strings[one : one + 1], sums[one : one + 1], sizes[one : one + 1])
        for label in range(0 if is_fast else k):
            if not sizes[one, label]:
                _refill(points, strings[one], sums[one], sizes[one], label)


@kernel
def _means(sums: Floats, sizes: Ints, centres: Floats) -> None:
    for label in range(len(sizes)):
        for column in range(sums.shape[1]):
            centres[label, column] = sums[label, column] / max(sizes[label], 1)


@kernel
def _refill(points: Floats, string: Strings, sums: Floats, sizes: Ints, empty: int) -> None:
    """With the farthest row of the cluster that varies most."""
    k = len(sizes)
    centres, errors = np.empty(sums.shape), np.zeros(k)
    farthest, largest = np.zeros(k, np.int64), np.full(k, -1.0)
    _means(sums, sizes, centres)
    for row in range(len(points)):
        label = int(string[row])
        error = squared_distance(points, row, centres, label)
        errors[label] += error
        if error > largest[label]:
            farthest[label], largest[label] = row, error
    worst = -1
    for label in range(k):
        if sizes[label] > 1 and (worst < 0 or errors[label] > errors[worst]):
            worst = label
    string[farthest[worst]] = empty
    _move(points[farthest[worst]], worst, empty, sums, sizes)


@kernel
def variations(data: Data, strings: Strings, sums: Floats, sizes: Ints) -> Floats:
    """Each string's SSE: from the sums alone, wherever that keeps enough digits."""
    errors, centres = np.zeros(len(strings)), np.empty_like(sums[0])
    for one in range(len(strings)):
        _means(sums[one], sizes[one], centres)
        errors[one] = data.total
        for label in range(len(centres)):
            for column in range(centres.shape[1]):
                errors[one] -= sums[one, label, column] * centres[label, column]
        if errors[one] <= TRUSTED * data.total:
            error = 0.0
            for row in range(len(data.points)):
                error += squared_distance(data.points, row, centres, int(strings[one, row]))
            errors[one] = error
    return errors
