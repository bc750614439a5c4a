import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score

from filone.errors import InvalidError
from filone.mining.clustering.chameleon import ChameleonParams
from filone.mining.clustering.methods.graphs import chameleon
from filone.mining.context import Context
from tests.support.clusters import clustered, labels_of, partition

SHAPES = {
    "moons": datasets.make_moons(3000, noise=0.07, random_state=0),
    "few moons": datasets.make_moons(200, noise=0.05, random_state=0),
    "rings": datasets.make_circles(3000, noise=0.05, factor=0.5, random_state=0),
    "densities": datasets.make_blobs(
        [2000, 300, 800],
        centers=[[0, 0], [9, 0], [4, 12]],
        cluster_std=[1.5, 0.3, 2],
        random_state=0,
    ),
    "ten columns": datasets.make_blobs(2000, 10, centers=7, random_state=0),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_it_finds_shapes_among_noise(shape):
    points, truth = SHAPES[shape]
    noise = np.random.default_rng(0).uniform(
        points.min(0), points.max(0), (len(points) // 30, points.shape[1])
    )
    labels = labels_of(clustered("chameleon", np.vstack([points, noise]), k=truth.max() + 1))
    assert adjusted_rand_score(truth, labels[: len(truth)]) > 0.95


def test_overlapping_peaks_each_gather_their_flanks():
    random = np.random.default_rng(0)
    truth = random.integers(9, size=4000)
    centres = 6 * np.indices((3, 3)).reshape(2, -1).T
    points = centres[truth] + random.laplace(size=(len(truth), 1)) * random.normal(size=(4000, 2))
    best = adjusted_rand_score(truth, cdist(points, centres).argmin(axis=1))
    assert adjusted_rand_score(truth, labels_of(clustered("chameleon", points, k=9))) > best - 0.05


def test_small_sparse_clusters_count_beside_large_dense_ones():
    centres = [[0, 0], [3, 0], [20, 0], [20, 9], [29, 4]]
    points, truth = datasets.make_blobs(
        [2500, 2500, 60, 60, 60], centers=centres, cluster_std=[0.2, 0.2, 1, 1, 1], random_state=0
    )
    assert adjusted_rand_score(truth, labels_of(clustered("chameleon", points, k=5))) > 0.99


def test_the_order_of_rows_changes_nothing():
    points, order = SHAPES["moons"][0], np.random.default_rng(0).permutation(3000)
    plain, shuffled = (
        labels_of(clustered("chameleon", rows, k=5)) for rows in (points, points[order])
    )
    assert partition(plain[order]) == partition(shuffled)


def test_a_graph_that_cannot_fit_is_refused_once_its_rows_are_known():
    grid = np.indices((100, 100)).reshape(2, -1).T * 1.0  # a profile shows only 100 to differ
    with pytest.raises(InvalidError, match="10,000 rows with 32 neighbours"):
        chameleon(grid, 2, ChameleonParams(k=2), Context(max_bytes=10 << 20))


def test_noise_is_marked_on_request():
    points = np.vstack([SHAPES["moons"][0], [[9, 9]]])
    labels = labels_of(clustered("chameleon", points, k=2, mark_outliers=True))
    assert labels[-1] == -1 and (labels == -1).mean() < 0.3
