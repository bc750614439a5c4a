"""For each cluster, the sum or the greatest of some value between its points and each other's.

Clusters fill the slots from 0, and each is numbered after one of its points. A merge writes one
row and no column: the other rows replay it from a log when they are next read. Single points need
not have a row, and then at most half as many rows as points are in use at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from filone.arrays import Floats, Ints
from filone.mining.clustering.distances import first_least
from filone.mining.compiled.kernel import kernel

NO_ROW = -1


class Reaches(NamedTuple):
    rows: Floats  # each by slot
    row_of: Ints  # by cluster
    ages: Ints  # by cluster: the merges that its row has seen
    free: Ints  # a stack of unused rows, whose height is in the last cell
    slot_of: Ints  # by cluster
    clusters: Ints  # by slot; the number of slots in use is in the last cell
    sizes: Floats  # by slot
    log: NDArray[np.uint32]  # by merge: the slot kept, and the one that the last moved into
    takes_max: bool

    @classmethod
    def of(cls, points: int, takes_max: bool, keeps_points: bool = False) -> "Reaches":
        """If it keeps the points' rows, they are the first, for the caller to fill."""
        kept = points if keeps_points else 0
        rows = np.empty((max(kept, points // 2) + 1, points))
        row_of = np.arange(points) if keeps_points else np.full(points, NO_ROW)
        free = np.append(np.arange(len(rows))[::-1], len(rows) - kept)
        slots = np.arange(points), np.arange(points + 1), np.ones(points)
        log = np.empty((points, 2), np.uint32)
        return cls(rows, row_of, np.zeros(points, np.int64), free, *slots, log, takes_max)


@kernel
def own_row(reaches: Reaches, cluster: int) -> Floats:
    row = caught_up(reaches, reaches.rows[reaches.row_of[cluster]], reaches.ages[cluster])
    reaches.ages[cluster] = len(reaches.log) - len(row)
    return row


@kernel
def caught_up(reaches: Reaches, row: Floats, age: int) -> Floats:
    """In place, from values by the slots of that time (at first, the points) to today's."""
    log, used = reaches.log, reaches.clusters[-1]
    for merge in range(np.uint64(age), np.uint64(len(log) - used)):
        kept, gone, last = log[merge, 0], log[merge, 1], np.uint64(len(log) - 1 - np.int64(merge))
        row[kept] = max(row[kept], row[gone]) if reaches.takes_max else row[kept] + row[gone]
        row[gone] = row[last]
    return row[:used]


@kernel
def closest(reaches: Reaches, cluster: int, distances: Floats) -> tuple[int, float]:
    """From its distances to every slot."""
    distances[reaches.slot_of[cluster]] = np.inf
    slot = first_least(distances)
    return reaches.clusters[slot], distances[slot]


@kernel
def combine(
    reaches: Reaches, cluster: int, other: int, mine: Floats, theirs: Floats
) -> tuple[int, int]:
    """Returns their slot, and the freed one, which the cluster in the last slot moves into."""
    rows, row_of, ages, free, slot_of, clusters, sizes, log, takes_max = reaches
    free[-1] -= 1
    joined = rows[free[free[-1]]]  # not one of theirs, or the loop would not be vectorised
    for slot in range(len(mine)):
        joined[slot] = max(mine[slot], theirs[slot]) if takes_max else mine[slot] + theirs[slot]
    freed = row_of[other], row_of[cluster]
    row_of[cluster], ages[cluster] = free[free[-1]], len(log) - len(mine)
    for row in freed:
        if row != NO_ROW:
            free[free[-1]] = row
            free[-1] += 1
    kept, gone = min(slot_of[cluster], slot_of[other]), max(slot_of[cluster], slot_of[other])
    last = clusters[-1] = clusters[-1] - 1
    log[ages[cluster], 0], log[ages[cluster], 1] = kept, gone
    sizes[kept] += sizes[gone]
    clusters[gone], sizes[gone], slot_of[clusters[last]] = clusters[last], sizes[last], gone
    clusters[kept], slot_of[cluster] = cluster, kept
    return kept, gone
