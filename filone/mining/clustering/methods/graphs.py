"""Chameleon (Karypis, Han and Kumar 1999): cut the neighbour graph small, then merge the parts.

Noise is first taken out of the graph, since it would bridge clusters. One unlucky part or early
merge can join two clusters for good, so several cuts are tried, and the cleanest outcome is kept.
"""

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.chameleon import PART_ROWS, ChameleonParams
from filone.mining.clustering.methods.agglomeration import agglomerate, labels_after
from filone.mining.clustering.methods.interconnection import Candidate, Parts
from filone.mining.clustering.methods.islands import islands, may_have_islands
from filone.mining.clustering.methods.linkages import Centroids
from filone.mining.clustering.methods.neighbour_graph import Graph, neighbourhood
from filone.mining.clustering.methods.proximity import nearest_of
from filone.mining.clustering.methods.sampling import distinct_rows, sample_rows
from filone.mining.clustering.params import OUTLIER, Clustering
from filone.mining.clustering.prototypes import prototypes
from filone.mining.clustering.space import count_distinct
from filone.mining.context import Context

PARTS, PARTS_PER_CLUSTER = 120, 6
FINENESS = (1, 2, 0.5, 3, 0.7, 1.5)  # of each cut in turn, times the usual parts
RESTART_ROWS = 80_000


def chameleon(values: Floats, k: int, params: ChameleonParams, context: Context) -> Clustering:
    rows = sample_rows(len(values), params.most_rows(values.shape[1], k), context)
    firsts, places = _distinct_outwards(values if len(rows) == len(values) else values[rows])
    firsts = rows[firsts]
    params.check_memory(len(firsts), values.shape[1], k, context.max_bytes)
    labels = _labels(values, firsts, k, params, context.stage(0, 0.9))
    points, clusters = values[firsts[labels >= 0]], labels[labels >= 0]

    assigned = np.full(len(values), OUTLIER, np.int32)
    assigned[rows] = labels[places]
    is_open = assigned == OUTLIER
    is_open[rows] &= not params.mark_outliers
    assigned[is_open] = clusters[nearest_of(values[is_open], points, context.stage(0.9, 1))]
    return Clustering(assigned, prototypes(points, clusters), summary={"sample_rows": len(rows)})


def _distinct_outwards(points: Floats) -> tuple[Ints, Ints]:
    """As `distinct_rows`, in an order that neither shuffling nor rotating the data changes."""
    rows, places = distinct_rows(points)
    gaps = points[rows]
    gaps -= gaps.mean(axis=0)
    order = np.square(gaps, out=gaps).sum(axis=1).argsort(kind="stable")
    return rows[order], order.argsort()[places]


def _labels(
    values: Floats, rows: Ints, k: int, params: ChameleonParams, context: Context
) -> Int32s:
    """Of those distinct rows; −1 for noise. Islands come last."""
    if (k := count_distinct(values[rows], k)) in (1, len(rows)):
        return np.arange(len(rows), dtype=np.int32) % k
    labels, graph, kept = _islands_and_graph(values[rows], k, params, context.stage(0, 0.4))
    is_main, k = labels < 0, k - int(labels.max()) - 1
    found = np.full(is_main.sum(), OUTLIER if k > 1 else 0, np.int32)
    if k > 1:
        found[kept] = _clusters(graph, k, params, context.stage(0.4, 1))
        found[found >= 0] = _joined(values, rows[is_main][found >= 0], found[found >= 0], k)
    labels += found.max() + 1
    labels[is_main] = found
    return labels


def _islands_and_graph(
    points: Floats, k: int, params: ChameleonParams, context: Context
) -> tuple[Int32s, Graph, Ints]:
    """The graph is of the other points. Only it is held while METIS takes its own memory."""
    near = neighbourhood(points, k, context, params.neighbours)
    labels = islands(points, k if may_have_islands(near, k) else 1, context)
    if labels.max() >= 0:
        k -= int(labels.max()) + 1
        near = neighbourhood(points[labels < 0], k, context.for_part(), params.neighbours)
    return labels, *Graph.of(near, k, params.noise_ratio)


def _clusters(graph: Graph, k: int, params: ChameleonParams, context: Context) -> Int32s:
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
    return min(found, key=lambda candidate: candidate.cost).labels


def _joined(values: Floats, rows: Ints, labels: Int32s, k: int) -> Int32s:
    """If more than k clusters have no edge between them, the nearest join."""
    sizes = np.bincount(labels).astype(float)
    if len(sizes) <= k:
        return labels
    means = np.column_stack([np.bincount(labels, cells[rows]) / sizes for cells in values.T])
    joins = agglomerate(Centroids.of(means, sizes, "centroid"), len(sizes), k, Context())
    return labels_after(joins.ends, len(sizes))[labels]
