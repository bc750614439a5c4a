"""A column's values as a few levels, which are all that a gene can tell apart."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from filone.arrays import Floats, Int32s, Ints

GAP = 0  # the level of a missing value
MOST_CUTS = 254  # so that a level fits a byte
MOST_GROUPS = 61  # so that a gene's bits, with the gap's and the rare values', fit a signed word
SHARE_STEPS = 8
FEWEST_ROWS = 3  # of a value that is not pooled as rare, when there are too many values


class Cuts(NamedTuple):
    """Of an ordered column. Cut n lies between two neighbouring values, and ends level n + 1."""

    below: Floats
    above: Floats
    are_dates: bool

    @property
    def levels(self) -> int:
        """How many, with the gap's."""
        return len(self.below) + 2

    def locate(self, values: Floats) -> Ints:
        return np.where(np.isnan(values), GAP, self.below.searchsorted(values) + 1)


class Groups(NamedTuple):
    """Of a categorical column. The last level is that of rare values and unseen ones."""

    by_code: Ints  # with one more at the end, for `UNSEEN`

    @property
    def levels(self) -> int:
        return int(self.by_code[-1]) + 1

    def locate(self, values: Floats) -> Ints:
        gaps = np.isnan(values)
        return np.where(gaps, GAP, self.by_code[np.where(gaps, 0, values).astype(np.int64)])


def cuts_of(values: Floats, classes: Int32s, most: int, *, are_dates: bool) -> Cuts:
    """Only where the class changes can a cut be best. If too many do, an even choice is kept."""
    order = values.argsort()[: np.count_nonzero(~np.isnan(values))]
    values, classes = values[order], classes[order]
    starts = np.flatnonzero(values[1:] != values[:-1]) + 1
    if len(starts) > most:
        runs = np.append(0, starts)
        lowest, highest = np.minimum.reduceat(classes, runs), np.maximum.reduceat(classes, runs)
        starts = starts[(lowest[1:] != highest[:-1]) | (highest[1:] != lowest[:-1])]
    if len(starts) > most:
        # Even in rows and in changes together, so the edge of a long run of one class is kept.
        travelled = starts / len(values) + np.arange(len(starts)) / len(starts)
        after = travelled.searchsorted(np.linspace(travelled[0], travelled[-1], most))
        starts = starts[np.unique(after)]
    return Cuts(values[starts - 1], values[starts], are_dates)


def groups_of(codes: Floats, labels: int, classes: Int32s) -> Groups:
    """A level for each value; if there are too many, for values whose rows have like classes."""
    known = ~np.isnan(codes)
    cells, classes = codes[known].astype(np.int64), classes[known]
    rows = np.bincount(cells, minlength=labels + 1)
    kinds = np.where(rows > 0, np.arange(len(rows)), -1)
    if np.count_nonzero(rows) > MOST_GROUPS:
        kinds[rows < FEWEST_ROWS] = -1
    if np.count_nonzero(kinds >= 0) > MOST_GROUPS:
        kinds = np.where(kinds >= 0, _leanings(cells, classes, rows), -1)
    sizes = np.bincount(kinds[kinds >= 0], rows[kinds >= 0])
    kept = np.sort(np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), MOST_GROUPS)])
    return Groups(np.where(np.isin(kinds, kept), kept.searchsorted(kinds), len(kept)) + 1)


def _leanings(cells: Ints, classes: Int32s, rows: Ints) -> Ints:
    """By value, a number for its commonest class and for roughly what share that has."""
    class_count = int(classes.max()) + 1
    pairs, counts = np.unique(cells * class_count + classes, return_counts=True)
    strongest = np.zeros(len(rows), np.int64)
    np.maximum.at(strongest, pairs // class_count, counts * class_count + pairs % class_count)
    count, commonest = np.divmod(strongest, class_count)
    steps = np.clip(MOST_GROUPS // class_count, 1, SHARE_STEPS)
    leanings: Ints = commonest * steps + count * steps // (rows + 1)
    return leanings


def information(counts: NDArray[np.number]) -> Floats:
    """The bits that it takes to tell the class of every row, for counts along the last axis."""
    total = counts.sum(axis=-1)
    bits: Floats = total * np.log2(total.clip(1)) - (counts * np.log2(counts.clip(1))).sum(axis=-1)
    return bits
