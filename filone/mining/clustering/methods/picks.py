"""CURE's scattered points: the farthest from the mean, then each farthest from its nearest pick.

Fewer are picked if the rest equal those.
"""

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.clustering.distances import Metric, first_greatest, measure_from
from filone.mining.compiled.distances import squared_distance
from filone.mining.compiled.kernel import kernel


@kernel
def pick_eagerly(points: Floats, members: Ints, mean: Floats, most: int, metric: Metric) -> Ints:
    """For few columns: each pick measures to all members, a tile at a time."""
    size, picks = len(members), np.empty(min(most, len(members)), np.int64)
    by_column, gaps, row = np.empty((points.shape[1], size)), np.empty(size), np.empty(size)
    for place, member in enumerate(members):
        for column in range(len(by_column)):
            by_column[column, place] = points[member, column]
    measure_from(mean[0], by_column, 0, metric, gaps)
    pick = first_greatest(gaps)
    picks[0], gaps[:] = members[pick], np.inf
    for picked in range(1, len(picks)):
        measure_from(by_column[:, pick], by_column, 0, metric, row)
        for place in range(size):
            gaps[place] = row[place] if row[place] < gaps[place] else gaps[place]
        pick = first_greatest(gaps)
        if not gaps[pick]:
            return picks[:picked]
        picks[picked] = members[pick]
    return picks


@kernel
def pick_lazily(points: Floats, members: Ints, mean: Floats, most: int) -> Ints:
    """For many: a gap only shrinks, so a member meets newer picks only while it could still win."""
    picks, widest = np.empty(min(most, len(members)), np.int64), -1.0
    for member in members:
        gap = squared_distance(points, member, mean, 0)
        if gap > widest:
            picks[0], widest = member, gap
    gaps, met = np.full(len(members), np.inf), np.zeros(len(members), np.int64)
    for picked in range(1, len(picks)):
        widest = 0.0
        for place, member in enumerate(members):
            while gaps[place] > widest and met[place] < picked:
                gap = squared_distance(points, member, points, picks[met[place]])
                gaps[place], met[place] = min(gaps[place], gap), met[place] + 1
            if gaps[place] > widest:
                picks[picked], widest = member, gaps[place]
        if not widest:
            return picks[:picked]
    return picks
