"""Stratified splits: every part has each class in its share, to within a row."""

import numpy as np

from filone.arrays import Bools, Int32s, Ints

FEWEST_ROWS = 20  # with fewer, a share that is held out says nothing


def shuffled_by_class(classes: Int32s, random: np.random.Generator) -> Ints:
    """Rows grouped by class, in random order within each."""
    rows = random.permutation(len(classes))
    return rows[classes.astype(np.int16)[rows].argsort(kind="stable")]


def folds_of(classes: Int32s, count: int, random: np.random.Generator) -> Int32s:
    """Each row's fold."""
    folds = np.empty(len(classes), np.int32)
    folds[shuffled_by_class(classes, random)] = np.arange(len(classes)) % count
    return folds


def held_out(classes: Int32s, share: float, random: np.random.Generator) -> Bools:
    """Which rows to hold out: at least one, and never all."""
    rows = len(classes)
    count = min(max(round(rows * share), 1), rows - 1)
    held = np.zeros(rows, bool)
    held[shuffled_by_class(classes, random)[(2 * np.arange(count) + 1) * rows // (2 * count)]] = (
        True
    )
    return held
