"""Chameleon (Karypis, Han and Kumar 1999): cut the neighbour graph small, then merge the parts.

Noise is first taken out of the graph, since it would bridge clusters.
"""

import math
import threading
from typing import TYPE_CHECKING

import numpy as np
import pymetis
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.methods.agglomeration import agglomerate, labels_after
from filone.mining.clustering.methods.islands import islands
from filone.mining.clustering.methods.linkages import Centroids
from filone.mining.clustering.methods.sampling import sample_rows
from filone.mining.clustering.params import OUTLIER, Clustering
from filone.mining.clustering.prototypes import prototypes
from filone.mining.clustering.report.scores import agreement
from filone.mining.clustering.space import count_distinct
from filone.mining.context import Context

if TYPE_CHECKING:
    from filone.mining.clustering.chameleon import ChameleonParams

PARTS, PARTS_PER_CLUSTER, PART_ROWS = 120, 6, 8
SHARPNESS = 3  # similarity falls with this power of distance, so that cuts follow sparse ground
SMALLEST = 0.01  # of the rows: less is a clump of noise, unless k is large
LOOSE_ROWS = 0.3  # while this share is still in small clusters, more large ones may form
RESTARTS, RESTART_ROWS = 7, 80_000
PART_IMBALANCE, HALF_IMBALANCE = 300, 100  # thousandths

_METIS = threading.Lock()  # its random numbers are global


def chameleon(values: Floats, k: int, params: "ChameleonParams", context: Context) -> Clustering:
    rows = sample_rows(len(values), max(params.sample_size, PART_ROWS * k), context)
    points = np.unique(values[rows], axis=0)
    # In an order that neither shuffling nor rotating the data changes.
    points = points[((points - points.mean(axis=0)) ** 2).sum(axis=1).argsort(kind="stable")]
    k = count_distinct(points, k)
    apart = islands(points, k, context)
    remote, points = points[apart >= 0], points[apart < 0]
    points, labels = _clusters(points, k - int(apart.max()) - 1, params, context)
    points, labels = (
        np.vstack([points, remote]),
        np.append(labels, apart[apart >= 0] + labels.max() + 1),
    )

    gaps, nearest = KDTree(points).query(values, workers=context.threads.count)
    assigned = labels[nearest]
    if params.mark_outliers:
        assigned[rows[gaps[rows] > 0]] = OUTLIER
    return Clustering(assigned, prototypes(points, labels), summary={"sample_rows": len(rows)})


