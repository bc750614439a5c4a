"""Samples, for the methods that cannot take every row. Taking one is always reported."""

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.context import Context

FEW_COLUMNS = 10  # in more, a search for near points may have to measure to all


def has_many_columns(columns: int) -> bool:
    return columns > FEW_COLUMNS


def sample_rows(rows: int, most: int, context: Context) -> Ints:
    if rows <= most:
        return np.arange(rows)
    context.warn(
        f"The clusters were found in a sample of {most:,} of the {rows:,} rows, and the others "
        "were then assigned to them. Raise sample_size to use more."
    )
    return np.sort(np.random.default_rng(context.seed).choice(rows, most, replace=False))


def distinct_rows(points: Floats) -> tuple[Ints, Ints]:
    """A row for each distinct point in sorted order, and which of them each point is.

    `np.unique` is far slower by rows, and copies them all.
    """
    order = points[:, 0].argsort()
    is_new = np.append(True, np.diff(points[order, 0]) != 0)
    tied = np.flatnonzero(~is_new | np.append(~is_new[1:], False))
    order[tied] = order[tied][np.lexsort(points[order[tied]].T[::-1])]
    ordered, places = points[order[tied]], np.empty_like(order)
    is_new[tied[1:]] = (ordered[1:] != ordered[:-1]).any(axis=1)
    places[order] = is_new.cumsum() - 1
    return order[is_new], places
