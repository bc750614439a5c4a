import numpy as np
import pytest

from filone.mining.clustering.methods.cuts import weeded_labels


def chain(first, stop):
    return [(first, row) for row in range(first + 1, stop)]


#: Two clusters of 100 rows merge, then take in two stray rows. Five rows stay apart.
ENDS = np.array([*chain(0, 100), *chain(100, 200), *chain(202, 207), (0, 100), (0, 200), (0, 201)])


@pytest.mark.parametrize(
    ("k", "min_size", "sizes", "labels"),
    [
        (1, None, [202, 5], [0, 1]),
        (2, None, [202, 5], [0, 1]),
        (3, None, [100, 100, 2, 5], [0, 1, -1, 2]),
        (3, 20, [100, 100, 2, 5], [0, 1, -1, 2]),
        (4, None, [100, 100, 2, 5], [0, 1, -1, 2]),
        (3, 1, [201, 1, 5], [0, 1, 2]),
        (3, 150, [202, 5], [0, 1]),
    ],
)
def test_only_clusters_of_a_fair_size_count(k, min_size, sizes, labels):
    assert weeded_labels(ENDS, 207, k, min_size).tolist() == np.repeat(labels, sizes).tolist()
