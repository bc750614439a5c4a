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
FEWEST_TO_LEAP = 16


@lean_kernel
def best_threshold(scoring: Scoring, tally: Tally, entries: Ints) -> tuple[float, int, int]:
    """The cost, the number of values below the threshold, and that of gaps which join them.

    The gaps are tried on either side, and alone against all the values.
    """
    known = len(entries)
    while rank_of(entries[known - 1]) == MISSING:
        known -= 1
    gaps = len(entries) - known
    first_tied, last_tied = _long_run(entries[:known])
    best = np.inf, 0, 0
    for joining in range(0, gaps + 1, max(gaps, 1)):
        most = min(known, len(entries) - joining - scoring.min_leaf)
        for first, stop in ((0, min(first_tied, most)), (last_tied, most)):
            if first < stop:
                _fill_left(tally, entries, first, joining)
                least = scoring.min_leaf - joining - first
                cost, below = _scan(scoring, tally, entries[first:], least, stop - first)
                clear_left(tally)
                if cost < best[0]:
                    best = cost, first + below, joining
    return best


@lean_kernel
def _long_run(entries: Ints) -> tuple[int, int]:
    """The first and last place of a value that fills the middle, as zero does in sparse data.

    No threshold lies between them, so the scan leaps over. Both are 0 if there is no such value.
    """
    rank = rank_of(entries[len(entries) * 3 // 8])
    if len(entries) < FEWEST_TO_LEAP or rank != rank_of(entries[len(entries) * 5 // 8]):
        return 0, 0
    return _first_with(entries, rank), _first_with(entries, rank + 1) - 1


@lean_kernel
def _first_with(entries: Ints, rank: int) -> int:
    low, high = 0, len(entries)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rank_of(entries[middle]) < rank else (low, middle)
    return low


@lean_kernel
def _fill_left(tally: Tally, entries: Ints, first: int, joining: int) -> None:
    """With the entries before `first`, and the gaps that join them."""
    if not first:
        for entry in entries[len(entries) - joining :]:
            tally.left[class_of(entry)] += 1
        return
    for label in tally.present:
        tally.left[label] = tally.counts[label]
    for entry in entries[first : len(entries) - joining]:
        tally.left[class_of(entry)] -= 1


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
