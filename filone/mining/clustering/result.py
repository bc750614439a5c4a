"""The tables, summary and model of a clustering around centres."""

from typing import Any

import numpy as np
import pyarrow as pa

from filone.arrays import Floats, Int32s
from filone.data.points import PointRecipe, Points
from filone.data.selection import beside
from filone.mining.algorithm import Model, Predictor, Preview, Result
from filone.mining.clustering.scores import agreement, silhouette
from filone.mining.clustering.space import Space
from filone.mining.context import Context, Parcel
from filone.tables.table import Table
from filone.threads import Threads


def centre_result(
    points: Points,
    centres: Floats,
    labels: Int32s,
    errors: Floats,
    details: dict[str, Any],
    context: Context,
) -> Result:
    """`errors` is each cluster's sum of squared distances."""
    mean_silhouette, sampled = silhouette(points.values, labels, context)
    summary = {
        "k": len(centres),
        "rows": len(labels),
        "sse": float(errors.sum()),
        "silhouette": mean_silhouette,
        "silhouette_rows": sampled,
        **details,
        **(agreement(labels, points.classes) if points.classes is not None else {}),
    }
    by_column = np.ascontiguousarray(points.recipe.original_units(centres).T)
    clusters = {
        "cluster": np.arange(len(centres)),
        "size": np.bincount(labels, minlength=len(centres)),
        "center": pa.StructArray.from_arrays(list(by_column), points.recipe.columns),
        "sse": errors,
    }
    assignments = beside(points.labels, pa.table({"cluster": labels}))
    return Result(
        summary,
        {"assignments": Table.of(assignments), "clusters": Table.of(pa.table(clusters))},
        previews={"clusters": Preview("-size")},
        model=Model(
            dict.fromkeys(points.recipe.columns, "number"),
            Parcel({"preparation": points.recipe.model_dump()}, {"centers": centres}),
            tables=("clusters",),
        ),
    )


def centre_predictor(learned: Parcel) -> Predictor:
    recipe, centres = PointRecipe(**learned.fields["preparation"]), learned.arrays["centers"]

    def predict(table: pa.Table, _: int) -> pa.Table:
        space = Space(recipe.apply(table), Threads())
        labels = space.nearest(centres).labels
        distances = np.sqrt(space.squared_errors(centres, labels))
        return pa.table({"cluster": labels, "distance": distances})

    return predict
