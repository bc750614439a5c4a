"""Ward's linkage of points that stand for several rows each, as BIRCH's entries do."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

from filone.mining.clustering.methods.agglomeration import agglomerate, labels_after
from filone.mining.clustering.methods.linkages import Pairs
from filone.mining.context import Context


@pytest.mark.parametrize("most", [1, 2, 5])
def test_a_weighted_point_merges_as_its_copies_would(most):
    random = np.random.default_rng(most)
    means, sizes = random.normal(size=(100, 30)), random.integers(1, most + 1, 100)
    merges = agglomerate(Pairs.ward(means, sizes.astype(float), Context()), 100, 7, Context())
    expected = hierarchy.fcluster(hierarchy.ward(means.repeat(sizes, axis=0)), 7, "maxclust")
    assert adjusted_rand_score(labels_after(merges.ends, 100).repeat(sizes), expected) == 1
