"""Hunt's algorithm on sorted columns: the kernels that split one node, or grow a whole subtree."""

from typing import Any, NamedTuple

import numpy as np

from filone.arrays import Int32s, Ints
from filone.mining.classification.trees.search.best import (
    BY_THRESHOLD,
    BY_VALUE,
    Columns,
    Records,
    choose,
    count_classes,
    group_values,
    is_constant,
    neighbours,
    search,
)
from filone.mining.classification.trees.search.entries import MISSING, rank_of, row_of
from filone.mining.classification.trees.search.groups import Histogram
from filone.mining.classification.trees.search.impurity import Scoring, Tally
from filone.mining.classification.trees.search.thresholds import midpoint
from filone.mining.compiled.kernel import lean_kernel

NODE = np.dtype(
    [
        ("start", "i8"),  # of its stretch of entries
        ("stop", "i8"),
        ("depth", "i4"),
        ("column", "i4"),  # that it tests; −1 in a leaf
        ("threshold", "f8"),  # NaN unless it tests a number
        ("errors", "f8"),  # the weight of the rows outside its majority
        ("majority", "i4"),
        ("is_above", "?"),  # its parent's threshold
        ("takes_gaps", "?"),
    ],
    align=True,
)


class Growth(NamedTuple):
    columns: Columns
    scoring: Scoring
    by_ratio: bool
    max_depth: int


class Marks(NamedTuple):
    """Where a split sends its rows."""

    branches: Int32s  # by row
    sizes: Ints  # by branch


class Bench(NamedTuple):
    """One thread's scratch space."""

    tally: Tally
    histogram: Histogram
    marks: Marks
    candidates: Records
    spare: Ints


@lean_kernel
def grow_subtree(
    growth: Growth, bench: Bench, every: tuple[int, int], waiting: Records, grown: Records
) -> int:
    """Grows `waiting[0]` into `grown`, in pre-order, on `every` column. Returns how many nodes."""
    columns, nodes, pending = growth.columns, 0, 1
    while pending:
        pending -= 1
        grown[nodes] = waiting[pending]
        node = grown[nodes]
        nodes += 1
        classes = assess(growth, bench.tally, node)
        if not classes:
            continue
        tally = Tally(bench.tally.present[:classes], bench.tally.counts, bench.tally.left)
        stretch = node["start"], node["stop"]
        search(columns, growth.scoring, tally, bench.histogram, stretch, every, bench.candidates)
        branches = split(growth, tally, bench, node, waiting[pending:])
        if branches:
            partition(columns.entries, stretch, every, bench.marks, branches, bench.spare)
        pending += branches
    return nodes


@lean_kernel
def assess(growth: Growth, tally: Tally, node: Any) -> int:
    """Finds the node's majority. Returns its number of classes, or 0 if it must stay a leaf."""
    entries = growth.columns.entries[0][node["start"] : node["stop"]]
    classes = count_classes(entries, tally)
    total = most = 0.0
    for label in tally.present[:classes]:
        weight = growth.scoring.weights[label] * tally.counts[label]
        total += weight
        if weight > most or (weight == most and label < node["majority"]):
            most, node["majority"] = weight, label
    node["errors"] = total - most
    has_room = node["depth"] < growth.max_depth and len(entries) >= 2 * growth.scoring.min_leaf
    return classes if classes > 1 and has_room else 0


@lean_kernel
def split(growth: Growth, tally: Tally, bench: Bench, node: Any, children: Records) -> int:
    """Marks the rows for the best candidate, and writes the children, last first.

    The first child is the default, for values that the node never saw: the one with the most
    known values, so that a new value is not taken for a gap. Returns the number of children.
    """
    columns, marks, start = growth.columns, bench.marks, node["start"]
    column = node["column"] = choose(columns, bench.candidates, start, growth.by_ratio)
    if column < 0:
        return 0
    entries, above = columns.entries[column][start : node["stop"]], -1
    if columns.ways[column] == BY_THRESHOLD:
        found = bench.candidates[column]
        low, high = neighbours(columns, column, start + found["below"])
        node["threshold"] = midpoint(low, high)
        branches, above = 2, _mark_sides(entries, found["below"], found["joining"], marks)
    else:
        way, histogram = columns.ways[column], bench.histogram
        _, values, branches = group_values(growth.scoring, tally, histogram, entries, way)
        known = values - (rank_of(entries[-1]) == MISSING)
        with_empty = way == BY_VALUE and known < columns.distinct[column]
        branches += with_empty
        _mark_groups(entries, histogram, values, known, branches, with_empty, marks)
    gaps = marks.branches[row_of(entries[-1])] if rank_of(entries[-1]) == MISSING else 0
    for branch in range(branches):
        child = children[branches - 1 - branch]
        child["start"], child["stop"] = start, start + marks.sizes[branch]
        child["depth"], child["majority"] = node["depth"] + 1, node["majority"]
        child["column"], child["threshold"] = -1, np.nan
        child["is_above"], child["takes_gaps"] = branch == above, branch == gaps
        start += marks.sizes[branch]
    return branches


@lean_kernel
def _mark_sides(entries: Ints, below: int, joining: int, marks: Marks) -> int:
    """Returns the branch above the threshold."""
    above = int(2 * below >= len(entries) or rank_of(entries[2 * below]) == MISSING)
    for index in range(len(entries)):
        is_above = below <= index < len(entries) - joining
        marks.branches[row_of(entries[index])] = above if is_above else 1 - above
    marks.sizes[1 - above], marks.sizes[above] = below + joining, len(entries) - below - joining
    return above


@lean_kernel
def _mark_groups(
    entries: Ints,
    histogram: Histogram,
    values: int,
    known: int,
    branches: int,
    with_empty: bool,
    marks: Marks,
) -> None:
    """An empty branch, for the values that are absent here, is the last group and the default."""
    marks.sizes[:branches] = 0
    default = branches - 1
    for value in range(0 if with_empty else known):
        group = histogram.groups[value]
        marks.sizes[group] += histogram.sizes[value]
        default = group if marks.sizes[group] > marks.sizes[default] else default
    marks.sizes[:branches] = 0
    start = 0
    for value in range(values):
        group, size = histogram.groups[value], histogram.sizes[value]
        branch = 0 if group == default else group + (group < default)
        marks.sizes[branch] += size
        for entry in entries[start : start + size]:
            marks.branches[row_of(entry)] = branch
        start += size


@lean_kernel
def partition(
    entries: Ints,
    stretch: tuple[int, int],
    which: tuple[int, int],
    marks: Marks,
    branches: int,
    spare: Ints,
) -> None:
    """Column 0 says which rows each node has. Any other is never read again once constant."""
    for column in range(which[0], which[1]):
        own = entries[column][stretch[0] : stretch[1]]
        if column and is_constant(own):
            continue
        kept = moved = np.uint64(0)
        if branches == 2:
            for entry in own:  # writes to both sides, since a branch would be mispredicted
                branch = np.uint64(marks.branches[row_of(entry)])
                own[kept] = spare[moved] = entry
                kept, moved = kept + (branch ^ np.uint64(1)), moved + branch
        else:
            places = spare[len(own) :]
            places[0] = 0
            for later in range(1, branches):
                places[later] = places[later - 1] + marks.sizes[later - 1]
            for entry in own:
                index = marks.branches[row_of(entry)]
                spare[places[index]] = entry
                places[index] += 1
        rest = own[kept:]
        for index in range(len(rest)):
            rest[index] = spare[index]
