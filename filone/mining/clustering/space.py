"""Points made ready for repeated passes, in blocks that do not depend on the thread count."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from filone.arrays import Float32s, Floats, Int32s, Ints
from filone.mining.clustering.nearest import Bounds, Frame, measure, screening_copy
from filone.mining.compiled.distances import squared_distance
from filone.mining.compiled.kernel import kernel
from filone.threads import Answer, Threads

BLOCK_WORK = 250_000  # cells, roughly, below which a block is not worth a thread
MAX_BLOCKS = 16
STRETCH_CELLS = 150_000


class Block(NamedTuple):
    number: int
    rows: slice
    points: Floats
    rough: Float32s  # their screening copy


def blocks_of(points: Floats) -> list[slice]:
    rows, columns = points.shape
    count = min(1 << (rows * (columns + 8) // (2 * BLOCK_WORK)).bit_length(), MAX_BLOCKS, rows)
    return [slice(rows * n // count, rows * (n + 1) // count) for n in range(count)]


def middle_of(points: Floats) -> Floats:
    """A median, because one outlier would drag a mean away from all the other points."""
    sample = points[:: len(points) // 64 + 1]
    middle: Floats = np.sort(sample, axis=0)[len(sample) // 2].copy()
    return middle


class Space:
    def __init__(self, points: Floats, threads: Threads) -> None:
        self.points = points
        self._threads = threads
        origin, parts = middle_of(points), blocks_of(points)
        reach = max(threads.map(lambda part: _reach(points[part], origin), parts))
        self.frame = Frame(origin, 1 / max(reach, 1e-300))
        rough = threads.map(lambda part: screening_copy(points[part], self.frame), parts)
        self.blocks = [Block(n, part, points[part], rough[n]) for n, part in enumerate(parts)]

    def map(self, function: Callable[[Block], Answer]) -> list[Answer]:
        return self._threads.map(function, self.blocks)

    def nearest(self, centres: Floats) -> Bounds:
        bounds = Bounds.unknown(len(self.points))
        rough_centres = screening_copy(centres, self.frame)

        def measure_all(block: Block) -> None:
            rows, part = np.arange(len(block.points), dtype=np.int32), bounds.of(block.rows)
            measure(block.points, block.rough, rows, centres, rough_centres, self.frame, part)

        self.map(measure_all)
        return bounds

    def squared_errors(self, centres: Floats, labels: Int32s) -> Floats:
        errors = np.empty(len(self.points))
        self.map(lambda b: _errors(b.points, centres, labels[b.rows], errors[b.rows]))
        return errors


def nearest_centres(points: Floats, centres: Floats, threads: Threads) -> Int32s:
    """For a single pass: a stretch at a time, so that nothing but the answer is held."""
    labels, step = np.empty(len(points), np.int32), max(STRETCH_CELLS // (points.shape[1] + 4), 256)

    def label(first: int) -> None:
        rows = slice(first, first + step)
        labels[rows] = Space(points[rows], threads).nearest(centres).labels

    threads.map(label, range(0, len(points), step))
    return labels


@kernel
def count_distinct(points: Floats, enough: int) -> int:
    """The number of distinct points, or `enough` if there are more."""
    seen, size = np.empty(enough, np.int64), 0
    for row in range(len(points)):
        for earlier in range(size):
            if squared_distance(points, row, points, seen[earlier]) == 0:
                break
        else:
            seen[size] = row
            size += 1
            if size == enough:
                break
    return size


@kernel
def first_members(labels: Int32s, clusters: int) -> Ints:
    """A mean keeps its digits if summed as offsets from a member. The last row stands for none."""
    rows, missing = np.full(clusters, -1), clusters
    for row, label in enumerate(labels):
        if label >= 0 and rows[label] < 0:
            rows[label], missing = row, missing - 1
            if not missing:
                break
    return rows


@kernel
def _reach(points: Floats, origin: Floats) -> float:
    """The largest distance from the origin along any axis."""
    widest = np.zeros(len(origin))
    for row in range(len(points)):
        for column in range(len(origin)):
            widest[column] = max(widest[column], abs(points[row, column] - origin[column]))
    return float(widest.max())


@kernel
def _errors(points: Floats, centres: Floats, labels: Int32s, errors: Floats) -> None:
    for row in range(len(points)):
        errors[row] = squared_distance(points, row, centres, labels[row])
