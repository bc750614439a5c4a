"""Models that give a row the cluster of its nearest prototype: a centre, or some other point."""

from typing import Any

import numpy as np
import pyarrow as pa

from filone.arrays import Floats, Int32s
from filone.data.points import PointRecipe
from filone.mining.algorithm import Predictor
from filone.mining.clustering.distances import Metric, first_least, measure_from
from filone.mining.clustering.space import Space
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Parcel
from filone.threads import Threads


def prototypes(
    points: Floats, clusters: Int32s | None = None, metric: Metric | None = None
) -> Parcel:
    """Without `clusters`, each point is the centre of its own. The metric defaults to Euclid's."""
    arrays: dict[str, Any] = {"centers": points}
    if clusters is not None:
        arrays = {"points": points, "clusters": clusters}
    if metric is None:
        return Parcel({}, arrays)
    shape = {"is_rooted": metric.is_rooted, "is_angular": metric.is_angular}
    return Parcel({"metric": shape}, arrays | {"terms": metric.terms, "weights": metric.weights})


def metric_of(learned: Parcel, columns: int) -> Metric:
    if "metric" not in learned.fields or learned.fields["metric"]["is_rooted"]:
        return Metric.euclidean(columns)
    return Metric(learned.arrays["terms"], learned.arrays["weights"], **learned.fields["metric"])


def predictor(learned: Parcel) -> Predictor:
    recipe = PointRecipe(**learned.fields["preparation"])
    points = learned.arrays["points" if "points" in learned.arrays else "centers"]
    clusters = learned.arrays.get("clusters", np.arange(len(points), dtype=np.int32))
    metric = metric_of(learned, points.shape[1])
    by_column = None if metric.is_euclidean else metric.by_column(points)

    def predict(table: pa.Table, _: int) -> pa.Table:
        rows = recipe.apply(table)
        if by_column is None:
            space = Space(rows, Threads())
            places = space.nearest(points).labels
            distances = np.sqrt(space.squared_errors(points, places))
        else:
            places, distances = _nearest(metric.by_column(rows), by_column, metric)
        return pa.table({"cluster": clusters[places], "distance": distances})

    return predict


@kernel
def _nearest(rows: Floats, by_column: Floats, metric: Metric) -> tuple[Int32s, Floats]:
    places, distances = np.empty(rows.shape[1], np.int32), np.empty(rows.shape[1])
    to_each = np.empty(by_column.shape[1])
    for row in range(len(places)):
        measure_from(rows[:, row], by_column, 0, metric, to_each)
        places[row] = first_least(to_each)
        distances[row] = to_each[places[row]]
    return places, distances
