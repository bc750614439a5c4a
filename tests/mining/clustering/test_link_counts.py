import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from filone.mining.clustering.methods.link_counts import (
    NOT_KEPT,
    LinkCounts,
    linked_groups,
    links_of,
    renumbered_by_group,
)
from filone.mining.clustering.methods.links import _cheapest
from filone.mining.compiled.bits import words_for
from filone.threads import Threads
from tests.support.clusters import partition


@pytest.mark.parametrize(("share", "is_all_kept"), [(0.005, False), (0.2, True)])
def test_links_are_the_square_of_the_neighbours(share, is_all_kept):
    random, size = np.random.default_rng(0), 1100
    near = random.random((size, size)) < share
    near[:2] = random.random((2, size)) < 0.9  # hubs, with more links than a byte holds
    sides = random.choice(4, size, p=[0.8, 0.1, 0.09, 0.01])
    sides[:2] = 0
    # Sides 1 and 2 are neighbours only of each other, so not linked; 3 is nobody's.
    near &= np.isin(sides[:, None] + 1j * sides, [0, 1 + 2j, 2 + 1j])
    near = np.triu(near, 1) | np.triu(near, 1).T
    expected = near.astype(np.float32) @ near

    padded = np.pad(near, [(0, 0), (0, 64 * words_for(size) - size)])
    neighbours = np.packbits(padded, axis=1, bitorder="little").view(np.uint64)
    groups = linked_groups(neighbours)
    assert partition(groups) == partition(connected_components(expected)[1])
    assert expected[0, 1] > 2 * 255

    renumbered, threads = renumbered_by_group(neighbours, groups), Threads(2)
    for number in range(groups.max() + 1):
        group = np.flatnonzero(groups == number)
        counts = LinkCounts.of(neighbours, renumbered, group, threads)
        found = [links_of(counts, member) for member in range(len(group))]
        assert np.array_equal(found, expected[np.ix_(group, group)])
        assert number or (NOT_KEPT not in counts.places) == is_all_kept


def test_only_a_linked_cluster_is_cheapest_where_rounding_makes_costs_negative():
    expected = np.array([0, 1, 2 - 1e-15])  # as a theta next to 1 can give
    assert _cheapest(np.array([3.0, 0, 3]), np.ones(3), expected, 0)[0] == 2
