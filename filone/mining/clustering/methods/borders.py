"""Chameleon's linkage: relative interconnectivity and closeness.

As in Chameleon 2 (Barton, Bruna and Kordík 2019), the edges between two clusters are compared with
all the edges within each, and not with those that halving it would cut.
"""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.clustering.dendrogram import root_of
from filone.mining.clustering.methods.agglomeration import rings_of
from filone.mining.compiled.kernel import lean_kernel

UNSEEN = -1
FAINTEST = 1e-300


class Borders(NamedTuple):
    """Each cluster has a ring of borders, on which its own number is that with itself.

    An edge counts at both of its ends, so twice within a cluster. For one thread only.
    """

    targets: Ints
    strengths: Floats
    weights: Floats
    following: Ints
    parents: Ints  # by cluster, one that it was merged into
    seen: Ints  # by cluster, while a ring is gathered: the border with it
    alpha: float
    #: Each cluster judges by its own standard, which lets a peak gather its thin flanks. Otherwise
    #: by that of both together, which keeps a sparse cluster from a dense one.
    is_mutual: bool

    @classmethod
    def of(
        cls, ends: Ints, strengths: Floats, weights: Floats, alpha: float, is_mutual: bool
    ) -> "Borders":
        """From the sums between pairs of clusters, the first of which pair each with itself."""
        count = int(ends.max()) + 1
        owners, targets = np.hstack([ends, ends[::-1, count:]])
        strengths, weights = (
            np.concatenate([2 * sums[:count], sums[count:], sums[count:]])
            for sums in (strengths, weights)
        )
        borders = targets.copy(), strengths, weights, rings_of(owners)[0]
        return cls(*borders, np.arange(count), np.full(count, UNSEEN), float(alpha), is_mutual)

    def tidied(self) -> "Borders":
        return self

    def nearest(self, cluster: int) -> tuple[int, float]:
        _gather(self, cluster)
        border, found, least = self.following[cluster], cluster, np.inf
        while border != cluster:
            distance = _distance(self, border, cluster, self.targets[border])
            if distance < least:
                found, least = self.targets[border], distance
            border = self.following[border]
        return found, least

    def merge(self, kept: int, gone: int) -> None:
        self.following[kept], self.following[gone] = self.following[gone], self.following[kept]
        self.parents[gone] = kept
        _gather(self, kept)


@lean_kernel
def _gather(borders: Borders, cluster: int) -> None:
    """Adds up its borders with clusters that have become one."""
    targets, strengths, weights, following, parents, seen = borders[:6]
    seen[cluster] = last = cluster
    while following[last] != cluster:
        border = following[last]
        other = targets[border] = root_of(parents, targets[border])
        if seen[other] == UNSEEN:
            seen[other] = last = border
        else:
            strengths[seen[other]] += strengths[border]
            weights[seen[other]] += weights[border]
            following[last] = following[border]
    while seen[targets[last]] != UNSEEN:
        seen[targets[last]], last = UNSEEN, following[last]


@lean_kernel
def _distance(borders: Borders, border: int, a: int, b: int) -> float:
    """The inverse of merit. Scraps with no inner edges go first, by weight."""
    if not (borders.strengths[a] and borders.strengths[b]):
        return float(-borders.weights[border])
    if borders.is_mutual:
        return 1 / (_merit(borders, border, a, a) + _merit(borders, border, b, b) + FAINTEST)
    return 1 / (_merit(borders, border, a, b) + FAINTEST)


@lean_kernel
def _merit(borders: Borders, border: int, a: int, b: int) -> float:
    strengths, weights = borders.strengths, borders.weights
    usual = (weights[a] + weights[b]) / (strengths[a] + strengths[b])
    closeness = weights[border] / strengths[border] / usual
    return float(strengths[border] / min(strengths[a], strengths[b]) * closeness**borders.alpha)
