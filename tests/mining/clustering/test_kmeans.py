import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.cluster import KMeans

from filone.mining.clustering.methods import starts
from filone.mining.clustering.report.scores import agreement
from filone.mining.clustering.space import Space
from filone.threads import Threads
from tests.support.clusters import centres_of, clustered, labels_of

grids = arrays(
    float, st.tuples(st.integers(1, 70), st.integers(1, 4)), elements=st.integers(-4, 4).map(float)
)


def cluster(points, **options):
    result = clustered("kmeans", points, **options)
    return result.summary, labels_of(result), centres_of(result)


@settings(max_examples=300)
@given(
    grids,
    st.integers(1, 9),
    st.sampled_from(list(starts.STARTS)),
    st.booleans(),
    st.sampled_from([(1, 0), (0.1, 0), (1, 1.7e9), (1e-30, 0), (1e100, 0)]),
)
def test_the_result_is_a_fixed_point_of_lloyds(grid, k, init, refine, units):
    points, k = grid * units[0] + units[1], min(k, len(grid))
    summary, labels, centres = cluster(points, k=k, init=init, refine=refine, restarts=2)
    distances = cdist(points, centres, "sqeuclidean")
    own = distances[np.arange(len(points)), labels]
    assert summary["converged"]
    assert summary["k"] == len(set(labels)) == min(k, len(np.unique(points, axis=0)))
    assert np.all(own <= distances.min(axis=1) * (1 + 1e-12))
    assert summary["sse"] == pytest.approx(own.sum(), rel=1e-9, abs=1e-20 * units[0] ** 2)
    for label, centre in enumerate(centres):
        assert centre == pytest.approx(
            points[labels == label].mean(axis=0), rel=1e-14, abs=1e-12 * units[0]
        )


@pytest.mark.parametrize(("rows", "columns", "k"), [(500, 1, 3), (60_000, 2, 37), (9000, 70, 10)])
@pytest.mark.parametrize("iterations", [1, 7, 300])
def test_plain_lloyd_follows_scikit_learn_step_for_step(rows, columns, k, iterations):
    points = np.random.default_rng(rows).normal(size=(rows, columns))
    peer = KMeans(k, init=points[:k], n_init=1, max_iter=iterations, tol=0).fit(points)
    summary, labels, centres = cluster(
        points, threads=2, init=points[:k].tolist(), refine=False, max_iterations=iterations
    )
    assert np.array_equal(labels, peer.labels_)
    assert centres == pytest.approx(peer.cluster_centers_, abs=1e-9)
    assert summary["sse"] == pytest.approx(peer.inertia_)


@pytest.mark.parametrize("far", [1, 1e6, 1e15])
def test_screening_is_exact_where_float32_cannot_tell(far):
    random = np.random.default_rng(0)
    centres = random.normal(size=(9, 5))
    between = (centres[random.integers(9, size=3000)] + centres[random.integers(9, size=3000)]) / 2
    points = np.vstack([between + random.normal(size=between.shape) * 1e-9, np.full((1, 5), far)])
    bounds = Space(points, Threads()).nearest(centres)
    distances = np.sort(cdist(points, centres))
    assert np.array_equal(bounds.labels[:-1], cdist(points, centres).argmin(axis=1)[:-1])
    assert np.all(bounds.upper >= distances[:, 0]) and np.all(bounds.lower <= distances[:, 1])


@pytest.mark.parametrize("columns", [15, 16, 17, 47, 128])
def test_wide_points_are_turned_into_tiles_whole(columns):
    points = np.random.default_rng(0).normal(size=(333, columns))
    bounds, distances = Space(points, Threads()).nearest(points[:9]), cdist(points, points[:9])
    assert np.array_equal(bounds.labels, distances.argmin(axis=1))
    assert bounds.upper == pytest.approx(distances.min(axis=1), abs=1e-3)


def test_a_huge_outlier_leaves_no_trace_in_other_centres():
    points = np.array([[0.1], [0.2], [0.3], [0.4], [3e15]])
    _, _, centres = cluster(points, init=[[0.0], [-9.0]], refine=False)
    assert sorted(centres.ravel()) == pytest.approx([0.25, 3e15], rel=1e-12)


def test_thread_count_changes_nothing():
    points = np.random.default_rng(0).normal(size=(120_000, 3))
    one, three = (cluster(points, seed=5, threads=threads, k=12) for threads in (1, 3))
    assert one[0] == three[0]
    assert np.array_equal(one[1], three[1]) and np.array_equal(one[2], three[2])


def test_farthest_first_takes_the_farthest_point_each_time():
    points = np.random.default_rng(0).normal(size=(900, 3))
    centres = starts.farthest_first(Space(points, Threads()), 12, np.random.default_rng(1))
    for taken in range(1, 12):
        assert np.array_equal(
            centres[taken], points[cdist(points, centres[:taken]).min(1).argmax()]
        )


def test_plus_plus_draws_in_proportion_to_weight():
    random = np.random.default_rng(0)
    weights = random.random(1000) * (random.random(1000) < 0.5)
    shares = np.sort(random.random(500))
    expected = weights.cumsum().searchsorted(shares * weights.sum(), "right")
    assert np.array_equal(starts._draw(weights, shares), expected)


def test_restarts_and_refinement_each_lower_the_error():
    random = np.random.default_rng(0)
    points = random.normal(size=(2000, 2)) + random.uniform(0, 80, (40, 2)).repeat(50, axis=0)
    once, often, refined = (
        cluster(points, k=40, init="random", **options)[0]["sse"]
        for options in ({"refine": False, "restarts": 1}, {"refine": False}, {})
    )
    assert refined < often < once


def test_silhouette_agrees_with_scikit_learn():
    points = np.vstack([np.random.default_rng(0).normal(size=(700, 4)), np.full((1, 4), 50)])
    summary, labels, _ = cluster(points, k=6)
    assert summary["silhouette"] == pytest.approx(metrics.silhouette_score(points, labels))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_agreement_with_classes_is_scikit_learns(pairs):
    labels, classes = np.array(pairs).T
    assert agreement(labels.astype(np.int32), classes) == pytest.approx(
        {
            "ari": metrics.adjusted_rand_score(classes, labels),
            "nmi": metrics.normalized_mutual_info_score(classes, labels),
        },
        abs=1e-9,
    )


def test_no_cluster_is_reported_empty_where_the_digits_run_out():
    result = clustered("kmeans", (1.5 ** np.arange(200))[:, None], k=200)
    assert result.summary["k"] == len(set(labels_of(result)))
