"""The scan's leap over a value that fills a column."""

import pyarrow as pa
import pytest

from tests.support.classifiers import fit
from tests.support.mining import rows_of


@pytest.mark.parametrize("min_leaf", [18, 19, 20])
def test_min_leaf_holds_where_gaps_join_the_values_below_the_leap(min_leaf):
    """The perfect split leaves the 18 zeros by themselves."""
    x = [None] * 40 + [-6.0, -5.0, -4.0, -3.0, -2.0, -1.0] + [0.0] * 18
    result = fit(pa.table({"x": x, "y": ["p"] * 46 + ["q"] * 18}), prune=False, min_leaf=min_leaf)
    leaves = [node for node in rows_of(result.tables["nodes"]) if node["column"] is None]
    assert min(sum(leaf["counts"].values()) for leaf in leaves) == min_leaf
