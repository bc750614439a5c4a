"""Samples, for the methods that cannot take every row. Taking one is always reported."""

import numpy as np

from filone.arrays import Ints
from filone.mining.context import Context


def sample_rows(rows: int, most: int, context: Context) -> Ints:
    if rows <= most:
        return np.arange(rows)
    context.warn(
        f"The clusters were found in a sample of {most:,} of the {rows:,} rows, and the others "
        "were then assigned to them. Raise sample_size to use more."
    )
    return np.sort(np.random.default_rng(context.seed).choice(rows, most, replace=False))
