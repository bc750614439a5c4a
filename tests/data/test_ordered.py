import numpy as np
import pyarrow as pa
import pytest

from filone.data.input import Input
from filone.data.ordered import ORDERED, STEPS


@pytest.mark.parametrize("size", [1, 70, 9000])
def test_columns_are_sorted_with_gaps_last_however_tied(size):
    random = np.random.default_rng(size)
    spread = random.normal(size=size)
    given = np.array([spread, spread.round(), spread * (random.random(size) < 0.1)])
    given[random.random(given.shape) < 0.3] = np.nan
    table = pa.table([pa.array(cells, from_pandas=True) for cells in given], list("abc"))
    found = ORDERED.prepare(table, Input(columns=list("abc")), print).columns

    given[np.isnan(given)] = np.inf
    assert (found.values == np.sort(given)).all()
    assert (np.take_along_axis(given, found.rows, 1) == found.values).all()
    assert (np.take_along_axis(found.places, found.rows, 1) == np.arange(size)).all()
    bits = np.unpackbits(found.first_rows.view(np.uint8), axis=2, bitorder="little")
    for count in range(STEPS + 1):
        assert (bits[:, count, :size] == (found.places < count * found.step)).all()
    assert not bits[:, :, size:].any()
