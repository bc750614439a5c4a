"""Chameleon's graph: each point is joined to its nearest, and METIS cuts that into parts."""

import math
import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pymetis
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.chameleon import NOISE_RATIO
from filone.mining.clustering.methods.proximity import neighbours_of
from filone.mining.context import Context

FADING = 1.3  # how fast an edge's strength falls with its squared length, in local units
NEIGHBOURS_PER_LOG, MOST_NEIGHBOURS = 3.5, 32
IMBALANCE = 300  # thousandths

_METIS = threading.Lock()  # its random numbers are global


@dataclass(frozen=True)
class Graph:
    """Each edge once. Its strength is relative to the spacing at its ends, so a gap weakens it in
    dense and sparse ground alike. Its weight is strength times closeness, which is absolute.
    """

    size: int
    left: Int32s
    right: Int32s
    strengths: Floats
    weights: Floats

    @classmethod
    def of(
        cls,
        points: Floats,
        k: int,
        context: Context,
        neighbours: int | None = None,
        noise_ratio: float = NOISE_RATIO,
    ) -> tuple["Graph", Ints]:
        """Between the points that are no noise, and which those are. All must be distinct."""
        size = len(points)
        usual = min(round(NEIGHBOURS_PER_LOG * math.log(size)), MOST_NEIGHBOURS, size // k // 2)
        neighbours = min(neighbours or max(usual, 2), size - 1)
        points = (points - points[0]) / np.ptp(points, axis=0).max()
        gaps, others = neighbours_of(points, neighbours, context.threads)
        gaps = np.maximum(gaps, 1e-30)
        spacing = gaps.mean(axis=1)
        kept = _without_noise(spacing, others, noise_ratio)
        kept = kept if len(kept) >= max(size // 2, 2 * k) else np.arange(size)

        starts = np.arange(0, gaps.size + 1, neighbours)
        lengths = sparse.csr_array((gaps.ravel(), others.ravel(), starts), (size, size))
        lengths = lengths[kept][:, kept]
        edges = sparse.triu(lengths.maximum(lengths.T), 1)
        here, there = spacing[kept][edges.row], spacing[kept][edges.col]
        strengths = np.exp(-np.minimum(FADING * edges.data**2 / (here * there), 30))
        closeness = (np.median(spacing) / (edges.data + (here + there) / 2)) ** 2
        weights = strengths * np.clip(closeness, 1e-12, 1e12)
        return cls(len(kept), edges.row, edges.col, strengths, weights), kept

    def cut(self, parts: int, seed: int) -> Ints:
        """By recursive bisection, each through the least weight that METIS finds."""
        edges, weights = self._for_metis
        options = pymetis.Options(seed=seed, ufactor=IMBALANCE)
        with _METIS:
            _, found = pymetis.part_graph(
                parts, edges, eweights=weights, recursive=True, options=options
            )
        return np.array(found)

    def pieces(self, *groupings: Ints | Int32s) -> Int32s:
        """Numbers the connected pieces that none of the groupings divides."""
        is_inner = np.ones(len(self.left), bool)
        for groups in groupings:
            is_inner &= groups.take(self.left) == groups.take(self.right)
        ends = self.left[is_inner], self.right[is_inner]
        inner = sparse.coo_array((self.weights[is_inner], ends), (self.size,) * 2)
        labels: Int32s = connected_components(inner, directed=False)[1]
        return labels

    @cached_property
    def _for_metis(self) -> tuple[pymetis.CSRAdjacency, Ints]:
        whole = np.clip(self.weights * (100 / np.median(self.weights)), 1, 1e6).astype(np.int64)
        half = sparse.csr_array((whole, (self.left, self.right)), (self.size,) * 2)
        both = half + half.T
        starts, ends = (part.astype(np.int64) for part in (both.indptr, both.indices))
        return pymetis.CSRAdjacency(starts, ends), both.data


def _without_noise(spacing: Floats, others: Ints, ratio: float) -> Ints:
    """Noise is sparse beside a quarter of its neighbours, and beside the usual point too: the
    flanks of a sharp peak are only the first, and a sparse cluster only the second.
    """
    quarter = others.shape[1] // 4
    nearby = np.partition(spacing[others], quarter, axis=1)[:, quarter]
    return np.flatnonzero(spacing <= ratio * np.maximum(nearby, np.median(spacing)))
