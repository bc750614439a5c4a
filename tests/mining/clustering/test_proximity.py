import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from filone.mining.clustering.methods import proximity
from filone.threads import Threads
from tests.support.clusters import clustered, labels_of


@pytest.mark.parametrize("columns", [3, 40])
@pytest.mark.parametrize(("size", "count"), [(2, 1), (7, 6), (300, 9)])
def test_neighbours_are_the_nearest_others(monkeypatch, columns, size, count):
    monkeypatch.setattr(proximity, "BLOCK_CELLS", 10_000)
    points = np.random.default_rng(0).normal(size=(size, columns)) + 1e6
    gaps, others = proximity.neighbours_of(points, count, Threads(2))
    every = cdist(points, points)
    assert (others == every.argsort()[:, 1 : count + 1]).all()
    assert gaps == pytest.approx(np.sort(every)[:, 1 : count + 1])
    assert (proximity.nearest_of(points + 1e-3, points, Threads()) == np.arange(size)).all()


@pytest.mark.parametrize("algorithm", ["cure", "chameleon"])
def test_blobs_among_noise_are_found_in_many_columns(algorithm):
    random = np.random.default_rng(0)
    truth = random.integers(4, size=800)
    blobs = 2 * random.normal(size=(4, 30))[truth] + random.normal(size=(800, 30))
    points = np.vstack([blobs, random.uniform(-6, 6, (30, 30))])
    assert adjusted_rand_score(truth, labels_of(clustered(algorithm, points, k=4))[:800]) > 0.95
