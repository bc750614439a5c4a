from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

from tests.support.clusters import centres_of, clustered, labels_of, partition, scattered


def found(points, k, **params):
    return partition(labels_of(clustered("cure", points, k=k, remove_outliers=False, **params)))


def defined(points, k, count, shrink):
    def representatives(cluster):
        members = points[sorted(cluster)]
        mean, picks = members.mean(axis=0), []
        while len(picks) < min(count, len(members)):
            picks.append(members[cdist(members, picks or [mean]).min(axis=1).argmax()])
        return np.array(picks) + shrink * (mean - picks)

    clusters = {frozenset([n]): points[[n]] for n in range(len(points))}
    while len(clusters) > k:
        a, b = min(
            combinations(clusters, 2), key=lambda pair: cdist(*map(clusters.get, pair)).min()
        )
        del clusters[a], clusters[b]
        clusters[a | b] = representatives(a | b)
    return set(clusters)


@pytest.mark.parametrize(("shrink", "linkage"), [(1, "centroid"), (0, "single")])
@given(scattered(fewest=5), st.integers(1, 5))
def test_its_two_limits(shrink, linkage, points, k):
    clusters = [frozenset([n]) for n in range(len(points))]
    merges = hierarchy.linkage(points, linkage)[: len(points) - k, :2].astype(int)
    for left, right in merges:
        clusters.append(clusters[left] | clusters[right])
    expected = {cluster for n, cluster in enumerate(clusters) if n not in merges}
    assert found(points, k, shrink=shrink, representatives=len(points)) == expected


@settings(max_examples=40)
@given(
    scattered(fewest=5, most=25), st.integers(1, 5), st.integers(2, 4), st.sampled_from([0.2, 0.6])
)
def test_it_follows_its_definition(points, k, count, shrink):
    assert found(points, k, shrink=shrink, representatives=count) == defined(
        points, k, count, shrink
    )


@pytest.mark.parametrize("shrink", [0, 0.2, 0.9])
@pytest.mark.parametrize("far", [0, 1e8])
def test_it_follows_its_definition_in_many_columns(shrink, far):
    """Where groups lie far apart, float32 cannot tell their points' distances."""
    random = np.random.default_rng(0)
    points = random.normal(size=(48, 24)) * np.geomspace(1, 0.01, 24)
    points[:, -1] += far * random.integers(3, size=len(points))
    for k in (2, 4, 7):
        assert found(points, k, shrink=shrink, representatives=5) == defined(points, k, 5, shrink)


def test_merging_goes_on_alike_where_no_outlier_is_shed():
    points = np.random.default_rng(0).normal(size=(200, 40))
    result = clustered("cure", points, k=4, shrink=0.9, outlier_stage=0.4)
    assert partition(labels_of(result)) == found(points, 4, shrink=0.9)


def test_each_pick_is_farthest_from_its_nearest_earlier_one():
    points = np.array([[0.0, 0], [10, 0], [4, 3], [4, -1], [5, 0]])
    result = clustered("cure", points, k=1, representatives=3, shrink=0.5)
    expected = np.array([[7.3, 0.2], [2.3, 0.2], [4.3, 1.7]])
    assert centres_of(result, "representatives", "point") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("points", "truth", "outliers", "params"),
    [
        (*datasets.make_blobs(2000, 10, centers=7, random_state=1), 80, {"shrink": 0.3}),
        (*datasets.make_blobs(3000, 8, centers=10, center_box=(-4, 4), random_state=0), 0, {}),
        (*datasets.make_moons(3000, noise=0.07, random_state=1), 300, {}),
    ],
    ids=["many columns", "touching", "moons"],
)
def test_outliers_and_fringes_do_not_chain_clusters(points, truth, outliers, params):
    shape = outliers, points.shape[1]
    noise = np.random.default_rng(0).uniform(points.min(0), points.max(0), shape)
    result = clustered("cure", np.vstack([points, noise]), k=truth.max() + 1, **params)
    assert adjusted_rand_score(truth, labels_of(result)[: len(truth)]) > 0.9


def test_a_partitioned_sample_finds_long_clusters_among_outliers():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=30_000)
    bars = random.uniform(size=(len(truth), 2)) * [10, 1] + truth[:, None] * [0, 3]
    points = np.vstack([bars, random.uniform(-30, 30, (300, 2))])
    result = clustered("cure", points, k=3, sample_size=2000, partitions=3, threads=2)
    assert result.summary["sample_rows"] == 2000
    assert adjusted_rand_score(truth, labels_of(result)[: len(truth)]) > 0.99


def test_the_setting_that_is_reported_gives_the_same_clusters_alone():
    points, _ = datasets.make_blobs(900, 5, centers=4, center_box=(-3, 3), random_state=0)
    tried = clustered("cure", points, k=6)
    setting = {name: tried.summary[name] for name in ("shrink", "outlier_stage")}
    assert setting["outlier_stage"] != 0.06
    assert (labels_of(clustered("cure", points, k=6, **setting)) == labels_of(tried)).all()


@pytest.mark.parametrize(("columns", "reach"), [(8, 2.5), (16, 2), (60, 1.4)])
def test_close_blobs_in_several_columns_are_not_chained(columns, reach):
    box = -reach, reach
    points, truth = datasets.make_blobs(900, columns, centers=5, center_box=box, random_state=2)
    means = [points[truth == blob].mean(axis=0) for blob in range(5)]
    best = adjusted_rand_score(truth, cdist(points, means).argmin(axis=1))
    assert adjusted_rand_score(truth, labels_of(clustered("cure", points, k=5))) > 0.7 * best


@pytest.mark.parametrize("partitions", [1, 3])
def test_equal_rows_are_never_shed_as_single_rows(partitions):
    points = np.indices((3, 3)).reshape(2, -1).T.repeat(50, axis=0) * 1.0
    result = clustered("cure", points, k=9, shrink=0.3, partitions=partitions)
    assert np.bincount(labels_of(result)).tolist() == [50] * 9


def test_an_island_is_divided_if_all_other_rows_are_equal():
    points = np.vstack([np.zeros((500, 2)), np.random.default_rng(0).normal(100, 1, (8, 2))])
    labels = labels_of(clustered("cure", points, k=3))
    assert set(labels) == {0, 1, 2} and len(set(labels[:500])) == 1
