"""The best threshold in a column of numbers."""

import numpy as np

from filone.arrays import Ints
from filone.mining.classification.trees.search.entries import MISSING, class_of, rank_of
from filone.mining.classification.trees.search.impurity import (
    Scoring,
    Tally,
    branch_cost,
    clear_left,
    sides,
)
from filone.mining.compiled.kernel import lean_kernel

DIGITS = 14  # enough for any midpoint, and few enough to drop the noise in 2.4500000000000002


@lean_kernel
def best_threshold(scoring: Scoring, tally: Tally, entries: Ints) -> tuple[float, int, int]:
    """The cost, the number of values below the threshold, and that of gaps which join them.

    The gaps are tried on either side, and alone against all the values.
    """
    known = len(entries)
    while rank_of(entries[known - 1]) == MISSING:
        known -= 1
    gaps = len(entries) - known
    best = np.inf, 0, 0
    for joining in range(0, gaps + 1, max(gaps, 1)):
        for entry in entries[known : known + joining]:
            tally.left[class_of(entry)] += 1
        most = min(known, len(entries) - joining - scoring.min_leaf)
        cost, below = _scan(scoring, tally, entries, scoring.min_leaf - joining, most)
        clear_left(tally)
        if cost < best[0]:
            best = cost, below, joining
    return best


@lean_kernel
def _scan(
    scoring: Scoring, tally: Tally, entries: Ints, least: int, most: int
) -> tuple[float, int]:
    """Moves entries to the left one by one, and tries each place from `least` to `most`."""
    left_weight, left_sum, right_weight, right_sum = sides(scoring, tally)
    terms, one = scoring.terms, np.uint64(1)  # unsigned indices are not checked for wrapping
    best, best_place = np.inf, 0
    if not (scoring.gini or scoring.weighted):
        left_rows, right_rows = np.uint64(left_weight), np.uint64(right_weight)
        term_sum = left_sum + right_sum
        for index in range(most):
            left, right = _move_left(tally, class_of(entries[index]))
            term_sum += (terms[left + one] - terms[left]) - (terms[right] - terms[right - one])
            left_rows, right_rows = left_rows + one, right_rows - one
            cost = terms[left_rows] + terms[right_rows] - term_sum
            if cost < best and _ends_value(entries, index) and index + 1 >= least:
                best, best_place = cost, index + 1
        return best, best_place
    for index in range(most):
        label = class_of(entries[index])
        left, right = _move_left(tally, label)
        left_sum += scoring.factors[label] * (terms[left + one] - terms[left])
        right_sum -= scoring.factors[label] * (terms[right] - terms[right - one])
        left_weight += scoring.weights[label]
        right_weight -= scoring.weights[label]
        if _ends_value(entries, index):
            cost = branch_cost(scoring, left_weight, left_sum)
            cost += branch_cost(scoring, right_weight, right_sum)
            if cost < best and index + 1 >= least:
                best, best_place = cost, index + 1
    return best, best_place


@lean_kernel
def _move_left(tally: Tally, label: int) -> tuple[np.uint64, np.uint64]:
    """Returns the class's counts on both sides before the move."""
    left = tally.left[label]
    tally.left[label] = left + 1
    return np.uint64(left), np.uint64(tally.counts[label] - left)


@lean_kernel
def _ends_value(entries: Ints, index: int) -> bool:
    return rank_of(entries[index]) != rank_of(entries[index + 1])


@lean_kernel
def midpoint(low: float, high: float) -> float:
    """At least `low` and less than `high`; infinite if `high` is missing."""
    if np.isnan(high):
        return np.inf
    middle = low / 2 + high / 2
    scale = 10.0 ** (DIGITS - np.ceil(np.log10(max(abs(low), abs(high)))))
    tidy: float = np.rint(middle * scale) / scale + 0.0
    if 1 <= scale <= 1e22 and low < tidy < high:  # such powers of ten are exact
        return tidy
    return middle if low <= middle < high else low
