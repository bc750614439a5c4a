from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score, silhouette_score

from tests.support.clusters import clustered, labels_of, partition
from tests.support.mining import basket_table

baskets = st.lists(
    st.frozensets(st.sampled_from("abcdef"), min_size=1), min_size=2, max_size=14, unique=True
)


def similarity(a, b):
    return Fraction(len(a & b), len(a | b))


@settings(max_examples=60)
@given(baskets, st.sampled_from(["0.3", "0.5", "0.75"]))
def test_each_merge_has_the_best_goodness(data, theta):
    near = np.array([[similarity(a, b) >= Fraction(theta) for b in data] for a in data], int)
    np.fill_diagonal(near, 0)
    links, exponent = near @ near, 1 + 2 * (1 - float(theta)) / (1 + float(theta))

    def goodness(a, b):
        expected = (len(a) + len(b)) ** exponent - len(a) ** exponent - len(b) ** exponent
        return links[np.ix_(sorted(a), sorted(b))].sum() / expected

    before = {frozenset([n]) for n in range(len(data))}
    for k in range(len(data) - 1, 0, -1):
        after = partition(
            labels_of(clustered("rock", basket_table(data), k=k, theta=theta, min_size=1))
        )
        best = max(goodness(*pair) for pair in combinations(before, 2))
        assert (goodness(*(before - after)) if after != before else 0) == pytest.approx(best)
        assert len(after) == len(before) - (best > 0)
        before = after


def test_links_are_common_neighbours():
    result = clustered("rock", basket_table(["ab", "bc", "cd"]), k=2, theta=0.3, min_size=1)
    assert partition(labels_of(result)) == {frozenset([0, 2]), frozenset([1])}


def test_a_sample_labels_the_rest_and_leaves_strangers_out():
    random = np.random.default_rng(0)
    truth = random.integers(4, size=6000)
    data = [{f"{group}.{n}" for n in random.choice(7, 5, replace=False)} for group in truth]
    result = clustered(
        "rock", basket_table([*data, {"stranger"}]), k=4, theta=0.5, sample_size=400, threads=2
    )
    labels = labels_of(result)
    assert (labels[-1], result.summary["outliers"]) == (-1, 1)
    assert adjusted_rand_score(truth, labels[:-1]) == 1

    few = clustered("rock", basket_table(data[:200]), k=4)
    distances = [[float(1 - similarity(a, b)) for b in data[:200]] for a in data[:200]]
    expected = silhouette_score(distances, labels_of(few), metric="precomputed")
    assert few.summary["silhouette"] == pytest.approx(expected)


def test_loosely_linked_rows_do_not_take_the_places_of_clusters():
    random = np.random.default_rng(0)
    truth = random.integers(4, size=2000)
    cells = random.integers(6, size=(4, 12))[truth]
    cells = np.where(random.random(cells.shape) < 0.4, random.integers(6, size=cells.shape), cells)
    table = basket_table([{f"{column}={cell}" for column, cell in enumerate(row)} for row in cells])
    assert adjusted_rand_score(truth, labels_of(clustered("rock", table, k=4))) > 0.85
    assert adjusted_rand_score(truth, labels_of(clustered("rock", table, k=4, min_size=1))) < 0.5
