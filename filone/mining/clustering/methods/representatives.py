"""CURE (Guha, Rastogi and Shim 1998): merge the clusters whose representatives are closest.

No one setting suits all data. Much shrinking breaks long clusters and little lets noise chain
them; shedding outliers early loses sparse clusters, and late is too late where clusters overlap.
"""

from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Floats, Int32s, Ints
from filone.data.points import Points
from filone.mining.clustering.methods.agglomeration import agglomerate, labels_after
from filone.mining.clustering.methods.interconnection import Parts
from filone.mining.clustering.methods.islands import islands
from filone.mining.clustering.methods.neighbour_graph import Graph, neighbourhood
from filone.mining.clustering.methods.proximity import has_many_columns
from filone.mining.clustering.methods.sampling import distinct_rows, sample_rows
from filone.mining.clustering.methods.scattered import Scattered
from filone.mining.clustering.params import Clustering
from filone.mining.clustering.prototypes import prototypes
from filone.mining.clustering.report.description import centres_column
from filone.mining.clustering.space import Space, count_distinct, nearest_centres
from filone.mining.context import Context
from filone.tables.table import Table

if TYPE_CHECKING:
    from filone.mining.clustering.cure import CureParams

SAMPLE, WIDE_SAMPLE = 5000, 2500  # in many columns no search is pruned, so a run costs far more
REDUCTION = 3
ROWS_PER_CLUSTER = 20  # with fewer, a small cluster is no sign of outliers
NEAR_K = 3  # times k
TINY = 0.1  # of the mean size of k clusters
SHRINKS = (0.3, 0.2, 0.1, 0.4, 0.6)  # the usual one first
OUTLIER_STAGES = (0.06, 0.03, 0.015, 0.25)
GRAPH_ROWS = 4000  # or up to twice that, are enough to judge by
CLEAN = 0.05  # over √rows: a cost of cutting that leaves nothing to gain by other settings


class Setting(NamedTuple):
    shrink: float
    outlier_stage: float | None  # None if all rows are kept


class Outcome(NamedTuple):
    setting: Setting
    points: Floats  # that are no outliers
    labels: Int32s

    def representatives(self, most: int) -> tuple[Floats, Int32s]:
        return Scattered.of(self.points, self.labels, most, self.setting.shrink).representatives()


def cure(data: Points, k: int, params: "CureParams", context: Context) -> Clustering:
    is_wide = has_many_columns(data.values)
    most = params.sample_size or (WIDE_SAMPLE if is_wide else SAMPLE)
    rows = sample_rows(len(data), max(most, ROWS_PER_CLUSTER * k), context)
    points = data.values[rows]
    k = count_distinct(points, k)
    has_outliers = params.remove_outliers and len(points) >= ROWS_PER_CLUSTER * k
    apart = islands(points, k if has_outliers else 1, context)
    remote, points, k = points[apart >= 0], points[apart < 0], k - int(apart.max()) - 1

    shrinks = SHRINKS[: 1 if is_wide else None] if params.shrink is None else (params.shrink,)
    stages = OUTLIER_STAGES[: None if params.shrink is None else 1]
    stages = (params.outlier_stage,) if params.outlier_stage else stages
    settings = [Setting(*both) for both in product(shrinks, stages if has_outliers else [None])]
    setting, points, labels = _cleanest(points, k, settings, params, context)

    labels = np.append(labels, apart[apart >= 0] + labels.max() + 1)
    outcome = Outcome(setting, np.vstack([points, remote]), labels)
    chosen, owners = outcome.representatives(params.representatives)
    if len(points) < len(data):
        labels = owners[nearest_centres(data.values, chosen, context.threads)]
    table = pa.table({"cluster": owners, "point": centres_column(chosen, data.recipe)})
    summary = {"sample_rows": len(rows), **setting._asdict()}
    tables = {"representatives": Table.of(table)}
    return Clustering(labels, prototypes(chosen, owners), None, summary, tables)


def _cleanest(
    points: Floats, k: int, settings: list[Setting], params: "CureParams", context: Context
) -> Outcome:
    """The outcome that cuts the least out of the graph of nearest neighbours."""
    first = _merged(points, k, settings[0], params, context.stage(0, 1 / len(settings)))
    if len(settings) == 1 or k in (1, len(points)):
        return first
    distinct = distinct_rows(points)[0]
    distinct = distinct[:: max(len(distinct) // max(GRAPH_ROWS, ROWS_PER_CLUSTER * k), 1)]
    graph, kept = Graph.of(neighbourhood(distinct, k, context.for_part()), k)
    space = Space(distinct[kept], context.threads)

    def cost(outcome: Outcome) -> float:
        chosen, owners = outcome.representatives(params.representatives)
        used, labels = np.unique(owners[space.nearest(chosen).labels], return_inverse=True)
        costs = Parts(graph, labels.astype(np.int32)).costs(np.arange(len(used), dtype=np.int32), k)
        return float(costs.sum()) + k - len(used)

    def attempt(setting: Setting) -> tuple[float, Outcome]:
        outcome = _merged(points, k, setting, params, context.for_part())
        return cost(outcome), outcome

    tried = [(cost(first), first)]
    if tried[0][0] > CLEAN / graph.size**0.5:
        tried += context.stage(1 / len(settings), 1).map(attempt, settings[1:], "Merging")
    return min(tried, key=lambda each: each[0])[1]


def _merged(
    points: Floats, k: int, setting: Setting, params: "CureParams", context: Context
) -> Outcome:
    def merged(points: Floats, labels: Int32s, until: int, stage: Context) -> Int32s:
        count = int(labels.max()) + 1
        if count <= until:
            return labels
        clusters = Scattered.of(points, labels, params.representatives, setting.shrink)
        return labels_after(agglomerate(clusters, count, until, stage).ends, count)[labels]

    def reduced(part: Ints) -> Int32s:
        singles = np.arange(len(part), dtype=np.int32)
        return merged(points[part], singles, max(len(part) // REDUCTION, k), context.for_part())

    labels = np.arange(len(points), dtype=np.int32)
    if params.partitions > 1:
        shuffled, used = np.random.default_rng(context.seed).permutation(len(points)), 0
        parts = [np.sort(part) for part in np.array_split(shuffled, params.partitions) if len(part)]
        reductions = context.stage(0, 0.3).map(reduced, parts, "Merging")
        for part, found in zip(parts, reductions, strict=True):
            labels[part], used = found + used, used + int(found.max()) + 1
    if setting.outlier_stage:
        until = max(int(setting.outlier_stage * len(points)), NEAR_K * k)
        labels = merged(points, labels, until, context.stage(0.3, 0.8))
        points, labels = _without_small(points, labels, 3, k)
        labels = merged(points, labels, NEAR_K * k, context.stage(0.8, 0.9))
        points, labels = _without_small(points, labels, TINY * len(points) / k, k)
    return Outcome(setting, points, merged(points, labels, k, context.stage(0.9, 1)))


def _without_small(
    points: Floats, labels: Int32s, least: float, keep: int
) -> tuple[Floats, Int32s]:
    """Drops the clusters below that size, but never one of the `keep` largest."""
    sizes = np.bincount(labels)
    is_kept = sizes >= min(least, np.sort(sizes)[-keep:][0])
    numbers = (is_kept.cumsum() - 1).astype(np.int32)
    return points[is_kept[labels]], numbers[labels[is_kept[labels]]]
