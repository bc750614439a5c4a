"""AGNES: each way to measure between clusters, and the dendrogram that it gives."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.boxes import SHARE, Boxes, nearest_other, put, remove
from filone.mining.clustering.dendrogram import Dendrogram
from filone.mining.clustering.distances import Metric, first_least, measure_from
from filone.mining.clustering.methods.agglomeration import agglomerate
from filone.mining.clustering.methods.spanning import single_linkage
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context


def agnes(points: Floats, metric: Metric, linkage: str, context: Context) -> Dendrogram:
    size = len(points)
    if linkage == "single":
        return single_linkage(points, metric, context)
    if linkage in ("ward", "centroid"):
        ends, squares = agglomerate(Centroids.of(points, np.ones(size), linkage), size, 1, context)
        return Dendrogram.of_links(ends, np.sqrt(squares))
    reaches = Reaches.of(size, takes_max=linkage == "complete")
    pairs = Pairs(metric.by_column(points), metric, reaches)
    return Dendrogram.of_links(*agglomerate(pairs, size, 1, context))


class Centroids(NamedTuple):
    """Squared distances between means; Ward's weighs them by what merging adds to the error."""

    means: Floats
    sizes: Floats  # 0 once merged away
    is_ward: bool
    boxes: Boxes
    clusters: Ints  # by place in the boxes
    places: Ints

    @classmethod
    def of(cls, means: Floats, sizes: Floats, linkage: str) -> "Centroids":
        # Near the origin, so that a merged mean keeps its digits.
        return cls._boxed(means - means[0], sizes.copy(), linkage == "ward")

    @classmethod
    def _boxed(cls, means: Floats, sizes: Floats, is_ward: bool) -> "Centroids":
        left, places = np.flatnonzero(sizes), np.empty(len(sizes), np.int64)
        boxes, rows = Boxes.of(means, Metric.euclidean(means.shape[1]), left)
        places[rows] = np.arange(len(rows))
        if is_ward:
            boxes.write(SHARE, 0.5 / sizes[rows])
        return cls(means, sizes, is_ward, boxes, rows, places)

    def tidied(self) -> "Centroids":
        return self._boxed(self.means, self.sizes, self.is_ward)

    def nearest(self, cluster: int) -> tuple[int, float]:
        place, distance = nearest_other(self.boxes, self.places[cluster], np.inf)
        return self.clusters[place], distance

    def merge(self, kept: int, gone: int) -> None:
        mean, other, sizes = self.means[kept], self.means[gone], self.sizes
        sizes[kept] += sizes[gone]
        for column in range(len(mean)):
            mean[column] += (other[column] - mean[column]) * sizes[gone] / sizes[kept]
        sizes[gone] = 0
        remove(self.boxes, self.places[gone])
        put(self.boxes, self.places[kept], mean, kept, 0.5 / sizes[kept] if self.is_ward else 0.5)


class Reaches(NamedTuple):
    """For each cluster of several points, the sum or the greatest of its values to every point.

    Unlike a matrix between clusters, it is only ever read and written along rows, and at most half
    of the rows are in use at once. Clusters fill the slots from 0, and each is numbered after one
    of its points.
    """

    rows: Floats
    row_of: Ints  # by slot; for a single point, −1 − its number
    free: Ints  # a stack of unused rows, whose height is in the last cell
    slot_of: Int32s  # by point
    clusters: Ints  # by slot; the number of slots in use is in the last cell
    sizes: Ints
    takes_max: bool

    @classmethod
    def of(cls, points: int, takes_max: bool) -> "Reaches":
        rows = points // 2 + 1
        free = np.append(np.arange(rows)[::-1], rows)
        clusters, sizes = np.arange(points + 1), np.ones(points, np.int64)
        row_of, slot_of = -1 - clusters[:-1], np.arange(points, dtype=np.int32)
        return cls(np.empty((rows, points)), row_of, free, slot_of, clusters, sizes, takes_max)


@kernel
def gather(reaches: Reaches, to_points: Floats) -> Floats:
    """From one cluster's values to every point, to its values to every slot."""
    slot_of = reaches.slot_of
    if reaches.clusters[-1] == len(slot_of):
        return to_points
    out = np.zeros(reaches.clusters[-1])
    if reaches.takes_max:
        for point in range(len(slot_of)):
            out[np.uint32(slot_of[point])] = max(out[np.uint32(slot_of[point])], to_points[point])
    else:
        for point in range(len(slot_of)):
            out[np.uint32(slot_of[point])] += to_points[point]
    return out


@kernel
def closest(reaches: Reaches, cluster: int, distances: Floats) -> tuple[int, float]:
    """From its distances to every slot."""
    distances[reaches.slot_of[cluster]] = np.inf
    slot = first_least(distances)
    return reaches.clusters[slot], distances[slot]


@kernel
def combine(reaches: Reaches, cluster: int, other: int, mine: Floats, theirs: Floats) -> None:
    """Joins two clusters, then moves the one in the last slot into the freed one."""
    rows, row_of, free, slot_of, clusters, sizes, takes_max = reaches
    kept, gone = min(slot_of[cluster], slot_of[other]), max(slot_of[cluster], slot_of[other])
    last = clusters[-1] = clusters[-1] - 1
    clusters[kept], clusters[gone] = cluster, clusters[last]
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
    joined, freed, moved = np.int32(kept), np.int32(gone), np.int32(last)
    for point in range(len(slot_of)):
        slot = slot_of[point]
        slot_of[point] = joined if slot == freed else freed if slot == moved else slot


class Pairs(NamedTuple):
    """Complete and average linkage."""

    by_column: Floats
    metric: Metric
    reaches: Reaches

    def tidied(self) -> "Pairs":
        return self

    def nearest(self, cluster: int) -> tuple[int, float]:
        distances, sizes = gather(self.reaches, _to_points(self, cluster)), self.reaches.sizes
        if not self.reaches.takes_max:
            own = sizes[self.reaches.slot_of[cluster]]
            for slot in range(len(distances)):
                distances[slot] /= own * sizes[slot]
        return closest(self.reaches, cluster, distances)

    def merge(self, kept: int, gone: int) -> None:
        combine(self.reaches, kept, gone, _to_points(self, kept), _to_points(self, gone))


@kernel
def _to_points(pairs: Pairs, cluster: int) -> Floats:
    row = pairs.reaches.row_of[pairs.reaches.slot_of[cluster]]
    if row >= 0:
        stored: Floats = pairs.reaches.rows[row]
        return stored
    distances = np.empty(pairs.by_column.shape[1])
    measure_from(pairs.by_column[:, -1 - row], pairs.by_column, 0, pairs.metric, distances)
    return distances
