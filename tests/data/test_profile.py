from collections import Counter
from datetime import date

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from filone.data import profile


class InMemory:
    def __init__(self, columns, batch_rows=7):
        self.table = pa.table(columns)
        self.schema, self.rows, self.batch_rows = self.table.schema, len(self.table), batch_rows

    def read(self, columns):
        return iter(self.table.select(columns).to_batches(self.batch_rows))


def cells_of(values):
    runs = st.lists(st.tuples(st.none() | values, st.integers(1, 20)), min_size=1, max_size=40)
    return runs.map(lambda runs: [value for value, count in runs for _ in range(count)])


@given(
    st.one_of(
        cells_of(st.integers(-20, 20)),
        cells_of(st.floats(allow_nan=False, allow_infinity=False)),
        cells_of(st.text("abc", max_size=3)),
        cells_of(st.booleans()),
    ).filter(any),
    st.sampled_from([5, 100_000]),
    st.integers(1, 40),
)
def test_counts_agree_with_a_counter(cells, long, batch_rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(profile, "LONG", long)
        column = profile.profile_table(InMemory({"x": cells, "y": cells}, batch_rows)).columns[0]
    counts = Counter(cell for cell in cells if cell is not None)
    assert (column.missing, column.distinct) == (cells.count(None), len(counts))
    if column.type == "number":
        assert (column.min, column.max) == (min(counts), max(counts))
    assert all(counts[common.value] == common.count for common in column.commonest)
    assert [common.count for common in column.commonest] == [
        count for _, count in counts.most_common(10) if count > 1 or len(counts) <= 10
    ]


def test_dates_are_shown_as_iso_text():
    (column,) = profile.profile_table(InMemory({"x": [date(2024, 2, 1), date(1960, 1, 2)]})).columns
    assert (column.type, column.min, column.max) == ("date", "1960-01-02", "2024-02-01")


@pytest.mark.parametrize(
    ("name", "cells", "identifier"),
    [
        ("id", range(1, 9), True),
        ("CustomerID", [7, 3], True),
        ("order_no", [7, 3], True),
        ("id", [1, 1], False),
        ("id", [1, None], False),
        ("paid", range(8), False),
        ("x", range(19), False),
        ("x", range(20), True),
        ("x", range(1, 21), True),
        ("x", range(2, 22), False),
        ("x", [0, *range(2, 21)], False),
        ("x", map(str, range(19)), False),
        ("x", map(str, range(20)), True),
    ],
)
def test_identifiers(name, cells, identifier):
    assert profile.profile_table(InMemory({name: list(cells)})).columns[0].identifier is identifier


def test_baskets():
    found = profile.profile_baskets(InMemory({"items": [["a", "b"], ["a"], ["c", "a", "b"]]}, 2))
    (items,) = found.columns
    assert (found.rows, items.type, items.distinct) == (3, "items", 3)
    assert [(c.value, c.count) for c in items.commonest] == [("a", 3), ("b", 2), ("c", 1)]
    assert found.lengths.model_dump() == {"min": 1, "mean": 2, "max": 3}
