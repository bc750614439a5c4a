"""AGNES: each way to measure between clusters, and the dendrogram that it gives."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.dendrogram import Dendrogram
from filone.mining.clustering.distances import (
    Metric,
    copy_point,
    measure_from,
    unrooted,
)
from filone.mining.clustering.methods.agglomeration import agglomerate
from filone.mining.clustering.methods.spanning import single_linkage
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context


def agnes(points: Floats, metric: Metric, linkage: str, context: Context) -> Dendrogram:
    by_column, size = metric.by_column(points), len(points)
    if linkage == "single":
        return single_linkage(by_column, metric, context)
    if linkage in ("ward", "centroid"):
        ends, squares = agglomerate(Centroids.of(points, np.ones(size), linkage), size, 1, context)
        return Dendrogram.of_links(ends, np.sqrt(squares))
    pairs = Pairs(by_column, metric, Reaches.of(size, takes_max=linkage == "complete"))
    return Dendrogram.of_links(*agglomerate(pairs, size, 1, context))


class Centroids(NamedTuple):
    """Squared distances between means; Ward's weighs them by what merging adds to the error."""

    means: Floats  # by column
    sizes: Floats
    metric: Metric
    is_ward: bool

    @classmethod
    def of(cls, means: Floats, sizes: Floats, linkage: str) -> "Centroids":
        metric = unrooted(Metric.euclidean(means.shape[1]))
        # Near the origin, so that a merged mean keeps its digits.
        return cls(metric.by_column(means - means[0]), sizes.copy(), metric, linkage == "ward")

    def measure(self, slot: int, out: Floats) -> None:
        measure_from(self.means[:, slot], self.means, 0, self.metric, out)
        if self.is_ward:
            sizes, own = self.sizes, self.sizes[slot]
            for other in range(len(out)):
                out[other] *= 2 * own * sizes[other] / (own + sizes[other])

    def merge(self, kept: int, gone: int, last: int) -> None:
        means, sizes = self.means, self.sizes
        sizes[kept] += sizes[gone]
        for column in range(len(means)):
            means[column, kept] += (
                (means[column, gone] - means[column, kept]) * sizes[gone] / sizes[kept]
            )
        sizes[gone] = sizes[last]
        copy_point(means, last, gone)


class Reaches(NamedTuple):
    """For each cluster of several points, the sum or the greatest of its values to every point.

    Unlike a matrix between clusters, it is only ever read and written along rows, and at most half
    of the rows are in use at once.
    """

    rows: Floats
    row_of: Ints  # by slot; for a single point, −1 − its number
    free: Ints  # a stack of unused rows, whose height is in the last cell
    slot_of: Int32s  # by point
    sizes: Ints
    takes_max: bool

    @classmethod
    def of(cls, points: int, takes_max: bool) -> "Reaches":
        rows = points // 2 + 1
        free = np.append(np.arange(rows)[::-1], rows)
        numbers, sizes = np.arange(points), np.ones(points, np.int64)
        return cls(
            np.empty((rows, points)), -1 - numbers, free, numbers.astype(np.int32), sizes, takes_max
        )


@kernel
def gather(reaches: Reaches, to_points: Floats, out: Floats) -> None:
    """From one cluster's values to every point, to its values to every cluster."""
    slot_of = reaches.slot_of
    if len(out) == len(slot_of):
        for point in range(len(out)):
            out[point] = to_points[point]
        return
    out[:] = 0
    if reaches.takes_max:
        for point in range(len(slot_of)):
            out[np.uint32(slot_of[point])] = max(out[np.uint32(slot_of[point])], to_points[point])
    else:
        for point in range(len(slot_of)):
            out[np.uint32(slot_of[point])] += to_points[point]


@kernel
def combine(
    reaches: Reaches, kept: int, gone: int, last: int, mine: Floats, theirs: Floats
) -> None:
    rows, row_of, free, slot_of, sizes, takes_max = reaches
    for row in (row_of[kept], row_of[gone]):
        if row >= 0:
            free[free[-1]] = row
            free[-1] += 1
    free[-1] -= 1
    row_of[kept] = free[free[-1]]
    joined = rows[row_of[kept]]
    for point in range(len(joined)):
        joined[point] = (
            max(mine[point], theirs[point]) if takes_max else mine[point] + theirs[point]
        )
    sizes[kept] += sizes[gone]
    row_of[gone], sizes[gone] = row_of[last], sizes[last]
    renumber(slot_of, kept, gone, last)


@kernel
def renumber(slot_of: Int32s, kept: int, gone: int, last: int) -> None:
    joined, freed, moved = np.int32(kept), np.int32(gone), np.int32(last)
    for point in range(len(slot_of)):
        slot = slot_of[point]
        slot_of[point] = joined if slot == freed else freed if slot == moved else slot


class Pairs(NamedTuple):
    """Complete and average linkage."""

    by_column: Floats
    metric: Metric
    reaches: Reaches

    def measure(self, slot: int, out: Floats) -> None:
        gather(self.reaches, _to_points(self, slot), out)
        if not self.reaches.takes_max:
            sizes, own = self.reaches.sizes, self.reaches.sizes[slot]
            for other in range(len(out)):
                out[other] /= own * sizes[other]

    def merge(self, kept: int, gone: int, last: int) -> None:
        combine(self.reaches, kept, gone, last, _to_points(self, kept), _to_points(self, gone))


@kernel
def _to_points(pairs: Pairs, slot: int) -> Floats:
    row = pairs.reaches.row_of[slot]
    if row >= 0:
        stored: Floats = pairs.reaches.rows[row]
        return stored
    distances = np.empty(pairs.by_column.shape[1])
    measure_from(pairs.by_column[:, -1 - row], pairs.by_column, 0, pairs.metric, distances)
    return distances
