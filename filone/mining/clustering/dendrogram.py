"""Merges, numbered as SciPy does: the points from 0, then each merge's cluster in turn."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Bools, Floats, Int32s, Ints
from filone.data.points import PointRecipe
from filone.errors import InvalidError
from filone.mining.algorithm import Preview
from filone.mining.clustering.distances import Metric
from filone.mining.clustering.params import Clusterer, Clustering
from filone.mining.clustering.prototypes import prototypes
from filone.mining.clustering.report.points import describe_points
from filone.mining.compiled.kernel import inlined_kernel, kernel
from filone.mining.context import Context, Parcel
from filone.tables.table import Table


class Dendrogram(NamedTuple):
    left: Ints
    right: Ints
    height: Floats
    size: Ints

    @classmethod
    def of_links(cls, ends: Ints, heights: Floats) -> "Dendrogram":
        """From the merges in order, each given by any one point of either cluster."""
        left, right, sizes = _numbered(ends)
        return cls(left, right, heights, sizes)

    def cut(self, k: int | None, height: float | None) -> Int32s:
        """Without k, keeps the merges that are no higher than `height`, nor have one that is."""
        points = len(self.left) + 1
        if k is not None and k > points:
            raise InvalidError(f"k: {k} is more than the {points} rows; lower it.")
        is_made = self.height <= (height or 0)  # equal points are never parted
        if k is not None:
            is_made[: points - k] = True
        return _labels(self.left, self.right, is_made)


def hierarchy(
    tree: Dendrogram, points: Floats, metric: Metric, height: float | None, **summary: float | None
) -> Clusterer:
    def cut(k: int | None, _: Context) -> Clustering:
        labels = tree.cut(k, height)
        merges = {"merges": Table.of(pa.table(tree._asdict()))}
        learned, previews = prototypes(points, labels, metric), {"merges": Preview("-height")}
        return Clustering(labels, learned, None, summary, merges, previews=previews)

    return cut


def recut(
    learned: Parcel, table: Callable[[str], Table], name: str, k: int | None, height: float | None
) -> Table:
    """One of a finished job's tables, as another cut would have made it."""
    merges = pa.concat_batches(list(table("merges").chunks()))
    labels = Dendrogram(*(np.array(column) for column in merges)).cut(k, height)
    if name == "assignments":
        rows = pa.Table.from_batches(table(name).chunks())
        return Table.of(rows.set_column(rows.num_columns - 1, "cluster", pa.array(labels)))
    recipe, points = PointRecipe(**learned.fields["preparation"]), learned.arrays["points"]
    return describe_points(points, recipe, Clustering(labels, learned), Context()).tables[name]


@kernel
def _numbered(ends: Ints) -> tuple[Ints, Ints, Ints]:
    points = len(ends) + 1
    parents, sizes = np.arange(2 * points - 1), np.ones(2 * points - 1, np.int64)
    left, right = np.empty(len(ends), np.int64), np.empty(len(ends), np.int64)
    for merge in range(len(ends)):
        a, b = root_of(parents, ends[merge, 0]), root_of(parents, ends[merge, 1])
        left[merge], right[merge] = min(a, b), max(a, b)
        parents[a] = parents[b] = points + merge
        sizes[points + merge] = sizes[a] + sizes[b]
    return left, right, sizes[points:]


@inlined_kernel
def root_of(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _labels(left: Ints, right: Ints, is_made: Bools) -> Int32s:
    """Clusters are numbered in order of their first point."""
    points = len(left) + 1
    parents, is_whole = np.arange(2 * points - 1), np.ones(2 * points - 1, np.bool_)
    for merge in range(len(left)):
        is_whole[points + merge] = (
            is_made[merge] and is_whole[left[merge]] and is_whole[right[merge]]
        )
        if is_whole[points + merge]:
            parents[left[merge]] = parents[right[merge]] = points + merge
    labels, numbers, used = np.empty(points, np.int32), np.full(len(parents), -1), 0
    for point in range(points):
        root = root_of(parents, point)
        if numbers[root] < 0:
            numbers[root] = used
            used += 1
        labels[point] = numbers[root]
    return labels
