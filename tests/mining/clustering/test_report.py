import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from tests.support.clusters import centres_of, clustered, labels_of, partition, scattered
from tests.support.mining import rows_of


@settings(max_examples=30)
@given(scattered(fewest=8), st.sampled_from(["euclidean", "manhattan", "cosine"]))
def test_indices_agree_with_scikit_learn(points, metric):
    result = clustered("diana", points, k=3, metric=metric)
    labels = labels_of(result)
    expected = {
        "silhouette": metrics.silhouette_score(points, labels, metric=metric),
        "davies_bouldin": metrics.davies_bouldin_score(points, labels),
        "calinski_harabasz": metrics.calinski_harabasz_score(points, labels),
        "sse": sum(points[labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(3)),
    }
    assert {name: result.summary[name] for name in expected} == pytest.approx(expected, rel=1e-6)


def test_a_profile_leads_with_what_sets_a_cluster_apart():
    random = np.random.default_rng(0)
    spend, plans = np.repeat([10.0, 90], [90, 10]), ["basic"] * 70 + ["plus"] * 30
    table = pa.table({"age": random.normal(40, 1, 100), "spend": spend, "plan": plans})
    result = clustered("kmodes", table, k=2, gamma=1)
    small = labels_of(result)[-1]
    traits = [row for row in rows_of(result.tables["profiles"]) if row["cluster"] == small]
    assert [list(row.values())[1:] for row in traits[:2]] == [
        ["spend", None, 90, 18, pytest.approx(3)],
        ["plan", "plus", 1, 0.3, pytest.approx(0.7 / np.sqrt(0.21))],
    ]


@pytest.mark.parametrize("algorithm", ["agnes", "diana", "birch", "kmeans", "kmodes"])
@pytest.mark.parametrize("far_row", [0, 7, -1])
def test_one_far_row_leaves_the_other_clusters_their_centres(algorithm, far_row):
    groups = np.arange(90) % 3
    points = np.random.default_rng(0).normal(size=(90, 2)) + 30 * groups[:, None]
    points[far_row], groups[far_row] = 1e18, 3
    result = clustered(algorithm, points, k=4)
    labels = labels_of(result)
    assert partition(labels) == partition(groups)
    means = np.array([points[labels == label].mean(axis=0) for label in range(4)])
    assert centres_of(result) == pytest.approx(means)
    assert result.summary["sse"] == pytest.approx(((points - means[labels]) ** 2).sum())
