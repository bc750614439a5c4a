"""The course of every clustering job: sweep k if asked to, cluster, and describe the clusters."""

from dataclasses import replace
from typing import Any

import pyarrow as pa

from filone.data.points import Points
from filone.data.selection import beside
from filone.data.sets import Sets
from filone.mining.algorithm import Model, Preview, Result, Source
from filone.mining.clustering.params import Clusterer, Clustering, ClusterParams
from filone.mining.clustering.report.description import Description
from filone.mining.clustering.report.points import describe_points
from filone.mining.clustering.report.scores import agreement
from filone.mining.clustering.report.sets import describe_sets
from filone.mining.context import Context, Parcel, Part
from filone.tables.table import Table

SPREAD_ROWS = 5000  # below this, a k is done sooner than it is sent to another worker
SWEPT = ("sse", "cost", "silhouette", "davies_bouldin", "calinski_harabasz", "ari", "nmi")


def run(source: Source[Points | Sets], params: ClusterParams, context: Context) -> Result:
    data, is_sweep = source.whole(), isinstance(params.k, list)
    params.check_rows(len(data))
    shared = 0 if params.runs_per_k else 0.8
    cluster = params.clusterer(source, context.stage(0, shared))
    context, k, tables = context.stage(shared, 1), params.ks[0], {}
    if is_sweep:
        scores = _sweep(source, params, cluster, context.stage(0, 0.8))
        best = max(scores, key=lambda row: -2 if row["silhouette"] is None else row["silhouette"])
        rows = [row | {"recommended": row is best} for row in scores]
        context, k, tables = context.stage(0.8, 1), best["k"], {"sweep": _sweep_table(rows)}

    clustering = cluster(k, context)
    described = _describe(data, clustering, context)
    if k is not None and described.summary["k"] != k:
        context.warn(
            f"The data gives {described.summary['k']} cluster(s), not {k}. {params.why_not_k}"
        )
    assignments = Table.of(beside(data.labels, pa.table({"cluster": clustering.labels})))
    tables = {"assignments": assignments, **described.tables, **clustering.tables, **tables}
    learned = Parcel(clustering.learned.fields | described.fields, clustering.learned.arrays)
    model = Model(described.inputs, learned, tables=("clusters",))
    previews = {"clusters": Preview("-size")} | clustering.previews
    return Result(described.summary, tables, previews, model)


def score_part(source: Source[Any], params: ClusterParams, part: Part, context: Context) -> Parcel:
    k = params.ks[part.number]
    return Parcel(_scores(source.whole(), params.clusterer(source, context), k, context))


def _sweep(
    source: Source[Any], params: ClusterParams, cluster: Clusterer, context: Context
) -> list[dict[str, Any]]:
    data, note = source.whole(), "Trying each k"
    if params.runs_per_k and len(data) >= SPREAD_ROWS:
        parts = context.spread(score_part, source, params, parts=len(params.ks), note=note)
        return [part.fields for part in parts]
    return context.map(lambda k: _scores(data, cluster, k, context.for_part()), params.ks, note)


def _scores(
    data: Points | Sets, cluster: Clusterer, k: int | None, context: Context
) -> dict[str, Any]:
    quiet = replace(context, warn=lambda _: None)  # only the chosen k's warnings matter
    summary = _describe(data, cluster(k, quiet), quiet).summary
    return {"k": k, "clusters": summary["k"]} | {n: summary[n] for n in SWEPT if n in summary}


def _sweep_table(rows: list[dict[str, Any]]) -> Table:
    table = pa.Table.from_pylist(rows)
    fields = [f.with_type(pa.float64()) if f.name in SWEPT else f for f in table.schema]
    return Table.of(table.cast(pa.schema(fields)))


def _describe(data: Points | Sets, clustering: Clustering, context: Context) -> Description:
    labels = clustering.labels
    if isinstance(data, Points):
        points = clustering.points or data
        described = describe_points(points.values, points.recipe, clustering, context)
    else:
        described = describe_sets(data.baskets, labels, context)
    counts = {"k": clustering.count, "rows": len(labels), "outliers": int((labels < 0).sum())}
    known = {} if data.classes is None else agreement(labels, data.classes)
    summary = counts | described.summary | {"converged": True} | clustering.summary | known
    return described._replace(summary=summary)
