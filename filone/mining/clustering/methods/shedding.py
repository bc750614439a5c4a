"""CURE with one `shrink`: merge, shed the clusters that have hardly grown, and merge on."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.methods.agglomeration import agglomerate, labels_after
from filone.mining.clustering.methods.sampling import distinct_rows
from filone.mining.clustering.methods.scattered import Scattered
from filone.mining.clustering.params import renumbered
from filone.mining.context import Context

if TYPE_CHECKING:
    from filone.mining.clustering.cure import CureParams

REDUCTION = 3
NEAR_K = 3  # times k
TINY = 0.1  # of the mean size of k clusters


class Setting(NamedTuple):
    shrink: float
    outlier_stage: float | None  # None if all rows are kept


class Outcome(NamedTuple):
    setting: Setting
    points: Floats  # that are no outliers
    labels: Int32s

    def representatives(self, most: int) -> tuple[Floats, Int32s]:
        return Scattered.of(self.points, self.labels, most, self.setting.shrink).representatives()


class Run:
    """The merges before the first shedding are most of the work, so all stages share them."""

    def __init__(self, points: Floats, k: int, shrink: float, params: "CureParams") -> None:
        self.points, self.k, self._shrink, self.params = points, k, shrink, params
        self._start: Int32s | None = None
        self._ends = np.empty((0, 2), np.int64)  # between the clusters of the start

    def outcome(self, stage: float | None, context: Context) -> Outcome:
        points, k = self.points, self.k
        until = max(int(stage * len(points)), NEAR_K * k) if stage else k
        labels = self._shared(until, context.stage(0, 0.8))
        if stage:
            points, labels = self._shed(points, labels, 3, NEAR_K * k, context.stage(0.8, 0.9))
            tiny = TINY * len(points) / k
            points, labels = self._shed(points, labels, tiny, k, context.stage(0.9, 1))
        return Outcome(Setting(self._shrink, stage), points, labels)

    def _shed(
        self, points: Floats, labels: Int32s, least: float, until: int, context: Context
    ) -> tuple[Floats, Int32s]:
        """Drops the clusters below that size, and merges on."""
        points, labels = _without_small(points, labels, least, self.k)
        if len(points) == len(self.points):
            return points, self._shared(until, context)
        return points, self._merged(points, labels, until, context)

    def _shared(self, until: int, context: Context) -> Int32s:
        if self._start is None:
            self._start = self._partitioned(context.stage(0, 0.3))
        count = int(self._start.max()) + 1
        labels, left = (
            labels_after(self._ends, count),
            np.delete(np.arange(count), self._ends[:, 1]),
        )
        more = self._merges(self.points, labels[self._start], until, context.stage(0.3, 1))
        self._ends = np.vstack([self._ends, left[more]])
        return labels_after(self._ends[: max(count - until, 0)], count)[self._start]

    def _partitioned(self, context: Context) -> Int32s:
        """Equal rows start as one cluster, or they might all be shed as single rows."""
        distinct, places = distinct_rows(self.points)
        if self.params.partitions == 1:
            return places.astype(np.int32)

        def reduced(part: Ints) -> Int32s:
            equals = np.unique(places[part], return_inverse=True)[1].astype(np.int32)
            until = max(len(part) // REDUCTION, self.k)
            return self._merged(self.points[part], equals, until, context.for_part())

        count = min(self.params.partitions, len(distinct))
        homes = np.random.default_rng(context.seed).permutation(len(distinct))[places] % count
        parts = [np.flatnonzero(homes == home) for home in range(count)]
        labels, used = np.empty(len(places), np.int32), 0
        for part, found in zip(parts, context.map(reduced, parts, "Merging"), strict=True):
            labels[part], used = found + used, used + int(found.max()) + 1
        return labels

    def _merged(self, points: Floats, labels: Int32s, until: int, context: Context) -> Int32s:
        ends = self._merges(points, labels, until, context)
        return labels_after(ends, int(labels.max()) + 1)[labels]

    def _merges(self, points: Floats, labels: Int32s, until: int, context: Context) -> Ints:
        if (count := int(labels.max()) + 1) <= until:
            return self._ends[:0]
        clusters = Scattered.of(points, labels, self.params.representatives, self._shrink)
        return agglomerate(clusters, count, until, context).ends


def _without_small(
    points: Floats, labels: Int32s, least: float, keep: int
) -> tuple[Floats, Int32s]:
    """Drops the clusters below that size, but never one of the `keep` largest."""
    sizes = np.bincount(labels)
    is_kept = sizes >= min(least, np.sort(sizes)[-keep:][0])
    return points[is_kept[labels]], renumbered(labels[is_kept[labels]], is_kept)
