import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial import distance

from filone.mining.associations.measures import MEASURES

cells = st.integers(0, 12) | st.integers(0, 3000)


def measure(name, both, left_only, right_only, neither):
    counts = {
        "count": both,
        "antecedent_count": both + left_only,
        "consequent_count": both + right_only,
    }
    constants = {"baskets": float(both + left_only + right_only + neither), "tests": 20.0}
    values = MEASURES[name](lambda n: constants.get(n) or np.array([counts[n]], float))
    return values.tolist()[0]


@given(cells.map(lambda n: n + 1), cells, cells, cells)
def test_measures_agree_with_scipy_and_their_definitions(both, left_only, right_only, neither):
    table = both, left_only, right_only, neither
    x, y = np.repeat([1, 1, 0, 0], table), np.repeat([1, 0, 1, 0], table)
    confidence, reverse, square = y[x == 1].mean(), x[y == 1].mean(), np.reshape(table, (2, 2))
    fisher = stats.fisher_exact(square).pvalue
    expected = {
        "support": (x * y).mean(),
        "confidence": confidence,
        "lift": confidence / y.mean(),
        "leverage": np.cov(x, y, bias=True)[0, 1],
        "conviction": (1 - y.mean()) / (1 - confidence) if left_only else math.inf,
        "kulczynski": (confidence + reverse) / 2,
        "imbalance_ratio": abs(x.sum() - y.sum()) / (x | y).sum(),
        "jaccard": 1 - distance.jaccard(x, y),
        "cosine": 1 - distance.cosine(x, y),
        "chi_squared": 0 if x.all() or y.all() else stats.chi2_contingency(square, False).statistic,
    }
    assert {name: measure(name, *table) for name in expected} == pytest.approx(expected, abs=1e-9)
    assert measure("p_value", *table) == pytest.approx(fisher, rel=1e-7, abs=1e-290)
    assert measure("p_adjusted", *table) == pytest.approx(min(20 * fisher, 1), rel=1e-7, abs=1e-290)


@pytest.mark.parametrize(
    ("table", "expected"),
    [((2, 0, 0, 1), "positive"), ((1, 2, 2, 1), "negative"), ((3, 7, 21, 49), "independent")],
)
def test_correlation(table, expected):
    assert measure("correlation", *table) == expected


def test_fisher_on_millions_of_baskets():
    table = 10_300, 990_000, 90_000, 9_000_000
    expected = stats.fisher_exact(np.reshape(table, (2, 2))).pvalue
    assert measure("p_value", *table) == pytest.approx(expected, rel=1e-5)
