"""Describes clusters of baskets."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Int32s
from filone.data.baskets import Baskets
from filone.data.dataset import ITEMS
from filone.mining.clustering.methods.neighbours import Known, chosen, jaccard_distances
from filone.mining.clustering.report.description import Description, Traits, profiles_table
from filone.mining.clustering.report.scores import SAMPLE_ROWS, grouped_sample, silhouette_of_row
from filone.mining.context import Context
from filone.tables.table import Table

TYPICAL = 0.5  # the share of a cluster's baskets that puts an item in its centre


def describe_sets(baskets: Baskets, labels: Int32s, context: Context) -> Description:
    sizes, names = np.bincount(labels + 1)[1:], baskets.names
    traits = Traits.of_values(
        np.repeat(labels, np.diff(baskets.offsets)), baskets.items, len(names), sizes
    )
    columns, values = _columns_and_values(baskets)
    if baskets.recipe is None or baskets.recipe.flags:
        is_typical = traits.inside >= TYPICAL
        offsets = traits.clusters[is_typical].searchsorted(np.arange(len(sizes) + 1))
        centre = {ITEMS: pa.ListArray.from_arrays(offsets, names.take(traits.features[is_typical]))}
    else:
        centre = {}
        for column in baskets.recipe.inputs:
            is_own = np.asarray(pc.equal(columns, column))[traits.features]
            commonest = Traits(*(part[is_own] for part in traits)).commonest(len(sizes))
            centre[column] = values.take(pa.array(commonest, mask=commonest < 0))
    clusters = {
        "cluster": np.arange(len(sizes)),
        "size": sizes,
        "center": pa.record_batch(centre).to_struct_array(),
    }

    rows, starts = grouped_sample(labels, SAMPLE_ROWS, context)
    silhouette = None
    if 1 < len(starts) - 1 < len(rows):
        offsets, items = chosen(baskets, rows)
        distances = jaccard_distances(Known.of(offsets, items, len(names)), offsets, items)
        silhouette = sum(
            silhouette_of_row(row, starts, n) for n, row in enumerate(distances)
        ) / len(rows)
    return Description(
        {"sse": None, "silhouette": silhouette, "silhouette_rows": len(rows)},
        {
            "clusters": Table.of(pa.table(clusters)),
            "profiles": profiles_table(traits, columns, values),
        },
        baskets.inputs,
        {"preparation": baskets.preparation},
    )


def _columns_and_values(baskets: Baskets) -> tuple[pa.Array, pa.Array]:
    """By item. One that is no `column=value` has the column `items`."""
    parts = {
        item: (column, item[len(column) + 1 :])
        for column, items in baskets.items_by_column.items()
        for item in items.to_pylist()
        if item != column
    }
    pairs = [parts.get(item, (ITEMS, item)) for item in baskets.names.to_pylist()]
    return pa.array([pair[0] for pair in pairs], pa.string()), pa.array(
        [pair[1] for pair in pairs], pa.string()
    )
