"""Small groups far from all other points, which methods that shed noise would shed with it."""

import numpy as np

from filone.arrays import Floats, Int32s
from filone.mining.clustering.distances import Metric
from filone.mining.clustering.methods.neighbour_graph import components
from filone.mining.clustering.methods.proximity import Neighbours
from filone.mining.clustering.methods.spanning import single_linkage
from filone.mining.clustering.space import count_distinct
from filone.mining.context import Context

FEWEST = 5
SMALL = 0.25  # of the mean size of k clusters
REMOTE = 10  # the gap around an island, over the gaps within it


def may_have_islands(near: Neighbours, k: int) -> bool:
    """A quick look: short steps between neighbours join no island to a large group."""
    size, some = len(near.gaps), slice(2 * FEWEST)
    is_short = near.gaps[:, some] < REMOTE * np.median(near.gaps[:, 0])
    points = np.arange(size, dtype=np.int32).repeat(is_short.shape[1])
    sizes = np.bincount(components(size, points, near.others[:, some].flatten(), is_short.ravel()))
    return bool(sizes[sizes <= SMALL * size / k].sum() >= FEWEST)


def islands(points: Floats, k: int, context: Context) -> Int32s:
    """Numbers up to k − 1 of them from 0, and gives all other points −1."""
    size, labels = len(points), np.full(len(points), -1, np.int32)
    if k == 1 or SMALL * size / k < FEWEST:
        return labels
    metric = Metric.euclidean(points.shape[1])
    tree = single_linkage(points, metric, context.for_part())
    children = np.column_stack([tree.left, tree.right])
    sizes, spreads = np.append(np.ones(size), tree.size), np.append(np.zeros(size), tree.height)
    usual_gap = np.median(tree.height[tree.height > 0]) if tree.height.any() else np.inf
    for merge in np.flatnonzero(sizes[children].min(axis=1) >= FEWEST)[1 - k :]:
        for child in children[merge]:
            is_remote = tree.height[merge] >= REMOTE * max(spreads[child], usual_gap)
            if is_remote and sizes[child] <= SMALL * size / k and labels.max() < k - 2:
                members = np.array([child])
                while (is_merge := members >= size).any():
                    members = np.append(members[~is_merge], children[members[is_merge] - size])
                if labels[members].max() < 0:
                    labels[members] = labels.max() + 1
    left = k - int(labels.max()) - 1
    has_enough = count_distinct(points[labels < 0], left) == left
    return labels if has_enough else np.full(size, -1, np.int32)
