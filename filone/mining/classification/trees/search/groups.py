"""The best grouping of a category's values into branches. A gap is a value like any other."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Ints
from filone.mining.classification.trees.search.entries import ROW_BITS, ROW_MASK, class_of, rank_of
from filone.mining.classification.trees.search.impurity import (
    Scoring,
    Tally,
    branch_cost,
    clear_left,
    sides,
    split_cost,
)
from filone.mining.classification.trees.sorting import heapsort
from filone.mining.compiled.kernel import lean_kernel

EXHAUSTIVE = 10  # the most values whose every subset is tried
ORDERINGS = 8  # beyond that, the most classes by whose share the values are put in order
_SHARE_STEPS = float(1 << (62 - ROW_BITS))


class Histogram(NamedTuple):
    """The values that a node has, each with the counts of the classes that it has."""

    sizes: Ints  # by value
    groups: Ints  # by value: the answer
    order: Ints
    starts: Ints  # by value, into the next two
    labels: Ints
    counts: Ints


@lean_kernel
def count_values(tally: Tally, entries: Ints, histogram: Histogram) -> int:
    values = cells = first = histogram.starts[0] = 0
    for index in range(len(entries)):
        tally.left[class_of(entries[index])] += 1
        if index + 1 == len(entries) or rank_of(entries[index + 1]) != rank_of(entries[index]):
            for label in tally.present:
                histogram.labels[cells], histogram.counts[cells] = label, tally.left[label]
                cells += tally.left[label] > 0
                tally.left[label] = 0
            histogram.sizes[values], first = index + 1 - first, index + 1
            values += 1
            histogram.starts[values] = cells
    return values


@lean_kernel
def group_by_value(
    scoring: Scoring, tally: Tally, histogram: Histogram, values: int
) -> tuple[float, int]:
    """A branch for each value, and one for all that are too rare. Returns cost and branches."""
    rare = commonest = 0
    for value in range(values):
        size = histogram.sizes[value]
        rare += size if size < scoring.min_leaf else 0
        commonest = value if size > histogram.sizes[commonest] else commonest
    cost, branches = 0.0, int(rare > 0)
    for value in range(values):
        takes_rare = value == commonest and 0 < rare < scoring.min_leaf
        if histogram.sizes[value] < scoring.min_leaf or takes_rare:
            histogram.groups[value] = 0
            _move(tally, histogram, value, 1)
            continue
        weight = term_sum = 0.0
        for cell in range(histogram.starts[value], histogram.starts[value + 1]):
            label, count = histogram.labels[cell], histogram.counts[cell]
            weight += scoring.weights[label] * count
            term_sum += scoring.factors[label] * scoring.terms[count]
        cost += branch_cost(scoring, weight, term_sum)
        histogram.groups[value] = branches
        branches += 1
    weight, term_sum, _, _ = sides(scoring, tally)
    clear_left(tally)
    return (cost + branch_cost(scoring, weight, term_sum) if branches > 1 else np.inf), branches


@lean_kernel
def group_in_two(
    scoring: Scoring, tally: Tally, histogram: Histogram, values: int, rows: int
) -> float:
    """For two classes, the best subset is a prefix in order of either's share (Breiman 1984)."""
    two_classes = len(tally.present) == 2
    if values <= EXHAUSTIVE and not (two_classes and scoring.min_leaf == 1):
        return _best_subset(scoring, tally, histogram, values, rows)
    best = np.inf
    for label in tally.present[: 1 if two_classes else ORDERINGS]:
        order = histogram.order[:values]
        _order_by_share(histogram, label, order)
        left_rows = best_place = 0
        for place in range(1, values):
            left_rows += _move(tally, histogram, order[place - 1] & ROW_MASK, 1)
            cost = split_cost(scoring, tally)
            if cost < best and min(left_rows, rows - left_rows) >= scoring.min_leaf:
                best, best_place = cost, place
        clear_left(tally)
        for place in range(values if best_place else 0):
            histogram.groups[order[place] & ROW_MASK] = place >= best_place
    return best


@lean_kernel
def _order_by_share(histogram: Histogram, label: int, order: Ints) -> None:
    """Among many values, most have none or all of their rows in a class, and need no sorting."""
    none, every = 0, len(order)
    for value in range(len(order)):
        count = 0
        for cell in range(histogram.starts[value], histogram.starts[value + 1]):
            count += histogram.counts[cell] * (histogram.labels[cell] == label)
        key = int(count / histogram.sizes[value] * _SHARE_STEPS) << ROW_BITS | value
        place = value - (len(order) - every)  # after the values of no share and those to sort
        if count == histogram.sizes[value]:
            every -= 1
            order[every] = key
        elif count:
            order[place] = key
        else:
            order[place] = order[none]
            order[none] = key
            none += 1
    heapsort(order[none:every])


@lean_kernel
def _best_subset(
    scoring: Scoring, tally: Tally, histogram: Histogram, values: int, rows: int
) -> float:
    """In Gray code order, so that each subset is one move away from the last."""
    best, best_subset = np.inf, 0
    subset = left_rows = 0
    for step in range(1, 1 << (values - 1)):
        value = 0
        while not step >> value & 1:
            value += 1
        subset ^= 1 << value
        left_rows += _move(tally, histogram, value, 2 * (subset >> value & 1) - 1)
        cost = split_cost(scoring, tally)
        if cost < best and min(left_rows, rows - left_rows) >= scoring.min_leaf:
            best, best_subset = cost, subset
    clear_left(tally)
    for index in range(values):
        histogram.groups[index] = 1 - (best_subset >> index & 1)
    return best


@lean_kernel
def _move(tally: Tally, histogram: Histogram, value: int, direction: int) -> int:
    """Moves a value's rows to the left (1) or back (−1). Returns the change in rows there."""
    for cell in range(histogram.starts[value], histogram.starts[value + 1]):
        tally.left[histogram.labels[cell]] += direction * histogram.counts[cell]
    moved: int = direction * histogram.sizes[value]
    return moved
