"""CURE (Guha, Rastogi and Shim 1998): merge the clusters whose representatives are closest.

No one setting suits all data. Much shrinking breaks long clusters and little lets noise chain
them; shedding outliers early loses sparse clusters, and late is too late where clusters overlap.
"""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from filone.data.points import Points
from filone.mining.clustering.methods.interconnection import Parts
from filone.mining.clustering.methods.islands import islands
from filone.mining.clustering.methods.neighbour_graph import Graph, neighbourhood
from filone.mining.clustering.methods.sampling import distinct_rows, has_many_columns, sample_rows
from filone.mining.clustering.methods.shedding import Outcome, Run
from filone.mining.clustering.params import Clustering, occupied, renumbered
from filone.mining.clustering.prototypes import prototypes
from filone.mining.clustering.report.description import centres_column
from filone.mining.clustering.space import Space, count_distinct, nearest_centres
from filone.mining.context import Context
from filone.tables.table import Table

if TYPE_CHECKING:
    from filone.mining.clustering.cure import CureParams

SAMPLE, WIDE_SAMPLE = 5000, 2500  # in many columns no search is pruned, so a run costs far more
ROWS_PER_CLUSTER = 20  # with fewer, a small cluster is no sign of outliers
SHRINKS = (0.3, 0.2, 0.1, 0.4, 0.6, 0.9)  # the usual one first
WIDE_SHRINKS = (0, 0.9)  # in many columns, whatever has shrunk is near to all, and swallows them
OUTLIER_STAGES = (0.06, 0.03, 0.015, 0.12, 0.25, 0.4)
GRAPH_ROWS = 4000  # or up to twice that, are enough to judge by
CLEAN = 0.05  # over √rows: a cost of cutting that leaves nothing to gain by other settings


def cure(data: Points, k: int, params: "CureParams", context: Context) -> Clustering:
    is_wide = has_many_columns(data.values.shape[1])
    most = params.sample_size or (WIDE_SAMPLE if is_wide else SAMPLE)
    rows = sample_rows(len(data), max(most, ROWS_PER_CLUSTER * k), context)
    points = data.values[rows]
    k = count_distinct(points, k)
    has_outliers = params.remove_outliers and len(points) >= ROWS_PER_CLUSTER * k
    apart = islands(points, k if has_outliers else 1, context)
    remote, points, k = points[apart >= 0], points[apart < 0], k - int(apart.max()) - 1

    shrinks = (WIDE_SHRINKS if is_wide else SHRINKS) if params.shrink is None else (params.shrink,)
    stages = OUTLIER_STAGES[: None if params.shrink is None else 1]
    stages = (params.outlier_stage,) if params.outlier_stage else stages
    runs = [Run(points, k, shrink, params) for shrink in shrinks]
    setting, points, labels = _cleanest(runs, stages if has_outliers else [None], context)

    labels = np.append(labels, apart[apart >= 0] + labels.max() + 1)
    outcome = Outcome(setting, np.vstack([points, remote]), labels)
    chosen, owners = outcome.representatives(params.representatives)
    if len(points) < len(data):
        labels = owners[nearest_centres(data.values, chosen, context.threads)]
        is_used = occupied(labels, int(owners.max()) + 1)
        chosen, owners = chosen[is_used[owners]], owners[is_used[owners]]
        labels, owners = renumbered(labels, is_used), renumbered(owners, is_used)
    table = pa.table({"cluster": owners, "point": centres_column(chosen, data.recipe)})
    summary = {"sample_rows": len(rows), **setting._asdict()}
    tables = {"representatives": Table.of(table)}
    return Clustering(labels, prototypes(chosen, owners), None, summary, tables)


def _cleanest(runs: list[Run], stages: Sequence[float | None], context: Context) -> Outcome:
    """The outcome that cuts the least out of the graph of nearest neighbours."""
    points, k, share = runs[0].points, runs[0].k, 1 / (len(runs) + (len(stages) > 1))
    first = runs[0].outcome(stages[0], context.stage(0, share))
    if len(runs) * len(stages) == 1 or k in (1, len(points)):
        return first
    rows = distinct_rows(points)[0]
    distinct = points[rows[:: max(len(rows) // max(GRAPH_ROWS, ROWS_PER_CLUSTER * k), 1)]]
    graph, kept = Graph.of(neighbourhood(distinct, k, context.for_part()), k)
    space = Space(distinct[kept], context.threads)

    def judged(outcome: Outcome) -> tuple[float, Outcome]:
        chosen, owners = outcome.representatives(runs[0].params.representatives)
        used, labels = np.unique(owners[space.nearest(chosen).labels], return_inverse=True)
        costs = Parts(graph, labels.astype(np.int32)).costs(np.arange(len(used), dtype=np.int32), k)
        return float(costs.sum()) + k - len(used), outcome

    def attempt(run: Run) -> list[tuple[float, Outcome]]:
        others = stages[run is runs[0] :]
        return [judged(run.outcome(stage, context.for_part())) for stage in others]

    tried = [judged(first)]
    if tried[0][0] > CLEAN / graph.size**0.5:
        tried += chain(*context.stage(share, 1).map(attempt, runs, "Merging"))
    return min(tried, key=lambda each: each[0])[1]
