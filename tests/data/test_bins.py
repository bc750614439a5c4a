import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

from filone.data.bins import Bins, fit_intervals

numbers = st.integers(-9, 9).map(float) | st.floats(-1e12, 1e12) | st.floats(0, 1)
labelled = st.lists(st.tuples(numbers, st.integers(0, 2)), min_size=1, max_size=40)


def holds(label, value):
    if label[0] not in "[(":
        return value == float(label)
    low, high = map(float, label[1:-1].split(","))
    return low <= value < high or (label[-1] == "]" and value == high)


@settings(max_examples=300)
@given(labelled, st.sampled_from(["width", "depth", "entropy"]), st.integers(2, 6))
def test_each_value_is_in_exactly_the_interval_printed_for_it(pairs, method, count):
    values, classes = (np.array(column) for column in zip(*pairs, strict=True))
    intervals = fit_intervals(values, Bins(method=method, count=count), classes)
    assert len(intervals.labels) <= count
    for value, place in zip(values, intervals.locate(values), strict=True):
        assert [n for n, label in enumerate(intervals.labels) if holds(label, value)] == [place]


@pytest.mark.parametrize(
    ("values", "bins", "labels"),
    [
        (range(11), {"method": "width", "count": 4}, ["[0,2.5)", "[2.5,5)", "[5,7.5)", "[7.5,10]"]),
        ([0, 0.3], {"method": "width", "count": 3}, ["[0,0.1)", "[0.1,0.2)", "[0.2,0.3]"]),
        (range(1, 10), {"count": 3}, ["[1,4)", "[4,7)", "[7,9]"]),
        ([0] * 90 + list(range(1, 11)), {"count": 3}, ["[0,1)", "[1,6)", "[6,10]"]),
        ([20, 70], {"edges": [65, 18]}, ["(-inf,18)", "[18,65)", "[65,inf)"]),
        ([1 / 3, 2 / 3, 5, 100 / 7], {"count": 2}, ["[0.333,5)", "[5,14.29]"]),
    ],
)
def test_labels_are_short(values, bins, labels):
    assert fit_intervals(np.array(values, float), Bins(**bins)).labels == labels


@given(labelled)
def test_the_entropy_cut_is_the_best_one(pairs):
    values, classes = (np.array(column) for column in zip(*pairs, strict=True))

    def disorder(cut):
        sides = classes[values < cut], classes[values >= cut]
        return sum(len(side) * entropy(np.bincount(side)) for side in sides if len(side))

    cuts = fit_intervals(values, Bins(method="entropy", count=2), classes).cuts
    assert disorder(cuts[0] if cuts else values.min()) == pytest.approx(min(map(disorder, values)))


@given(st.lists(st.integers(0, 6), min_size=1, max_size=40), st.integers(2, 6))
def test_each_depth_cut_is_the_nearest_to_an_equal_share_of_the_rest(values, count):
    values, taken, cuts = sorted(values), 0, []
    for left in range(count, 1, -1):
        aim = taken + (len(values) - taken) / left
        if starts := [n for n in range(taken + 1, len(values)) if values[n] > values[n - 1]]:
            taken = min(starts, key=lambda start: abs(start - aim))
            cuts.append(values[taken])
    assert fit_intervals(np.array(values, float), Bins(count=count)).cuts == cuts


@pytest.mark.parametrize("count", [3, 200])
def test_a_value_on_a_cut_belongs_above_it(count):
    intervals = fit_intervals(np.empty(0), Bins(edges=list(range(count))))
    assert intervals.locate(np.arange(-1.0, count)).tolist() == list(range(count + 1))
