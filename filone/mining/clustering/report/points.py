"""Describes clusters of points."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from filone.arrays import Floats, Int32s, Ints
from filone.data.points import PointRecipe
from filone.mining.clustering.distances import ABSOLUTE, Metric, measure_from
from filone.mining.clustering.params import Clustering
from filone.mining.clustering.prototypes import metric_of
from filone.mining.clustering.report.description import (
    Description,
    Traits,
    centres_column,
    profiles_table,
)
from filone.mining.clustering.report.scores import silhouette_of_points
from filone.mining.clustering.space import blocks_of, first_members
from filone.mining.compiled.kernel import kernel, summing_kernel
from filone.mining.context import Context
from filone.tables.table import Table

DROWNING = 20  # a column's variance over that of all the others together
MOST_COMPARED = 5000  # clusters, beyond which an index over all their pairs is left out


def describe_points(
    points: Floats, recipe: PointRecipe, clustering: Clustering, context: Context
) -> Description:
    labels, is_number = clustering.labels, ~recipe.is_category
    blocks, count = blocks_of(points), clustering.count

    def summed(part: Callable[[slice], tuple[Any, ...]]) -> list[Any]:
        parts = context.threads.map(part, blocks)
        return [sum(each[1:], each[0]) for each in zip(*parts, strict=True)]

    origins = points[first_members(labels, count)]
    sizes, sums = summed(lambda rows: _offset_sums(points[rows], labels[rows], origins))
    means = origins + sums / np.maximum(sizes, 1)[:, None]
    centres = means.copy() if clustering.centres is None else clustering.centres
    weights = is_number.astype(float)
    squares, reaches = summed(lambda rows: _scatter(points[rows], labels[rows], centres, weights))

    overall = sizes @ means / sizes.sum()
    within = squares - sizes[:, None] * (means - centres) ** 2 * weights
    variances = (
        np.maximum((within + sizes[:, None] * (means - overall) ** 2).sum(axis=0), 0) / sizes.sum()
    )
    traits, columns, values = _number_traits(recipe, means, overall, variances)
    if len(places := np.flatnonzero(~is_number)):
        names = [recipe.categories[recipe.columns[place]] for place in places]
        starts = np.cumsum([0, *map(len, names)])
        found = _value_traits(points, labels, places, starts, sizes)
        for number, place in enumerate(places if clustering.centres is None else ()):
            is_own = (starts[number] <= found.features) & (found.features < starts[number + 1])
            commonest = Traits(*(part[is_own] for part in found)).commonest(count)
            centres[:, place] = commonest - starts[number]
        traits.append(found._replace(features=found.features + len(columns)))
        columns += [recipe.columns[p] for p, own in zip(places, names, strict=True) for _ in own]
        values += [value for own in names for value in own]

    metric, errors = metric_of(clustering.learned, points.shape[1]), squares.sum(axis=1)
    _warn_of_scale(recipe, variances * weights, metric, context)
    silhouette, sampled = silhouette_of_points(points, labels, metric, context)
    sse = float(errors.sum()) if is_number.any() else None
    summary = {"sse": sse, "silhouette": silhouette, "silhouette_rows": sampled}
    if is_number.all():
        summary |= _indices(centres, sizes, errors, reaches, float(variances.sum()))
    clusters = {
        "cluster": np.arange(len(sizes)),
        "size": sizes,
        "center": centres_column(centres, recipe),
        "sse": pa.nulls(count, pa.float64()) if sse is None else errors,
    }
    every = Traits(*map(np.concatenate, zip(*traits, strict=True)))
    profiles = profiles_table(every, pa.array(columns, pa.string()), pa.array(values, pa.string()))
    tables = {"clusters": Table.of(pa.table(clusters)), "profiles": profiles}
    return Description(summary, tables, recipe.inputs, {"preparation": recipe.model_dump()})


def _number_traits(
    recipe: PointRecipe, means: Floats, overall: Floats, variances: Floats
) -> tuple[list[Traits], list[str], list[str | None]]:
    places = np.flatnonzero(~recipe.is_category)
    clusters, features = np.divmod(np.arange(len(means) * len(places)), max(len(places), 1))
    inside, usual = recipe.original_units(means)[:, places], recipe.original_units(overall)[places]
    spread = (np.sqrt(variances) * recipe.unit)[places]
    traits = Traits(clusters, features, inside.ravel(), usual[features], spread[features])
    return [traits], [recipe.columns[place] for place in places], [None] * len(places)


def _value_traits(
    points: Floats, labels: Int32s, places: Ints, starts: Ints, sizes: Ints
) -> Traits:
    """The values of the columns at `places` are numbered together, each column's from its start."""
    kinds = int(starts[-1])
    if len(sizes) * kinds <= points.size:
        return Traits.of_counts(_tallies(points, labels, places, starts, len(sizes)), sizes)
    values = points[:, places].astype(np.int64) + starts[:-1]
    return Traits.of_values(labels.repeat(len(places)), values.ravel(), kinds, sizes)


