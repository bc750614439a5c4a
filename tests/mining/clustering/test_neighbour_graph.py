from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filone.mining.clustering.methods.agglomeration import agglomerate
from filone.mining.clustering.methods.borders import Borders
from filone.mining.clustering.methods.islands import islands, may_have_islands
from filone.mining.clustering.methods.neighbour_graph import Graph, neighbourhood
from filone.mining.clustering.methods.sampling import distinct_rows
from filone.mining.context import Context


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), min_size=1, max_size=30))
def test_distinct_rows_are_numpys(rows):
    points = np.array(rows, float)
    firsts, places = distinct_rows(points)
    distinct = points[firsts]
    assert np.array_equal(distinct, np.unique(points, axis=0))
    assert np.array_equal(distinct[places], points)


@pytest.mark.parametrize("points", [np.eye(40), np.indices((9, 9)).reshape(2, -1).T.copy() * 1.0])
def test_among_ties_each_pair_of_neighbours_has_one_edge(points):
    near = neighbourhood(points, 2, Context(), 6)
    graph, _ = Graph.of(near, 2, noise_ratio=100)
    pairs = {tuple(sorted((a, b))) for a, others in enumerate(near.others.tolist()) for b in others}
    assert sorted(map(tuple, np.sort([graph.left, graph.right], axis=0).T)) == sorted(pairs)


@pytest.mark.parametrize("columns", [2, 30])
@pytest.mark.parametrize("size", [0, 5, 40])
def test_the_quick_look_misses_no_island(columns, size):
    points = np.random.default_rng(0).uniform(size=(600, columns))
    points[:size] = points[:size] / 10 + 50
    assert (islands(points, 2, Context()) >= 0).sum() == size
    assert may_have_islands(neighbourhood(points, 2, Context()), 2) == (size > 0)


@settings(max_examples=30)
@given(st.integers(2, 9), st.booleans(), st.integers(0, 10**6))
def test_each_merge_of_parts_has_the_best_merit(count, is_mutual, seed):
    random = np.random.default_rng(seed)
    pairs = [pair for pair in combinations(range(count), 2) if random.random() < 0.6]
    ends = np.array([(n, n) for n in range(count)] + pairs).T.copy()
    strengths, weights = random.uniform(0.1, 1, (2, ends.shape[1]))

    def edges(a, b):
        is_between = np.isin(ends, a)[0] & np.isin(ends, b)[1]
        is_between |= np.isin(ends, b)[0] & np.isin(ends, a)[1]
        return strengths[is_between].sum(), weights[is_between].sum()

    def merit(a, b):
        strength, weight = edges(a, b)
        total = 0
        for standards in ([a], [b]) if is_mutual else ([a, b],):
            inner = np.array([edges(part, part) for part in standards])
            usual = inner[:, 1].sum() / inner[:, 0].sum()
            total += strength and strength / inner[:, 0].min() * (weight / strength / usual) ** 2
        return total

    clusters = {n: [n] for n in range(count)}
    borders = Borders.of(ends, strengths, weights, 2, is_mutual)
    for kept, gone in agglomerate(borders, count, 1, Context()).ends:
        best = max(merit(*pair) for pair in combinations(clusters.values(), 2))
        assert merit(clusters[kept], clusters[gone]) == pytest.approx(best)
        clusters[kept] = clusters[kept] + clusters.pop(gone)
    assert not any(merit(*pair) for pair in combinations(clusters.values(), 2))
