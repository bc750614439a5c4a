"""Where to stop merging, so that clumps of noise, which merge last, are not taken for clusters."""

import numpy as np

from filone.arrays import Int32s, Ints
from filone.mining.clustering.methods.agglomeration import labels_after
from filone.mining.clustering.params import renumbered
from filone.mining.compiled.kernel import kernel

SMALL = 0.01  # of the rows: less may be a clump of noise, unless k is large
SMALL_OF_MEAN = 0.1  # of a cluster of the mean size
FEWEST_ROWS = 5
NEVER = -1
LOOSE_ROWS = 0.3  # while this share is still in small clusters, more large ones may form


def small_size(rows: int, k: int) -> float:
    return min(SMALL, SMALL_OF_MEAN / k) * rows


def weeded_labels(ends: Ints, rows: int, k: int, min_size: int | None) -> Int32s:
    """Of k clusters, or as many as ever reach a fair size together; −1 for the rows of clumps.

    A group that never merges with another is a cluster, whatever its size.
    """
    groups, ones = labels_after(ends, rows), np.ones(rows, np.int64)
    sizes = np.bincount(groups)
    if not 0 < len(sizes) < k:
        return groups
    fewest = float(min_size or np.clip(int(SMALL_OF_MEAN * rows / k), 1, FEWEST_ROWS))
    least = fewest if min_size else max(small_size(rows, k), fewest)
    while (steps := merges_leaving(k - int(np.sum(sizes < least)), least, ones, ends)) == NEVER:
        k, least = k - (least == fewest), max(least / 2, fewest)
    is_whole = (sizes < least)[groups]
    labels = np.where(is_whole, rows + groups, labels_after(ends[:steps], rows))
    return renumbered(labels, np.bincount(labels, np.where(is_whole, least, 1)) >= least)


@kernel
def merges_leaving(k: int, least: float, sizes: Ints, ends: Ints) -> int:
    """How many of the merges leave k clusters of `least` rows for the last time, or `NEVER`."""
    sizes, large, loose, total = sizes.copy(), 0, 0, 0
    for size in sizes:
        large, loose, total = large + (size >= least), loose + size * (size < least), total + size
    found = 0 if large >= k else NEVER
    for step in range(len(ends)):
        a, b = sizes[ends[step, 0]], sizes[ends[step, 1]]
        if min(a, b) >= least and large == k and loose < LOOSE_ROWS * total:
            break
        sizes[ends[step, 0]] = a + b
        if a + b >= least:
            large += 1 - (a >= least) - (b >= least)
            loose -= a * (a < least) + b * (b < least)
        found = step + 1 if large >= k else found
    return found
