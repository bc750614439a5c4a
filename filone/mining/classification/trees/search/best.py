"""Each column's best split of a node, and the choice among them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from filone.arrays import Bools, Floats, Ints
from filone.mining.classification.trees.search.entries import class_of, rank_of, row_of
from filone.mining.classification.trees.search.groups import (
    Histogram,
    count_values,
    group_by_value,
    group_in_two,
)
from filone.mining.classification.trees.search.impurity import Scoring, Tally, split_cost
from filone.mining.classification.trees.search.thresholds import best_threshold
from filone.mining.compiled.kernel import lean_kernel

BY_THRESHOLD, BY_SUBSET, BY_VALUE = range(3)  # the ways to split a column

Records = NDArray[Any]
CANDIDATE = np.dtype(
    [
        ("gain", "f8"),  # times the node's weight; −∞ if the column cannot split it
        ("information", "f8"),  # the entropy of the branches' sizes, times the node's rows
        ("below", "i8"),  # values below the threshold
        ("joining", "i8"),  # gaps that go with them
    ]
)


class Columns(NamedTuple):
    entries: Ints
    values: Floats
    distinct: Ints
    spans: Floats
    ways: Ints
    handicapped: Bools  # whether gain is counted net of what so many values give by chance


@lean_kernel
def count_classes(entries: Ints, tally: Tally) -> int:
    """Lists the classes that are present, and returns how many. `tally.left` is all zero."""
    present = 0
    for entry in entries:
        label = class_of(entry)
        tally.present[present] = label
        present += tally.left[label] == 0
        tally.left[label] += 1
    for index in range(present):
        label, place = tally.present[index], index
        tally.counts[label], tally.left[label] = tally.left[label], 0
        while place and tally.counts[tally.present[place - 1]] < tally.counts[label]:
            tally.present[place] = tally.present[place - 1]  # commonest first
            place -= 1
        tally.present[place] = label
    return present


@lean_kernel
def is_constant(entries: Ints) -> bool:
    return rank_of(entries[0]) == rank_of(entries[-1])


@lean_kernel
def group_values(
    scoring: Scoring, tally: Tally, histogram: Histogram, entries: Ints, way: int
) -> tuple[float, int, int]:
    """Leaves each value's branch in the histogram. Returns the cost, values and branches."""
    values = count_values(tally, entries, histogram)
    if way == BY_SUBSET:
        return group_in_two(scoring, tally, histogram, values, len(entries)), values, 2
    cost, branches = group_by_value(scoring, tally, histogram, values)
    return cost, values, branches


@lean_kernel
def search(
    columns: Columns,
    scoring: Scoring,
    tally: Tally,
    histogram: Histogram,
    stretch: tuple[int, int],
    which: tuple[int, int],
    candidates: Records,
) -> None:
    """Fills in the candidates of `which` columns, for the node that owns `stretch`."""
    start, stop = stretch
    rows, unsplit, terms = stop - start, split_cost(scoring, tally), scoring.terms
    for column in range(which[0], which[1]):
        entries, way, found = (
            columns.entries[column][start:stop],
            columns.ways[column],
            candidates[column],
        )
        if is_constant(entries):
            found["gain"] = -np.inf
        elif way == BY_THRESHOLD:
            cost, below, joining = best_threshold(scoring, tally, entries)
            found["gain"], found["below"], found["joining"] = unsplit - cost, below, joining
            left = below + joining
            found["information"] = terms[rows] - terms[left] - terms[rows - left]
        else:
            cost, values, branches = group_values(scoring, tally, histogram, entries, way)
            if cost < np.inf:
                found["information"] = terms[rows] - _size_terms(terms, histogram, values, branches)
            if columns.handicapped[column]:
                cost += (values - 1) * _chance_gain(scoring, tally, unsplit, rows, branches)
            found["gain"] = unsplit - cost


@lean_kernel
def _size_terms(terms: Floats, histogram: Histogram, values: int, branches: int) -> float:
    """Only the first branch, or both of two, can hold several values."""
    first = second = 0
    total = 0.0
    for value in range(values):
        size = histogram.sizes[value]
        if histogram.groups[value] == 0:
            first += size
        elif branches == 2:
            second += size
        else:
            total += terms[size]
    return float(total + terms[first] + terms[second])


@lean_kernel
def _chance_gain(scoring: Scoring, tally: Tally, unsplit: float, rows: int, branches: int) -> float:
    """What one more value gains by luck: a row's impurity, or the bits that name its branch."""
    if scoring.gini:
        return unsplit / rows
    weight = 0.0
    for label in tally.present:
        weight += scoring.weights[label] * tally.counts[label]
    return float(weight / rows * np.log2(min(branches, len(tally.present))))


@lean_kernel
def choose(columns: Columns, candidates: Records, start: int, by_ratio: bool) -> int:
    """The column to split, or −1. As in C4.5, a ratio counts only with at least average gain."""
    total, count = 0.0, 0
    for found in candidates:
        if found["gain"] > -np.inf:
            total, count = total + found["gain"], count + 1
    least = total / count - 1e-9 * (1 + abs(total)) if by_ratio else -np.inf
    chosen, best = np.int64(-1), -np.inf
    for column in range(len(candidates)):
        gain = candidates[column]["gain"]
        if not gain > least:
            continue
        score = gain / candidates[column]["information"] if by_ratio else gain
        if score > best or (
            score == best
            and _margin(columns, candidates, column, start)
            > _margin(columns, candidates, chosen, start)
        ):
            chosen, best = np.int64(column), score
    return int(chosen)


@lean_kernel
def neighbours(columns: Columns, column: Any, place: int) -> tuple[float, float]:
    """The values on either side of a place in a sorted column."""
    entries, values = columns.entries[column], columns.values[column]
    return values[row_of(entries[place - 1])], values[row_of(entries[place])]


@lean_kernel
def _margin(columns: Columns, candidates: Records, column: Any, start: int) -> float:
    """Of equally good thresholds, the one in the widest gap is likeliest to hold for new rows."""
    if columns.ways[column] != BY_THRESHOLD:
        return 1.0
    low, high = neighbours(columns, column, start + candidates[column]["below"])
    return 0.0 if np.isnan(high) else float((high / 2 - low / 2) / columns.spans[column])
