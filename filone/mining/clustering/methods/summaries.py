"""BIRCH: grow the tree within its budget, cluster its leaf entries, and label the rows."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from filone.arrays import Floats, Int32s
from filone.data.points import PointRecipe, Points
from filone.mining.clustering.distances import Metric
from filone.mining.clustering.methods.agglomeration import Linkage, agglomerate, labels_after
from filone.mining.clustering.methods.cf_tree import (
    ENTRIES,
    Features,
    Tree,
    insert,
    merged_diameters,
)
from filone.mining.clustering.methods.linkages import MEASURED_COLUMNS, Centroids, Pairs
from filone.mining.clustering.params import Clustering, occupied, renumbered
from filone.mining.clustering.prototypes import prototypes
from filone.mining.clustering.report.description import centres_column
from filone.mining.clustering.space import Space, first_members, nearest_centres
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context, Parcel
from filone.tables.table import Table

if TYPE_CHECKING:
    from filone.mining.clustering.birch import BirchParams

CHUNK_ROWS = 1 << 16
MERGING_SHARE = 0.4  # a raised threshold would let this share of the entries merge
LEAST_RAISE = 1.02
MAX_ITERATIONS = 100
FEW_ENTRIES = 2000  # whose distances take 32 MB


class Summaries:
    def __init__(
        self, points: Points, params: "BirchParams", earlier: Parcel | None, context: Context
    ) -> None:
        self._params, self._recipe, values = params, points.recipe, points.values
        self._threshold = params.threshold or 0.0
        self._tree = Tree.empty(params.branching, values.shape[1])
        self._metric = Metric.euclidean(values.shape[1]).unrooted()
        if earlier:
            self._recipe = PointRecipe(**earlier.fields["preparation"])
            values = self._recipe.complete_and_scale(values.copy())
            self._threshold = max(self._threshold, earlier.fields["threshold"])
            self._tree = Tree.unpacked(earlier.arrays)
        for start in range(0, len(values), CHUNK_ROWS):
            context.progress(
                start / len(values), f"Growing the tree: {self._tree.state[ENTRIES]:,} entries"
            )
            chunk = values[start : start + CHUNK_ROWS]
            self._add(Features(np.ones(len(chunk)), chunk, np.zeros(len(chunk))))
        if params.threshold is not None and self._threshold > params.threshold:
            context.warn(
                f"The threshold was raised to {self._threshold:.4g}, to keep within max_entries."
            )
        self._points = replace(points, values=values, recipe=self._recipe)
        self._entries = self._tree.leaves()

    def cluster(self, k: int | None, context: Context) -> Clustering:
        counts, means, squares = self._entries
        groups = self._groups(min(k or len(counts), len(counts)), context)
        centres = _weighted_means(self._entries, groups)
        labels = nearest_centres(self._points.values, centres, context.threads)
        if self._params.model is None:  # or else a cluster may have only earlier rows
            is_used = occupied(labels, len(centres))
            centres, labels = centres[is_used], renumbered(labels, is_used)
        entries = {
            "size": counts.astype(np.int64),
            "radius": np.sqrt(squares / counts),
            "diameter": np.sqrt(2 * squares / np.maximum(counts - 1, 1)),
            "center": centres_column(means, self._recipe),
            "cluster": nearest_centres(means, centres, context.threads),
        }
        fields = {"threshold": self._threshold}
        summary = {
            "threshold": self._threshold,
            "entries": len(counts),
            "tree_rows": int(counts.sum()),
        }
        learned = Parcel(fields, prototypes(centres).arrays | self._tree.packed())
        tables = {"entries": Table.of(pa.table(entries))}
        return Clustering(labels, learned, centres, summary, tables, self._points)

    def _add(self, features: Features) -> None:
        budget, done = self._params.max_entries or 0, 0
        while True:
            done = insert(self._tree, features, done, self._threshold, budget, self._metric)
            if self._tree.state[ENTRIES] > budget:
                self._rebuild()
            elif done < len(features.counts):
                self._tree = self._tree.enlarged()
            else:
                return

    def _rebuild(self) -> None:
        diameters = np.sort(merged_diameters(self._tree, self._metric))
        diameters = diameters[np.isfinite(diameters)]
        wanted = diameters[int(MERGING_SHARE * len(diameters))] if len(diameters) else 0
        entries = self._tree.leaves()
        fallback = 1e-6 * np.ptp(entries.means, axis=0).max()
        self._threshold = float(max(wanted, LEAST_RAISE * self._threshold) or fallback)
        self._tree = Tree.empty(self._tree.counts.shape[1] - 1, entries.means.shape[1])
        self._add(entries)

    def _groups(self, k: int, context: Context) -> Int32s:
        counts, means, _ = self._entries
        if k == len(counts):
            return np.arange(k, dtype=np.int32)
        linkage = "centroid" if self._params.final == "centroid" else "ward"
        if linkage == "ward" and means.shape[1] > MEASURED_COLUMNS and len(means) <= FEW_ENTRIES:
            entries: Linkage = Pairs.ward(means, counts, context.for_part())
        else:
            entries = Centroids.of(means, counts, linkage)
        merges = agglomerate(entries, len(counts), k, context)
        groups, space = labels_after(merges.ends, len(counts)), Space(means, context.threads)
        for _ in range(MAX_ITERATIONS if self._params.final == "kmeans" else 0):
            nearest = space.nearest(_weighted_means(self._entries, groups)).labels
            if np.array_equal(nearest, groups) or len(np.unique(nearest)) < k:
                break
            groups = nearest
        return groups


@kernel
def _weighted_means(entries: Features, groups: Int32s) -> Floats:
    counts, means, _ = entries
    firsts = first_members(groups, groups.max() + 1)
    centres, sizes = np.zeros((len(firsts), means.shape[1])), np.zeros(len(firsts))
    for entry, group in enumerate(groups):
        count, first = counts[entry], firsts[group]
        sizes[group] += count
        for column in range(means.shape[1]):
            centres[group, column] += count * (means[entry, column] - means[first, column])
    for group, first in enumerate(firsts):
        for column in range(means.shape[1]):
            centres[group, column] = means[first, column] + centres[group, column] / sizes[group]
    return centres
