"""The parts of a description that points and baskets share."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Floats, Int32s, Ints
from filone.data.points import PointRecipe
from filone.mining.algorithm import Inputs
from filone.tables.table import Table

TRAITS = 5  # in a cluster's profile


class Description(NamedTuple):
    summary: dict[str, Any]
    tables: dict[str, Table]
    inputs: Inputs
    fields: dict[str, Any]  # that the model needs to prepare new rows


class Traits(NamedTuple):
    """A cluster's mean of a number, or share of a value, beside that of all clustered rows."""

    clusters: Ints
    features: Ints
    inside: Floats
    overall: Floats
    spread: Floats  # the standard deviation over all rows

    @classmethod
    def of_values(cls, labels: Int32s, values: Int32s | Ints, kinds: int, sizes: Ints) -> "Traits":
        """From each occurrence of a value, and the cluster that it is in."""
        pairs = (labels.astype(np.int64) * kinds + values)[labels >= 0]
        if len(sizes) * kinds <= len(pairs):
            counts = np.bincount(pairs, minlength=len(sizes) * kinds)
            return cls.of_counts(counts.reshape(len(sizes), kinds), sizes)
        pairs, counts = np.unique(pairs, return_counts=True)
        return cls._of_pairs(*np.divmod(pairs, kinds), counts, sizes)

    @classmethod
    def of_counts(cls, counts: Ints, sizes: Ints) -> "Traits":
        """By cluster and value."""
        clusters, features = counts.nonzero()
        return cls._of_pairs(clusters, features, counts[clusters, features], sizes)

    @classmethod
    def _of_pairs(cls, clusters: Ints, features: Ints, counts: Ints, sizes: Ints) -> "Traits":
        overall = np.bincount(features, counts)[features] / max(sizes.sum(), 1)
        return cls(
            clusters, features, counts / sizes[clusters], overall, np.sqrt(overall * (1 - overall))
        )

    def commonest(self, clusters: int) -> Ints:
        """By cluster, the feature with the greatest share; −1 if it has none."""
        features, order = np.full(clusters, -1), np.lexsort((-self.features, self.inside))
        features[self.clusters[order]] = self.features[order]
        return features


def profiles_table(traits: Traits, columns: pa.Array, values: pa.Array) -> Table:
    """Each cluster's traits that lie most standard deviations from the usual."""
    gaps = traits.inside - traits.overall
    z = np.divide(gaps, traits.spread, out=np.zeros_like(gaps), where=traits.spread > 0)
    order = np.lexsort((-np.abs(z), traits.clusters))
    ranks = np.arange(len(order)) - traits.clusters[order].searchsorted(traits.clusters[order])
    shown = order[(ranks < TRAITS) & (z[order] != 0)]
    profiles = {
        "cluster": traits.clusters[shown],
        "column": columns.take(traits.features[shown]),
        "value": values.take(traits.features[shown]),
        "inside": traits.inside[shown],
        "overall": traits.overall[shown],
        "z": z[shown],
    }
    return Table.of(pa.table(profiles))


def centres_column(centres: Floats, recipe: PointRecipe) -> pa.StructArray:
    """In the user's own units and words."""
    cells, count = pa.array(recipe.original_units(centres).T.ravel()), len(centres)
    fields = {name: cells.slice(n * count, count) for n, name in enumerate(recipe.columns)}
    for name, values in recipe.categories.items():
        fields[name] = pa.array([values[int(n)] for n in fields[name].to_pylist()], pa.string())
    return pa.StructArray.from_arrays(fields.values(), recipe.columns)
