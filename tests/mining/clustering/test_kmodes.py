from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.clusters import clustered, labels_of
from tests.support.mining import rows_of

rows = st.tuples(
    st.sampled_from("abc"), st.sampled_from(["x", "y", None]), st.integers(0, 9).map(float)
)


@given(
    st.lists(rows, min_size=1, max_size=40),
    st.integers(1, 6),
    st.sampled_from(["cao", "huang", "random"]),
    st.booleans(),
)
def test_the_result_is_a_fixed_point(data, k, init, is_mixed):
    data, k = [row if is_mixed else row[:2] for row in data], min(k, len(data))
    kinds = [pa.string(), pa.string(), pa.float64()]
    table = pa.table(
        {f"c{n}": pa.array(cells, kinds[n]) for n, cells in enumerate(zip(*data, strict=True))}
    )
    result = clustered("kmodes", table, k=k, init=init, **({"gamma": 2.5} if is_mixed else {}))
    labels = labels_of(result)
    centres = [list(row["center"].values()) for row in rows_of(result.tables["clusters"])]

    def cost(row, centre):
        mismatches = (row[0] != centre[0]) + (row[1] != centre[1])
        return 2.5 * mismatches + (row[2] - centre[2]) ** 2 if is_mixed else mismatches

    costs = np.array([[cost(row, centre) for centre in centres] for row in data])
    assert len(set(labels)) == len(centres) == min(k, len(set(data)))
    assert costs[np.arange(len(data)), labels] == pytest.approx(costs.min(axis=1))
    assert result.summary["cost"] == pytest.approx(costs.min(axis=1).sum())
    for label, centre in enumerate(centres):
        members = [row for row, own in zip(data, labels, strict=True) if own == label]
        for column in (0, 1):
            counts = Counter(row[column] for row in members)
            assert counts[centre[column]] == max(counts.values())
        assert not is_mixed or centre[2] == pytest.approx(np.mean([row[2] for row in members]))


def test_many_columns_of_many_values_are_all_counted():
    cells = np.random.default_rng(0).integers([3] * 149 + [600], size=(1300, 150)).astype(str)
    table = pa.table({f"c{n}": column.tolist() for n, column in enumerate(cells.T)})
    result = clustered("kmodes", table, k=4)
    modes = np.array([list(row["center"].values()) for row in rows_of(result.tables["clusters"])])
    mismatches = (cells[:, None] != modes).sum(axis=2)
    assert labels_of(result).tolist() == mismatches.argmin(axis=1).tolist()
    assert result.summary["cost"] == mismatches.min(axis=1).sum()


def test_there_is_no_squared_error_without_numbers():
    result = clustered("kmodes", pa.table({"x": list("aabbc"), "y": list("ppqqq")}), k=[2, 3])
    assert result.summary["sse"] is None
    for name in ("clusters", "sweep"):
        assert {row["sse"] for row in rows_of(result.tables[name])} == {None}
