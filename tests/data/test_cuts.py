"""Cuts are shortened for reading, which must move no row."""

import numpy as np
import pytest

from filone.data.bins import Bins, fit_intervals


@pytest.mark.parametrize("method", ["width", "depth", "entropy"])
def test_a_cut_is_not_rounded_onto_the_value_below_it(method):
    values, halves = np.array([0, 1000, 1000.5, 2000.5]), np.array([0, 0, 1, 1])
    intervals = fit_intervals(values, Bins(method=method, count=2), halves)
    assert intervals.locate(values).tolist() == halves.tolist()
