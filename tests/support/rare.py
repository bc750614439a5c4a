"""A table in which a rare class is easy to tell, and easy to lose."""

import numpy as np
import pyarrow as pa


def rare_beside_noise(rows, edge, seed):
    """The table and its rare rows, which lie past `edge` deviations. The other classes overlap."""
    *values, noise = np.random.default_rng(seed).normal(size=(6, rows))
    y = np.where(values[0] > edge, "rare", np.where(values[1] > 0.3 * noise, "high", "low"))
    table = pa.table({f"x{n}": x for n, x in enumerate(values)} | {"y": y})
    return table, table.filter(y == "rare")
