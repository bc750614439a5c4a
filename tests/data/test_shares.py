from collections import Counter

import pyarrow as pa
import pytest

from filone.data.baskets import BASKETS
from filone.data.input import Input
from filone.data.selection import Share


def shares(table, spec, chunk_rows, count):
    chunks = table.to_batches(chunk_rows)
    sizes = list(map(len, chunks))
    return [BASKETS.sharing(chunks.__getitem__, sizes, spec, Share(n, count)) for n in range(count)]


@pytest.mark.parametrize("chunk_rows", [7, 400, 5000])
def test_every_basket_is_in_one_share(chunk_rows):
    parts = shares(pa.table({"items": [[str(n)] for n in range(1000)]}), Input(), chunk_rows, 3)
    assert sorted(int(row[0]) for part in parts for row in part["items"].to_pylist()) == [
        *range(1000)
    ]
    assert all(300 < len(part) < 370 for part in parts)


@pytest.mark.parametrize("spell", [int, "INV-{:06}".format])
def test_a_transactions_lines_stay_together(spell):
    table = pa.table({"order": [spell(n % 1000 * 4) for n in range(3000)], "item": ["a"] * 3000})
    parts = shares(table, Input(transaction="order", item="item"), 70, 4)
    assert sum(map(len, parts)) == 3000
    for part in parts:
        assert set(Counter(part["order"].to_pylist()).values()) == {3} and 600 < len(part) < 900
