"""Merges the parts of a neighbour graph into clusters, and tells how cleanly those are parted."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from filone.arrays import Bools, Floats, Int32s
from filone.mining.clustering.methods.agglomeration import agglomerate, labels_after
from filone.mining.clustering.methods.borders import Borders
from filone.mining.clustering.methods.cuts import NEVER, merges_leaving, small_size
from filone.mining.clustering.methods.neighbour_graph import Graph
from filone.mining.clustering.params import renumbered
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context

SMALLEST = 0.3  # of a small cluster
SMALL_COST = 0.4  # over √rows: less than halving a real cluster costs, more than cutting a bridge
MOST_CONTRAST = 3  # the most that unlike closeness divides the cost of a cut by


class Candidate(NamedTuple):
    cost: float
    labels: Int32s  # −1 for the points of clumps; there may be more than k that no edge joins


class Parts:
    """The graph, with each part drawn together into one node."""

    def __init__(self, graph: Graph, labels: Int32s) -> None:
        self._labels, self._sizes = labels, np.bincount(labels)
        count, amounts = len(self._sizes), (graph.strengths, graph.weights)
        inner, is_cut = _within(labels, graph.left, graph.right, *amounts, count)
        left, right = labels[graph.left[is_cut]], labels[graph.right[is_cut]]
        keys = np.minimum(left, right).astype(np.int64) * count + np.maximum(left, right)
        pairs, which = np.unique(keys, return_inverse=True)
        sums: list[Any] = [
            np.append(own, np.bincount(which, by_edge[is_cut]))
            for own, by_edge in zip(inner, amounts, strict=True)
        ]
        # First each part's edge to itself.
        self._ends = np.hstack([[np.arange(count)] * 2, np.divmod(pairs, count)])
        self._strengths, self._weights = sums

    def candidates(self, k: int, alpha: float) -> Iterator[Candidate]:
        small, k = small_size(len(self._labels), k), min(k, len(self._sizes))
        for is_mutual in (True, False):
            borders = Borders.of(self._ends, self._strengths, self._weights, alpha, is_mutual)
            merges = agglomerate(borders, len(self._sizes), 1, Context()).ends
            for least in (small, SMALLEST * small):
                while (steps := merges_leaving(k, least, self._sizes, merges)) == NEVER:
                    least /= 2
                groups = labels_after(merges[:steps], len(self._sizes))
                is_kept = np.bincount(groups, self._sizes) >= least
                cost = float(self.costs(groups, k)[is_kept].sum())
                yield Candidate(cost, renumbered(groups, is_kept)[self._labels])

    def costs(self, groups: Int32s, k: int) -> Floats:
        """By group of parts, the share of its weight that leads out (the normalised cut): less
        where closeness changes at the border, and more if the group is small.
        """
        ends = groups[self._ends]
        own, other = ends.ravel(), ends[::-1].ravel()
        strengths, weights = np.tile(self._strengths, 2), np.tile(self._weights, 2)
        totals = np.bincount(own, weights) + np.finfo(float).tiny
        closeness = np.log(totals / (np.bincount(own, strengths) + np.finfo(float).tiny))
        contrast = np.minimum(np.exp(abs(closeness[own] - closeness[other])), MOST_CONTRAST)
        leaks = np.bincount(own, weights * (own != other) / contrast) / totals
        is_small = np.bincount(groups, self._sizes) < small_size(len(self._labels), k)
        costs: Floats = leaks + is_small * SMALL_COST / len(self._labels) ** 0.5
        return costs


@kernel
def _within(
    labels: Int32s, left: Int32s, right: Int32s, strengths: Floats, weights: Floats, parts: int
) -> tuple[Floats, Bools]:
    """The strength and the weight within each part, and which edges are not within any."""
    sums, is_cut = np.zeros((2, parts)), np.empty(len(left), np.bool_)
    for edge in range(len(left)):
        part = labels[left[edge]]
        is_cut[edge] = part != labels[right[edge]]
        if not is_cut[edge]:
            sums[0, part] += strengths[edge]
            sums[1, part] += weights[edge]
    return sums, is_cut
