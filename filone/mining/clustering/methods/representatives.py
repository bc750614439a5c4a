"""CURE (Guha, Rastogi and Shim 1998): merge the clusters whose representatives are closest."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Floats, Int32s, Ints
from filone.data.points import Points
from filone.mining.clustering.distances import Metric, copy_point, measure_from, unrooted
from filone.mining.clustering.methods.agglomeration import agglomerate, labels_after
from filone.mining.clustering.methods.islands import islands
from filone.mining.clustering.methods.linkages import renumber
from filone.mining.clustering.methods.sampling import sample_rows
from filone.mining.clustering.params import Clustering
from filone.mining.clustering.prototypes import prototypes
from filone.mining.clustering.report.description import centres_column
from filone.mining.clustering.space import Space, count_distinct
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context
from filone.tables.table import Table

if TYPE_CHECKING:
    from filone.mining.clustering.cure import CureParams

REDUCTION = 3
ROWS_PER_CLUSTER = 20  # with fewer, a small cluster is no sign of outliers
NEAR_K = 3  # times k
TINY = 0.1  # of the mean size of k clusters


def cure(data: Points, k: int, params: "CureParams", context: Context) -> Clustering:
    rows = sample_rows(len(data), max(params.sample_size, ROWS_PER_CLUSTER * k), context)
    points = data.values[rows]
    k = count_distinct(points, k)
    has_outliers = params.remove_outliers and len(points) >= ROWS_PER_CLUSTER * k
    apart = islands(points, k if has_outliers else 1, context)
    remote, points, k = points[apart >= 0], points[apart < 0], k - int(apart.max()) - 1

    def merged(points: Floats, labels: Int32s, until: int, stage: Context) -> Int32s:
        count = int(labels.max()) + 1
        ends, _ = agglomerate(Scattered.of(points, labels, params), count, until, stage)
        return labels_after(ends, count)[labels]

    def reduced(part: Ints) -> Int32s:
        singles = np.arange(len(part), dtype=np.int32)
        return merged(points[part], singles, max(len(part) // REDUCTION, k), context.for_part())

    shuffled = np.random.default_rng(context.seed).permutation(len(points))
    parts = [np.sort(part) for part in np.array_split(shuffled, params.partitions) if len(part)]
    labels, used = np.empty(len(points), np.int32), 0
    for part, found in zip(
        parts, context.stage(0, 0.6).map(reduced, parts, "Merging"), strict=True
    ):
        labels[part], used = found + used, used + int(found.max()) + 1
    if has_outliers:
        until = max(int(params.outlier_stage * len(points)), NEAR_K * k)
        labels = merged(points, labels, until, context.stage(0.6, 0.8))
        points, labels = _without_small(points, labels, 3, NEAR_K * k)
        labels = merged(points, labels, NEAR_K * k, context.stage(0.8, 0.9))
        points, labels = _without_small(points, labels, TINY * len(points) / k, k)
    labels = merged(points, labels, k, context.stage(0.9, 0.95))

    if len(remote):
        points, labels = (
            np.vstack([points, remote]),
            np.append(labels, apart[apart >= 0] + labels.max() + 1),
        )

    final = Scattered.of(points, labels, params)
    chosen, owners = final.pool.T[: final.used[0]].copy(), final.owners[: final.used[0]]
    if len(remote) or len(points) < len(data):
        labels = owners[Space(data.values, context.threads).nearest(chosen).labels]
    table = pa.table({"cluster": owners, "point": centres_column(chosen, data.recipe)})
    summary, tables = {"sample_rows": len(rows)}, {"representatives": Table.of(table)}
    return Clustering(labels, prototypes(chosen, owners), None, summary, tables)


def _without_small(
    points: Floats, labels: Int32s, least: float, keep: int
) -> tuple[Floats, Int32s]:
    """Drops the clusters below that size, but never one of the `keep` largest."""
    sizes = np.bincount(labels)
    is_kept = sizes >= min(least, np.sort(sizes)[-keep:][0])
    numbers = (is_kept.cumsum() - 1).astype(np.int32)
    return points[is_kept[labels]], numbers[labels[is_kept[labels]]]


class Scattered(NamedTuple):
    """Squared distances between the closest representatives, which all share one pool."""

    points: Floats
    firsts: Ints  # by slot: the start of a ring of its points
    following: Ints  # by point
    pool: Floats  # by column
    owners: Int32s
    used: Ints  # in one cell
    metric: Metric
    most: int
    shrink: float

    @classmethod
    def of(cls, points: Floats, labels: Int32s, params: "CureParams") -> "Scattered":
        order = labels.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
        following = np.empty(len(points), np.int64)
        following[order] = np.roll(order, -1)
        following[order[np.roll(starts, -1) - 1]] = order[starts]
        pool, owners = np.empty(points.shape[::-1]), np.empty(len(points), np.int32)
        metric, shape = (
            unrooted(Metric.euclidean(points.shape[1])),
            (params.representatives, float(params.shrink)),
        )
        scattered = cls(
            points, order[starts], following, pool, owners, np.zeros(1, int), metric, *shape
        )
        _represent(scattered, 0, len(starts))
        return scattered

    def measure(self, slot: int, out: Floats) -> None:
        owners = self.owners[: self.used[0]]
        least, row = np.full(len(owners), np.inf), np.empty(len(owners))
        for own in _places_of(owners, slot, slot):
            measure_from(self.pool[:, own], self.pool, 0, self.metric, row)
            for other in range(len(row)):
                least[other] = min(least[other], row[other])
        out[:] = np.inf
        for other in range(len(owners)):
            out[np.uint32(owners[other])] = min(out[np.uint32(owners[other])], least[other])

    def merge(self, kept: int, gone: int, last: int) -> None:
        owners, firsts, following = self.owners, self.firsts, self.following
        for place in _places_of(owners[: self.used[0]], kept, gone)[::-1]:
            self.used[0] -= 1
            owners[place] = owners[self.used[0]]
            copy_point(self.pool, self.used[0], place)
        a, b = firsts[kept], firsts[gone]
        following[a], following[b] = following[b], following[a]  # two rings become one
        firsts[gone] = firsts[last]
        renumber(owners[: self.used[0]], kept, gone, last)
        _represent(self, kept, kept + 1)


@kernel
def _places_of(owners: Int32s, a: int, b: int) -> list[int]:
    places, one, other = [0][:0], np.int32(a), np.int32(b)
    for start in range(0, len(owners), 128):
        some, is_here = owners[start : start + 128], False
        for place in range(len(some)):
            is_here |= (some[place] == one) | (some[place] == other)
        for place in range(len(some) if is_here else 0):
            if some[place] == one or some[place] == other:
                places.append(start + place)
    return places


@kernel
def _represent(clusters: Scattered, first: int, stop: int) -> None:
    """Picks the point farthest from the mean, then each farthest from its nearest pick."""
    points, following, used = clusters.points, clusters.following, clusters.used
    for slot in range(first, stop):
        members = [clusters.firsts[slot]]
        while following[members[-1]] != members[0]:
            members.append(following[members[-1]])
        by_column = np.empty((points.shape[1], len(members) + 1))  # the last is their mean
        for column in range(points.shape[1]):
            origin, total = points[members[0], column], 0.0
            for place, member in enumerate(members):
                by_column[column, place] = points[member, column]
                total += points[member, column] - origin
            by_column[column, -1] = origin + total / len(members)

        gaps, row = np.empty(len(members)), np.empty(len(members))
        measure_from(by_column[:, -1], by_column, 0, clusters.metric, gaps)
        for picked in range(min(clusters.most, len(members))):
            pick = gaps.argmax()
            if picked and not gaps[pick]:
                break
            for column in range(len(by_column)):
                own, mean = by_column[column, pick], by_column[column, -1]
                clusters.pool[column, used[0]] = own + clusters.shrink * (mean - own)
            clusters.owners[used[0]] = slot
            used[0] += 1
            measure_from(by_column[:, pick], by_column, 0, clusters.metric, row)
            for place in range(len(row)):
                gaps[place] = min(gaps[place], row[place]) if picked else row[place]
