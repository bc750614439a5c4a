"""Chameleon's graph: each point is joined to its nearest, and METIS cuts that into parts."""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pymetis
from scipy import sparse

from filone.arrays import Bools, Floats, Int32s, Ints
from filone.mining.clustering.chameleon import NOISE_RATIO, neighbour_count
from filone.mining.clustering.dendrogram import root_of
from filone.mining.clustering.methods.proximity import Neighbours, neighbours_of
from filone.mining.compiled.kernel import inlined_kernel, kernel
from filone.mining.context import Context

FADING = 1.3  # how fast an edge's strength falls with its squared length, in local units
IMBALANCE = 300  # thousandths

_METIS = threading.Lock()  # its random numbers are global


def neighbourhood(points: Floats, k: int, context: Context, count: int | None = None) -> Neighbours:
    """Of two or more distinct points."""
    return neighbours_of(points, neighbour_count(len(points), k, count), context)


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
    def of(cls, near: Neighbours, k: int, noise_ratio: float = NOISE_RATIO) -> tuple["Graph", Ints]:
        """Between the points that are no noise, and which those are."""
        size, shortest = len(near.gaps), 1e-30 * near.gaps.max() + 1e-150
        spacing = np.maximum(near.gaps.mean(axis=1), shortest)
        kept = _without_noise(spacing, near.others, noise_ratio)
        kept = kept if len(kept) >= max(size // 2, 2 * k) else np.arange(size)
        numbers = np.full(size, -1, np.int32)
        numbers[kept] = np.arange(len(kept))
        return cls(len(kept), *_edges(near, numbers, spacing, np.median(spacing))), kept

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
        return components(self.size, self.left, self.right, is_inner)

    @cached_property
    def _for_metis(self) -> tuple[pymetis.CSRAdjacency, Ints]:
        whole = np.clip(self.weights * (100 / np.median(self.weights)), 1, 1e6).astype(np.int64)
        half = sparse.csr_array((whole, (self.left, self.right)), (self.size,) * 2)
        both = half + half.T
        starts, ends = (part.astype(np.int64) for part in (both.indptr, both.indices))
        return pymetis.CSRAdjacency(starts, ends), both.data


def _without_noise(spacing: Floats, others: Int32s, ratio: float) -> Ints:
    """Noise is sparse beside a quarter of its neighbours, and beside the usual point too: the
    flanks of a sharp peak are only the first, and a sparse cluster only the second.
    """
    quarter = others.shape[1] // 4
    nearby = np.partition(spacing[others], quarter, axis=1)[:, quarter]
    return np.flatnonzero(spacing <= ratio * np.maximum(nearby, np.median(spacing)))


@kernel
def _edges(
    near: Neighbours, numbers: Int32s, spacing: Floats, usual: float
) -> tuple[Int32s, Int32s, Floats, Floats]:
    """Between the points that have a number."""
    gaps, others = near
    left, right = np.empty(gaps.size, np.int32), np.empty(gaps.size, np.int32)
    strengths, weights, used = np.empty(gaps.size), np.empty(gaps.size), 0
    for point in range(len(gaps)):
        for rank in range(gaps.shape[1] if numbers[point] >= 0 else 0):
            other, gap = others[point, rank], gaps[point, rank]
            if numbers[other] < 0 or (other < point and _lists(near, other, point, gap)):
                continue
            here, there = spacing[point], spacing[other]
            closeness = (usual / (gap + (here + there) / 2)) ** 2
            left[used], right[used] = numbers[point], numbers[other]
            strengths[used] = np.exp(-min(FADING * (gap / here) * (gap / there), 30))
            weights[used] = strengths[used] * min(max(closeness, 1e-12), 1e12)
            used += 1
    return left[:used], right[:used], strengths[:used], weights[:used]


@inlined_kernel
def _lists(near: Neighbours, point: int, other: int, gap: float) -> bool:
    """Whether `other`, which is that far from it, is among the point's neighbours."""
    if gap == near.gaps[point, -1]:
        for rank in range(near.gaps.shape[1]):
            if near.others[point, rank] == other:
                return True
    return bool(gap < near.gaps[point, -1])


@kernel
def components(size: int, left: Int32s, right: Int32s, is_used: Bools) -> Int32s:
    """Numbers the groups that the used edges connect, in order of their first point."""
    parents, labels, count = np.arange(size), np.empty(size, np.int32), 0
    for edge in range(len(left)):
        if is_used[edge] and parents[left[edge]] != parents[right[edge]]:
            a, b = root_of(parents, parents[left[edge]]), root_of(parents, parents[right[edge]])
            parents[max(a, b)] = min(a, b)
    for point, parent in enumerate(parents):
        labels[point] = count if parent == point else labels[parent]
        count += parent == point
    return labels
