"""Merges the closest two clusters again and again, whatever "closest" means.

Each cluster remembers its nearest. When that one changes, the old distance is still a lower bound
on the way to all older clusters, so it is measured again only if it comes up as the least
(Müllner 2011).
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numba.extending import overload

from filone.arrays import Floats, Int32s, Ints
from filone.mining.compiled.kernel import kernel, lean_kernel
from filone.mining.context import Context

STEPS, LEAST_STEP = 32, 512  # between which progress is reported


class Linkage(Protocol):
    """A named tuple of arrays, whose `nearest` and `merge` numba compiles."""

    def nearest(self, cluster: int) -> tuple[int, float]:
        """The closest other cluster, and how far it is."""

    def merge(self, kept: int, gone: int) -> None: ...

    def tidied(self) -> "Linkage":
        """The same clusters, perhaps laid out anew. Called whenever their number has halved."""


class Merges(NamedTuple):
    ends: Ints  # by merge: the cluster whose number is kept, and the other
    distances: Floats


class _Candidates(NamedTuple):
    """By cluster. Time is counted in merges."""

    nearest: Ints
    distances: Floats
    measured: Ints
    changed: Ints
    winners: Ints  # a tournament: node n holds the closer of the clusters in 2n and 2n + 1


def agglomerate(linkage: Linkage, clusters: int, until: int, context: Context) -> Merges:
    """Stops at `until` clusters, or when all are infinitely far apart."""
    wanted, step = max(clusters - until, 0), max(clusters // STEPS, LEAST_STEP)
    merges, done = Merges(np.empty((wanted, 2), np.int64), np.empty(wanted)), 0
    nearest, measured, changed = np.zeros((3, clusters), np.int64)
    winners = np.arange(-clusters, clusters)
    candidates = _Candidates(nearest, np.zeros(clusters), measured, changed, winners)
    context.stage(0, 0.25).map(
        lambda first: _find_nearest(linkage, candidates, first, min(first + step, clusters)),
        range(0, clusters if wanted else 0, step),
        "Finding neighbours",
    )
    tidy = clusters
    while done < wanted:
        context.progress(0.25 + 0.75 * done / wanted, "Merging")
        if LEAST_STEP < 2 * (clusters - done) <= tidy:
            linkage, tidy = linkage.tidied(), clusters - done
        goal = min(done + step, wanted)
        if (done := _merge_closest(linkage, candidates, merges, done, goal)) < goal:
            break
    return Merges(merges.ends[:done], merges.distances[:done])


def labels_after(ends: Ints, clusters: int) -> Int32s:
    """For each of the first clusters, the one that it is in after those merges."""
    roots = np.arange(clusters)
    roots[ends[:, 1]] = ends[:, 0]
    is_root = roots == np.arange(clusters)
    while not np.array_equal(roots, further := roots[roots]):
        roots = further
    labels: Int32s = is_root.cumsum(dtype=np.int32)[roots] - 1
    return labels


def rings_of(labels: Ints | Int32s) -> tuple[Ints, Ints]:
    """For each member the next of its cluster, round in a ring; and each cluster's first."""
    order, stops = labels.argsort(kind="stable"), np.bincount(labels).cumsum()
    firsts, following = order[np.append(0, stops[:-1])], np.empty_like(order)
    following[order[:-1]], following[order[stops - 1]] = order[1:], firsts
    return following, firsts


def _nearest(self: Any, cluster: int) -> Any: ...


def _merge(self: Any, kept: int, gone: int) -> None: ...


def _compile_as_method(stub: Any) -> None:
    def implementation(linkage: Any, *_: Any) -> Any:
        return getattr(linkage.instance_class, stub.__name__.lstrip("_"))

    overload(stub, strict=False, jit_options={"error_model": "numpy"})(implementation)


_compile_as_method(_nearest)
_compile_as_method(_merge)


@kernel
def _find_nearest(linkage: Any, candidates: _Candidates, first: int, stop: int) -> None:
    for cluster in range(first, stop):
        candidates.nearest[cluster], candidates.distances[cluster] = _nearest(linkage, cluster)


@kernel
def _merge_closest(
    linkage: Any, candidates: _Candidates, merges: Merges, done: int, goal: int
) -> int:
    nearest, distances, measured, changed, winners = candidates
    for node in range(0 if done else len(nearest) - 1, 0, -1):
        _play(winners, distances, node)
    while done < goal and distances[winners[1]] < np.inf:
        cluster = winners[1]
        if changed[nearest[cluster]] <= measured[cluster]:
            kept, gone = min(cluster, nearest[cluster]), max(cluster, nearest[cluster])
            merges.ends[done, 0], merges.ends[done, 1] = kept, gone
            merges.distances[done] = distances[cluster]
            _merge(linkage, kept, gone)
            done += 1
            changed[kept] = changed[gone] = done
            distances[gone], cluster = np.inf, kept
            _replay(winners, distances, gone)
        nearest[cluster], distances[cluster] = _nearest(linkage, cluster)
        measured[cluster] = done
        _replay(winners, distances, cluster)
    return done


@lean_kernel
def _replay(winners: Ints, distances: Floats, cluster: int) -> None:
    node = (len(distances) + cluster) >> 1
    while node:
        _play(winners, distances, node)
        node >>= 1


@lean_kernel
def _play(winners: Ints, distances: Floats, node: int) -> None:
    left, right = winners[np.uint64(2 * node)], winners[np.uint64(2 * node + 1)]
    is_right = distances[np.uint64(right)] < distances[np.uint64(left)]
    winners[np.uint64(node)] = left + is_right * (right - left)
