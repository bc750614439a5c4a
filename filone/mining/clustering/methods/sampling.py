"""Samples, for the methods that cannot take every row. Taking one is always reported."""

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.context import Context

FEW_COLUMNS = 10  # in more, a search for near points may have to measure to all


def has_many_columns(points: Floats) -> bool:
    return bool(points.shape[1] > FEW_COLUMNS)


def sample_rows(rows: int, most: int, context: Context) -> Ints:
    if rows <= most:
        return np.arange(rows)
    context.warn(
        f"The clusters were found in a sample of {most:,} of the {rows:,} rows, and the others "
        "were then assigned to them. Raise sample_size to use more."
    )
    return np.sort(np.random.default_rng(context.seed).choice(rows, most, replace=False))


def distinct_rows(points: Floats) -> tuple[Floats, Ints]:
    """In sorted order, and which of them each point is. `np.unique` is far slower by rows."""
    order = points[:, 0].argsort()
    is_tied = np.diff(points[order, 0]) == 0
    is_tied = np.append(is_tied, False) | np.append(False, is_tied)
    order[is_tied] = order[is_tied][np.lexsort(points[order[is_tied]].T[::-1])]
    ordered, places = points[order], np.empty_like(order)
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    places[order] = is_new.cumsum() - 1
    return ordered[is_new], places
