"""Cluster centres as a ClusteringModel."""

from collections.abc import Mapping
from itertools import chain

from filone.data.features import UNSEEN
from filone.data.points import PointRecipe
from filone.errors import ConflictError
from filone.mining.context import Parcel
from filone.pmml.document import Content, Fields
from filone.pmml.expressions import scaled
from filone.pmml.xml import element, escaped
from filone.tables.table import Table


def clustering_model(learned: Parcel, tables: Mapping[str, Table], fields: Fields) -> Content:
    from filone.mining.clustering.prototypes import metric_of

    if "points" in learned.arrays:
        raise ConflictError(
            "It gives a row the cluster of the nearest of many points, and PMML's clusters have "
            "one centre each, as those of `kmeans`, `kmodes` and `birch` do."
        )
    recipe, centres = PointRecipe(**learned.fields["preparation"]), learned.arrays["centers"]
    metric = metric_of(learned, len(recipe.columns))
    for place in range(len(recipe.columns)):
        _declare(recipe, place, fields)
    compared = [
        element(
            "ClusteringField",
            field=_prepared(recipe, place, fields),
            fieldWeight=float(metric.weights[place]),
            compareFunction="delta" if name in recipe.categories else "absDiff",
        )
        for place, name in enumerate(recipe.columns)
    ]
    fields.output("cluster", "string", feature="predictedValue")
    fields.output("distance", "double", feature="affinity")

    measure = element("euclidean" if metric.is_rooted else "squaredEuclidean")
    sizes = (size for chunk in tables["clusters"].chunks() for size in chunk["size"].to_pylist())
    clusters = (
        element(
            "Cluster",
            element("Array", " ".join(map(str, centre.tolist())), n=len(centre), type="real"),
            id=number,
            size=size,
        )
        for number, (centre, size) in enumerate(zip(centres, sizes, strict=True))
    )
    return Content(
        "ClusteringModel",
        {
            "functionName": "clustering",
            "modelClass": "centerBased",
            "numberOfClusters": len(centres),
        },
        chain([element("ComparisonMeasure", measure, kind="distance")], compared, clusters),
    )


def _declare(recipe: PointRecipe, place: int, fields: Fields) -> None:
    name, fill = recipe.columns[place], recipe.fill and recipe.fill[place]
    if (values := recipe.categories.get(name)) is None:
        fields.column(name, "double", fill=fill, is_required=fill is None)
    elif None in values:
        fields.column(name, "string")
    else:
        commonest = None if recipe.fill is None else values[int(recipe.fill[place])]
        fields.column(name, "string", fill=commonest, is_required=fill is None)


def _prepared(recipe: PointRecipe, place: int, fields: Fields) -> str:
    """The field that holds the column as the centres do."""
    name, offset, unit = recipe.columns[place], recipe.offset[place], recipe.unit[place]
    if name in recipe.categories:
        return fields.derive(f"code({name})", "double", _coded(name, recipe.categories[name]))
    if (offset, unit) == (0, 1):
        return name
    return fields.derive(f"scaled({name})", "double", scaled(name, offset, unit))


def _coded(name: str, values: list[str | None]) -> str:
    """A centre is an array of numbers, even where it holds categories."""
    rows = (
        element("row", element("value", escaped(value)), element("code", str(code)))
        for code, value in enumerate(values)
        if value is not None
    )
    return element(
        "MapValues",
        element("FieldColumnPair", field=name, column="value"),
        element("InlineTable", *rows),
        outputColumn="code",
        dataType="double",
        defaultValue=UNSEEN,
        mapMissingTo=values.index(None) if None in values else None,
    )
