"""Starts are compared before they have settled, which takes many rows to show."""

import numpy as np
import pyarrow as pa
import pytest

from tests.support.clusters import clustered, labels_of
from tests.support.mining import rows_of


def test_the_best_start_goes_on_until_no_row_moves():
    random = np.random.default_rng(0)
    x, y = random.random((2, 5000))
    table = pa.table({"x": x, "y": y, "c": random.choice(["a", "b"], len(x))})
    result = clustered("kmodes", table, k=12, gamma=0.01, restarts=2, max_iterations=1000)
    labels = labels_of(result)
    assert result.summary["converged"]
    for row in rows_of(result.tables["clusters"]):
        assert row["center"]["x"] == pytest.approx(x[labels == row["cluster"]].mean())
