"""AGNES: each way to measure between clusters, and the dendrogram that it gives."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.clustering.boxes import SHARE, Boxes, nearest_other, put, remove
from filone.mining.clustering.dendrogram import Dendrogram
from filone.mining.clustering.distances import Metric, measure_block, measure_from
from filone.mining.clustering.methods.agglomeration import Merges, agglomerate
from filone.mining.clustering.methods.reaches import (
    NO_ROW,
    Reaches,
    caught_up,
    closest,
    combine,
    own_row,
)
from filone.mining.clustering.methods.sampling import distinct_rows
from filone.mining.clustering.methods.spanning import single_linkage
from filone.mining.clustering.space import first_members
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context

BLOCK = 64  # points that are measured from together
MEASURED_COLUMNS = 24  # up to which measuring from a point again beats keeping its distances


def agnes(points: Floats, metric: Metric, linkage: str, context: Context) -> Dendrogram:
    size = len(points)
    if linkage == "single":
        return single_linkage(points, metric, context)
    if linkage in ("ward", "centroid"):
        ends = agglomerate(Centroids.of(points, np.ones(size), linkage), size, 1, context).ends
        heights = _heights(points, ends, linkage == "ward")
    else:
        ends, heights = _merges_by_pairs(points, metric, linkage == "complete", context)
    # Only centroids can truly come nearer by merging. Elsewhere a fall is rounding among ties.
    heights = heights if linkage == "centroid" else np.maximum.accumulate(heights)
    return Dendrogram.of_links(ends, heights)


def _merges_by_pairs(points: Floats, metric: Metric, takes_max: bool, context: Context) -> Merges:
    """Equal rows merge first, and are then measured as one."""
    distinct, places = distinct_rows(points)
    firsts = first_members(places.astype(np.int32), len(distinct))[places]
    rows, copies = np.unique(firsts), np.flatnonzero(firsts != np.arange(len(points)))
    sizes = np.ones(len(rows)) if takes_max else np.bincount(firsts)[rows].astype(float)
    pairs = Pairs.of(points[rows], sizes, metric, takes_max, context.stage(0, 0.2))
    ends, heights = agglomerate(pairs, len(rows), 1, context.stage(0.2, 1))
    ends = np.vstack([np.column_stack([firsts[copies], copies]), rows[ends]])
    return Merges(ends, np.append(np.zeros(len(copies)), heights))


@kernel
def _heights(points: Floats, ends: Ints, is_ward: bool) -> Floats:
    """Each mean is held as an offset from a member, so near-equal clusters keep all their gap."""
    offsets, sizes, heights = np.zeros(points.shape), np.ones(len(points)), np.empty(len(ends))
    for merge in range(len(ends)):
        kept, gone, square = ends[merge, 0], ends[merge, 1], 0.0
        share = sizes[gone] / (sizes[kept] + sizes[gone])
        for column in range(points.shape[1]):
            gap = points[gone, column] - points[kept, column]
            gap += offsets[gone, column] - offsets[kept, column]
            offsets[kept, column] += gap * share
            square += gap * gap
        heights[merge] = np.sqrt(2 * sizes[kept] * share * square if is_ward else square)
        sizes[kept] += sizes[gone]
    return heights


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
        # Nearer to zero a merged mean keeps more digits. Moved past it, a point would lose some.
        origin = np.clip(0, means.min(axis=0), means.max(axis=0))
        return cls._boxed(means - origin, sizes.copy(), linkage == "ward")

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


class Pairs(NamedTuple):
    """Complete and average linkage; and Ward's, which follows from mean squared distances."""

    by_column: Floats
    metric: Metric
    reaches: Reaches
    first_sizes: Floats  # by point; empty if all are 1
    variances: Floats  # by slot, for Ward's linkage only

    @classmethod
    def of(
        cls, points: Floats, sizes: Floats, metric: Metric, takes_max: bool, context: Context
    ) -> "Pairs":
        size, by_column = len(points), metric.by_column(points)
        keeps_points = points.shape[1] > MEASURED_COLUMNS and 8 * size**2 < context.max_bytes / 2
        reaches = Reaches.of(size, takes_max, keeps_points)
        reaches.sizes[:] = sizes
        if keeps_points:
            _measure(metric.placed(points), by_column, metric, reaches, context)
        return cls(by_column, metric, reaches, sizes if sizes.max() > 1 else sizes[:0], np.empty(0))

    @classmethod
    def ward(cls, means: Floats, sizes: Floats, context: Context) -> "Pairs":
        """It keeps all distances, which in many columns is far quicker than `Centroids`."""
        metric = Metric.euclidean(means.shape[1]).unrooted()
        by_column, reaches = metric.by_column(means), Reaches.of(len(means), False, True)
        reaches.sizes[:] = sizes
        _measure(means, by_column, metric, reaches, context)
        return cls(by_column, metric, reaches, sizes, np.zeros(len(means)))

    def tidied(self) -> "Pairs":
        return self

    def nearest(self, cluster: int) -> tuple[int, float]:
        row, sizes = _row(self, cluster), self.reaches.sizes
        if self.reaches.takes_max:
            return closest(self.reaches, cluster, row)
        distances, variances = np.empty(len(row)), self.variances
        size = sizes[self.reaches.slot_of[cluster]]
        if len(variances):
            variance = variances[self.reaches.slot_of[cluster]]
            for slot in range(len(row)):
                within = (variance + variances[slot]) * size * sizes[slot]
                distances[slot] = abs(row[slot] - within) / (size + sizes[slot])
        else:
            for slot in range(len(row)):
                distances[slot] = row[slot] / (size * sizes[slot])
        return closest(self.reaches, cluster, distances)

    def merge(self, kept: int, gone: int) -> None:
        slot, freed = combine(self.reaches, kept, gone, _row(self, kept), _row(self, gone))
        if len(self.variances):
            row = _row(self, kept)
            self.variances[freed] = self.variances[len(row)]
            self.variances[slot] = row[slot] / (2 * self.reaches.sizes[slot] ** 2)


def _measure(
    points: Floats, by_column: Floats, metric: Metric, reaches: Reaches, context: Context
) -> None:
    """Fills each point's row with its distances, times the sizes at both ends."""
    sizes, between = reaches.sizes, reaches.rows[:-1]
    is_weighted = sizes.max() > 1

    def measure(first: int) -> None:
        rows, later = slice(first, first + BLOCK), slice(first + BLOCK, None)
        measure_block(points[rows], by_column, first, metric, between[rows])
        if is_weighted:
            between[rows, first:] *= sizes[rows, None] * sizes[first:]
        between[later, rows] = between[rows, later].T

    context.map(measure, range(0, len(points), BLOCK), "Measuring distances")


@kernel
def _row(pairs: Pairs, cluster: int) -> Floats:
    if pairs.reaches.row_of[cluster] != NO_ROW:
        return own_row(pairs.reaches, cluster)
    distances = np.empty(pairs.by_column.shape[1])
    measure_from(pairs.by_column[:, cluster], pairs.by_column, 0, pairs.metric, distances)
    sizes = pairs.first_sizes
    own = sizes[cluster] if len(sizes) else 1.0
    for point in range(len(sizes)):
        distances[point] *= own * sizes[point]
    return caught_up(pairs.reaches, distances, 0)
