"""Merges the closest two clusters again and again, whatever "closest" means.

Each cluster remembers its nearest. When that one is merged away, the old distance is still a lower
bound, so it is measured again only if it comes up as the least (Müllner 2011).

Clusters fill the slots from 0. A linkage is a named tuple of arrays with two methods, which numba
compiles: `measure(slot, out)` gives a cluster's distance to those in the first `len(out)` slots,
and `merge(kept, gone, last)` joins two, then moves the one in the last slot into the freed one.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.distances import first_least
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context

STEPS = 32  # between which progress is reported
STALE = -1


class Merges(NamedTuple):
    ends: Ints  # by merge, one of the first clusters from either side
    distances: Floats


class _Slots(NamedTuple):
    firsts: Ints  # one of the first clusters that each is made of
    nearest: Ints
    distances: Floats


def agglomerate(linkage: Any, clusters: int, until: int, context: Context) -> Merges:
    """Stops at `until` clusters, or when all are infinitely far apart."""
    slots = _Slots(np.arange(clusters), np.full(clusters, STALE), np.zeros(clusters))
    merges = Merges(
        np.empty((max(clusters - until, 0), 2), np.int64), np.empty(max(clusters - until, 0))
    )
    step, done = max(clusters // STEPS, 256), 0
    context.stage(0, 0.25).map(
        lambda first: _find_nearest(linkage, slots, first, min(first + step, clusters)),
        range(0, clusters, step),
        "Finding neighbours",
    )
    while done < len(merges.ends):
        context.progress(1 - 0.75 * (1 - done / clusters) ** 2, "Merging")
        goal = min(done + step, len(merges.ends))
        if (done := _merge_closest(linkage, slots, merges, done, goal)) < goal:
            break
    return Merges(merges.ends[:done], merges.distances[:done])


def labels_after(ends: Ints, clusters: int) -> Int32s:
    """For each of the first clusters, the one that it is in after those merges."""
    roots = np.arange(clusters)
    roots[ends[:, 1]] = ends[:, 0]
    while not np.array_equal(roots, further := roots[roots]):
        roots = further
    return np.unique(roots, return_inverse=True)[1].astype(np.int32)


def _measure(self: Any, slot: int, out: Floats) -> None: ...


def _merge(self: Any, kept: int, gone: int, last: int) -> None: ...


def _compile_as_method(stub: Any) -> None:
    def implementation(linkage: Any, *_: Any) -> Any:
        return getattr(linkage.instance_class, stub.__name__.lstrip("_"))

    overload(stub, strict=False, jit_options={"error_model": "numpy"})(implementation)


_compile_as_method(_measure)
_compile_as_method(_merge)


@kernel
def _find_nearest(linkage: Any, slots: _Slots, first: int, stop: int) -> None:
    row = np.empty(len(slots.firsts))
    for slot in range(first, stop):
        _refresh(linkage, slots, slot, row)


@kernel
def _refresh(linkage: Any, slots: _Slots, slot: int, row: Floats) -> None:
    _measure(linkage, slot, row)
    row[slot] = np.inf
    slots.nearest[slot] = first_least(row)
    slots.distances[slot] = row[slots.nearest[slot]]


@kernel
def _merge_closest(linkage: Any, slots: _Slots, merges: Merges, done: int, goal: int) -> int:
    firsts, nearest, distances = slots
    buffer = np.empty(len(firsts))
    while done < goal:
        last = len(firsts) - done - 1
        closest = first_least(distances[: last + 1])
        if distances[closest] == np.inf:
            break
        if nearest[closest] == STALE:
            _refresh(linkage, slots, closest, buffer[: last + 1])
            continue
        kept, gone = min(closest, nearest[closest]), max(closest, nearest[closest])
        merges.ends[done, 0], merges.ends[done, 1] = firsts[kept], firsts[gone]
        merges.distances[done] = distances[closest]
        done += 1

        _merge(linkage, kept, gone, last)
        firsts[gone], nearest[gone], distances[gone] = firsts[last], nearest[last], distances[last]
        row = buffer[:last]
        _refresh(linkage, slots, kept, row)
        own = nearest[kept]
        for slot in range(last):
            other = nearest[slot]
            other = STALE if (other == kept) | (other == gone) else gone if other == last else other
            is_closer = row[slot] <= distances[slot]
            nearest[slot] = kept if is_closer else other
            distances[slot] = row[slot] if is_closer else distances[slot]
        nearest[kept] = own
    return done
