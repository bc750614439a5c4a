"""Chameleon (Karypis, Han and Kumar 1999): cut the neighbour graph small, then merge the parts.

Noise is first taken out of the graph, since it would bridge clusters. One unlucky part or early
merge can join two clusters for good, so several cuts are tried, and the cleanest outcome is kept.
"""

from typing import TYPE_CHECKING

import numpy as np

from filone.arrays import Floats, Int32s
from filone.mining.clustering.methods.agglomeration import agglomerate, labels_after
from filone.mining.clustering.methods.interconnection import Candidate, Parts
from filone.mining.clustering.methods.islands import islands, may_have_islands
from filone.mining.clustering.methods.linkages import Centroids
from filone.mining.clustering.methods.neighbour_graph import Graph, neighbourhood
from filone.mining.clustering.methods.proximity import Neighbours, nearest_of
from filone.mining.clustering.methods.sampling import distinct_rows, has_many_columns, sample_rows
from filone.mining.clustering.params import OUTLIER, Clustering
from filone.mining.clustering.prototypes import prototypes
from filone.mining.clustering.space import count_distinct
from filone.mining.context import Context

if TYPE_CHECKING:
    from filone.mining.clustering.chameleon import ChameleonParams

PARTS, PARTS_PER_CLUSTER, PART_ROWS = 120, 6, 8
FINENESS = (1, 2, 0.5, 3, 0.7, 1.5)  # of each cut in turn, times the usual parts
SAMPLE, WIDE_SAMPLE = 200_000, 20_000  # in many columns, finding neighbours may be quadratic
RESTART_ROWS = 80_000


def chameleon(values: Floats, k: int, params: "ChameleonParams", context: Context) -> Clustering:
    most = params.sample_size or (WIDE_SAMPLE if has_many_columns(values) else SAMPLE)
    rows = sample_rows(len(values), max(most, PART_ROWS * k), context)
    points, places = distinct_rows(values[rows])
    # In an order that neither shuffling nor rotating the data changes.
    order = ((points - points.mean(axis=0)) ** 2).sum(axis=1).argsort(kind="stable")
    points = points[order]
    labels = _labels(points, count_distinct(points, k), params, context.stage(0, 0.9))
    points, clusters = points[labels >= 0], labels[labels >= 0]

    assigned = np.full(len(values), OUTLIER, np.int32)
    assigned[rows] = labels[order.argsort()[places]]
    is_open = assigned == OUTLIER
    is_open[rows] &= not params.mark_outliers
    assigned[is_open] = clusters[nearest_of(values[is_open], points, context.stage(0.9, 1))]
    return Clustering(assigned, prototypes(points, clusters), summary={"sample_rows": len(rows)})


def _labels(points: Floats, k: int, params: "ChameleonParams", context: Context) -> Int32s:
    """−1 for noise. Islands come last."""
    if k in (1, len(points)):
        return np.arange(len(points), dtype=np.int32) % k
    near = neighbourhood(points, k, context.stage(0, 0.4), params.neighbours)
    labels = islands(points, k if may_have_islands(near, k) else 1, context)
    is_main, k = labels < 0, k - int(labels.max()) - 1
    if not is_main.all():
        points = points[is_main]
        near = neighbourhood(points, k, context.for_part(), params.neighbours)
    found = _clusters(points, near, k, params, context.stage(0.4, 1)) if k > 1 else 0
    labels += np.max(found) + 1
    labels[is_main] = found
    return labels


def _clusters(
    points: Floats, near: Neighbours, k: int, params: "ChameleonParams", context: Context
) -> Int32s:
    graph, kept = Graph.of(near, k, params.noise_ratio)

    def attempt(number: int) -> list[Candidate]:
        usual = round(FINENESS[number % len(FINENESS)] * max(PARTS, PARTS_PER_CLUSTER * k))
        parts = min(max(params.parts or usual, 2 * k), graph.size // PART_ROWS)
        seed = int(np.random.default_rng([context.seed, number]).integers(1 << 31))
        cut = graph.cut(parts, seed) if parts >= 2 * k else np.arange(graph.size)
        return list(Parts(graph, graph.pieces(cut)).candidates(k, params.alpha))

    restarts = params.restarts or min(max(RESTART_ROWS // graph.size, 1), len(FINENESS))
    found = [one for some in context.map(attempt, range(restarts), "Merging") for one in some]
    # Where outcomes disagree, one may have the right border here and another there.
    agreed = graph.pieces(*(candidate.labels for candidate in found))
    found += Parts(graph, agreed).candidates(k, params.alpha)
    labels = np.full(len(points), OUTLIER, np.int32)
    labels[kept] = min(found, key=lambda candidate: candidate.cost).labels
    labels[labels >= 0] = _joined(points[labels >= 0], labels[labels >= 0], k)
    return labels


def _joined(points: Floats, labels: Int32s, k: int) -> Int32s:
    """If more than k clusters have no edge between them, the nearest join."""
    sizes = np.bincount(labels).astype(float)
    means = np.column_stack([np.bincount(labels, cells) / sizes for cells in points.T])
    joins = agglomerate(Centroids.of(means, sizes, "centroid"), len(sizes), k, Context())
    return labels_after(joins.ends, len(sizes))[labels]