def _warn_of_scale(
    recipe: PointRecipe, variances: Floats, metric: Metric, context: Context
) -> None:
    shares = variances * metric.weights ** np.where(metric.terms == ABSOLUTE, 2, 1)
    others = shares.sum() - shares.max()
    if set(recipe.unit) == {1} and 0 < DROWNING * others < shares.max():
        context.warn(
            f"'{recipe.columns[shares.argmax()]}' has {shares.max() / shares.sum():.1%} of the "
            "variance, so the other numbers hardly count. If they should, set input.scale."
        )


def _indices(
    centres: Floats, sizes: Ints, errors: Floats, reaches: Floats, variance: float
) -> dict[str, float | None]:
    k, rows, within = len(sizes), int(sizes.sum()), float(errors.sum())
    is_defined = 1 < k < rows and within > 0 and sizes.all()
    by_column, metric = np.ascontiguousarray(centres.T), Metric.euclidean(centres.shape[1])
    return {
        "davies_bouldin": _davies_bouldin(by_column, metric, reaches / sizes)
        if is_defined and k <= MOST_COMPARED
        else None,
        "calinski_harabasz": (variance * rows - within) * (rows - k) / (within * (k - 1))
        if is_defined
        else None,
    }


@kernel
def _davies_bouldin(by_column: Floats, metric: Metric, spreads: Floats) -> float:
    gaps, total = np.empty(len(spreads)), 0.0
    for cluster in range(len(spreads)):
        measure_from(by_column[:, cluster], by_column, 0, metric, gaps)
        worst = 0.0
        for other in range(len(spreads)):
            if gaps[other]:
                worst = max(worst, (spreads[cluster] + spreads[other]) / gaps[other])
        total += worst
    return total / len(spreads)


@kernel
def _offset_sums(points: Floats, labels: Int32s, origins: Floats) -> tuple[Ints, Floats]:
    sizes, sums = np.zeros(len(origins), np.int64), np.zeros(origins.shape)
    for row in range(len(points)):
        label = labels[row]
        if label >= 0:
            sizes[label] += 1
            for column in range(points.shape[1]):
                sums[label, column] += points[row, column] - origins[label, column]
    return sizes, sums


@kernel
def _tallies(points: Floats, labels: Int32s, places: Ints, starts: Ints, clusters: int) -> Ints:
    counts = np.zeros((clusters, starts[-1]), np.int64)
    for row in range(len(points)):
        for number in range(len(places) if labels[row] >= 0 else 0):
            value = starts[number] + np.int64(points[row, np.uint64(places[number])])
            counts[np.uint32(labels[row]), np.uint64(value)] += 1
    return counts


@summing_kernel
def _scatter(
    points: Floats, labels: Int32s, centres: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """By cluster: the squared gaps from the centre in each column, and the sum of distances."""
    squares, reaches = np.zeros(centres.shape), np.zeros(len(centres))
    for row in range(len(points)):
        label = labels[row]
        if label >= 0:
            total = 0.0
            for column in range(points.shape[1]):
                square = weights[column] * (points[row, column] - centres[label, column]) ** 2
                squares[label, column] += square
                total += square
            reaches[label] += np.sqrt(total)
    return squares, reaches
