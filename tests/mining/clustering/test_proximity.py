import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from filone.mining.clustering.methods import proximity
from filone.mining.context import Context
from filone.threads import Threads
from tests.support.clusters import clustered, labels_of


@pytest.mark.parametrize("columns", [3, 40])
@pytest.mark.parametrize(("size", "count"), [(2, 1), (7, 6), (300, 70), (1500, 9)])
def test_neighbours_are_the_nearest_others(columns, size, count):
    random = np.random.default_rng(0)
    centres = random.normal(0, 3, (9, columns))[random.integers(9, size=size)]
    points = centres + random.standard_t(3, (size, columns)) + 1e6
    gaps, others = proximity.neighbours_of(points, count, Context(threads=Threads(2)))
    every = cdist(points, points)
    assert (others == every.argsort()[:, 1 : count + 1]).all()
    assert gaps == pytest.approx(np.sort(every)[:, 1 : count + 1])
    queries = random.normal(1e6, 3, (100, columns))
    nearest = proximity.nearest_of(queries, points, Context())
    assert (nearest == cdist(queries, points).argmin(axis=1)).all()
    assert not len(proximity.nearest_of(queries[:0], points, Context()))


@pytest.mark.parametrize("algorithm", ["cure", "chameleon"])
def test_blobs_among_noise_are_found_in_many_columns(algorithm):
    random = np.random.default_rng(0)
    truth = random.integers(4, size=800)
    blobs = 2 * random.normal(size=(4, 30))[truth] + random.normal(size=(800, 30))
    points = np.vstack([blobs, random.uniform(-6, 6, (30, 30))])
    assert adjusted_rand_score(truth, labels_of(clustered(algorithm, points, k=4))[:800]) > 0.95