def _clusters(
    points: Floats, k: int, params: "ChameleonParams", context: Context
) -> tuple[Floats, Int32s]:
    """The points that are no noise, and their clusters."""
    if k in (1, len(points)):
        return points, np.arange(len(points), dtype=np.int32) % k
    context.progress(0, "Finding neighbours")
    graph, kept = _neighbour_graph(points / np.ptp(points, axis=0).max(), k, params, context)
    points, runs = points[kept], []
    restarts = params.restarts or min(max(RESTART_ROWS // len(points), 1), RESTARTS)
    for run in range(restarts):
        seed = int(np.random.default_rng([context.seed, run]).integers(1 << 31))
        stage = context.stage(run / restarts, (run + 1) / restarts)
        runs.append(_Merging(graph, k, params, seed).labels(points, stage))
    labels = max(runs, key=lambda run: sum(agreement(run, r.astype(int))["ari"] or 0 for r in runs))
    return points[labels >= 0], labels[labels >= 0]


def _neighbour_graph(
    points: Floats, k: int, params: "ChameleonParams", context: Context
) -> tuple[sparse.csr_array, Ints]:
    """Between the points that are no noise, and which those are."""
    size = len(points)
    usual = max(min(round(2.6 * math.log(size)), size // k // 2), 2)
    count = min(params.neighbours or usual, size - 1)
    gaps, others = (
        part[:, 1:]
        for part in KDTree(points).query(points, count + 1, workers=context.threads.count)
    )
    sparseness = gaps.mean(axis=1)
    kept = np.flatnonzero(sparseness <= params.noise_ratio * sparseness[others].min(axis=1))
    kept = kept if len(kept) >= max(size // 2, 2 * k) else np.arange(size)
    reach = gaps + (sparseness[:, None] + sparseness[others]) / 2 + np.finfo(float).tiny
    weights = np.clip(np.median(reach) / reach, 1e-9, 1e9) ** SHARPNESS
    graph = sparse.csr_array(
        (weights.ravel(), others.ravel(), np.arange(0, weights.size + 1, count)), (size, size)
    )
    graph = graph[kept][:, kept]
    return graph.maximum(graph.T).tocsr(), kept


def _cut(graph: sparse.csr_array, parts: int, imbalance: int, seed: int) -> Ints:
    """By recursive bisection, each through the least weight that METIS finds."""
    if not graph.nnz or parts >= graph.shape[0]:
        return np.arange(graph.shape[0]) % parts
    weights = np.maximum(graph.data * (1000 / graph.data.max()), 1).astype(np.int64)
    edges = pymetis.CSRAdjacency(graph.indptr.astype(np.int64), graph.indices.astype(np.int64))
    options = pymetis.Options(seed=seed, ufactor=imbalance)
    with _METIS:
        return np.array(
            pymetis.part_graph(parts, edges, eweights=weights, recursive=True, options=options)[1]
        )


class _Merging:
    def __init__(
        self, graph: sparse.csr_array, k: int, params: "ChameleonParams", seed: int
    ) -> None:
        self._graph, self._k, self._alpha, self._seed = graph, k, params.alpha, seed
        size, edges = graph.shape[0], graph.tocoo()
        wanted = params.parts or min(max(PARTS, PARTS_PER_CLUSTER * k), size // PART_ROWS)
        parts = _cut(graph, max(wanted, k, 2), PART_IMBALANCE, seed)
        is_inner = parts[edges.row] == parts[edges.col]
        inner = sparse.coo_array(
            (edges.data[is_inner], (edges.row[is_inner], edges.col[is_inner])), graph.shape
        )
        count, self._labels = connected_components(inner, directed=False)
        self._sizes = np.bincount(self._labels)

        #: By cluster and neighbouring cluster: the weight and the number of edges between them.
        self._between: list[dict[int, Floats]] = [{} for _ in range(count)]
        ends = (
            self._labels[edges.row[~is_inner]].astype(int) * count
            + self._labels[edges.col[~is_inner]]
        )
        pairs, which, numbers = np.unique(ends, return_inverse=True, return_counts=True)
        for pair, *both in zip(
            pairs.tolist(), np.bincount(which, edges.data[~is_inner]), numbers, strict=True
        ):
            self._between[pair // count][pair % count] = np.array(both, float)
        self._cuts = [self._bisection(cluster) for cluster in range(count)]

    def labels(self, points: Floats, context: Context) -> Int32s:
        """Merges until k large clusters are left. Points in the small ones get −1."""
        k, sizes, total = self._k, self._sizes, len(points)
        large = min(min(SMALLEST, 0.1 / k) * total, np.sort(sizes)[-k:][0])
        scores = {
            (a, b): self._score(a, b)
            for a, others in enumerate(self._between)
            for b in others
            if a < b
        }
        best = self._labels.copy()
        while scores:
            context.progress(1 - np.count_nonzero(sizes) / len(sizes), "Merging")
            a, b = max(scores, key=scores.__getitem__)
            is_large = sizes >= large
            is_last = is_large[a] and is_large[b] and is_large.sum() == k
            if is_last and sizes[~is_large].sum() < LOOSE_ROWS * total:
                break
            for end in (a, b):
                for other in self._between[end]:
                    scores.pop((min(end, other), max(end, other)), None)
            self._merge(a, b)
            scores |= {(min(a, c), max(a, c)): self._score(a, c) for c in self._between[a]}
            if np.count_nonzero(sizes >= large) >= k:
                best = self._labels.copy()
        return _largest(points, best, large, k)

    def _merge(self, kept: int, gone: int) -> None:
        between = self._between
        for other, both in between[gone].items():
            del between[other][gone]
            if other != kept:
                between[kept][other] = between[other][kept] = between[kept].get(other, 0) + both
        between[gone] = {}
        self._labels[self._labels == gone] = kept
        self._sizes[kept] += self._sizes[gone]
        self._sizes[gone] = 0
        self._cuts[kept] = self._bisection(kept)

    def _bisection(self, cluster: int) -> tuple[float, int]:
        """The weight and the number of the edges that halving it cuts."""
        if self._sizes[cluster] < 4 or not self._between[cluster]:
            return 0, 0
        members = np.flatnonzero(self._labels == cluster)
        inner = self._graph[members][:, members]
        halves = _cut(inner, 2, HALF_IMBALANCE, self._seed)
        is_cut = np.repeat(halves, np.diff(inner.indptr)) < halves[inner.indices]
        return float(inner.data[is_cut].sum()), int(is_cut.sum())

    def _score(self, a: int, b: int) -> tuple[bool, float]:
        """Relative interconnectivity times closeness. Scraps with no inner edges go first."""
        (weight, edges), (weight_a, edges_a), (weight_b, edges_b) = (
            self._between[a][b],
            self._cuts[a],
            self._cuts[b],
        )
        if not edges_a or not edges_b:
            return True, weight
        size_a, size_b = self._sizes[a], self._sizes[b]
        usual = (size_a * weight_a / edges_a + size_b * weight_b / edges_b) / (size_a + size_b)
        return False, 2 * weight / (weight_a + weight_b) * (weight / edges / usual) ** self._alpha


def _largest(points: Floats, labels: Int32s, large: float, k: int) -> Int32s:
    """Numbers the large clusters. If more than k have no edge between them, the nearest join."""
    sizes = np.bincount(labels)
    kept = np.flatnonzero(sizes >= large)
    means = np.array([points[labels == cluster].mean(axis=0) for cluster in kept])
    joins = agglomerate(
        Centroids.of(means, sizes[kept].astype(float), "centroid"), len(kept), k, Context()
    )
    numbers = np.full(len(sizes), OUTLIER, np.int32)
    numbers[kept] = labels_after(joins.ends, len(kept))
    return numbers[labels]
