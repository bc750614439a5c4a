"""A condition on one column, in one word. A rule is a gene for each column, and then its class.

A categorical gene has a bit for each level that passes. An ordered gene has a bit for the gap, a
bit that turns it inside out, and its lowest and highest level.
"""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.mining.compiled.bits import lowest_bit, popcount
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.rules.grid import Grid
from filone.mining.evolution.rules.levels import GAP

EMPTY = -1  # all ones: no condition
GAPS, OUTSIDE = 1, 2
LOW, HIGH = 1 << 8, 1 << 20  # what a level counts for in either place
CONDITIONS, BITS, INTEREST = range(3)  # a rule's traits

Column = Any  # a record of `Grid.columns`


@lean_kernel
def below(count: int, random: Generator) -> int:
    return int(random.random() * count)


@lean_kernel
def bounds(gene: int) -> tuple[int, int]:
    """Where only gaps pass, the highest is 0."""
    return gene % HIGH // LOW, gene // HIGH


@lean_kernel
def everything(column: Column) -> int:
    """The empty gene, spelled out."""
    gene: int = column["present"] + column["ordered"] * (LOW + column["top"] * HIGH)
    return gene


@lean_kernel
def tidied(column: Column, gene: int) -> int:
    """Without bits for levels that have no rows, and empty if that passes every row."""
    gene &= column["present"] | (~GAPS if column["ordered"] else 0)
    return EMPTY if gene == everything(column) else gene


@lean_kernel
def negated(column: Column, gene: int) -> int:
    present: int = column["present"]
    if not column["ordered"]:
        return present & ~gene
    (low, high), top, gaps = bounds(gene), int(column["top"]), present & ~gene
    if low == 1:
        return gaps + (LOW if high == top else (high + 1) * LOW + top * HIGH)
    return gaps + LOW + (low - 1) * HIGH if high == top else gene ^ OUTSIDE ^ present


@lean_kernel
def bits_of(grid: Grid, place: int, gene: int) -> float:
    """Its description length: which column, and which of its cuts or values."""
    if gene == EMPTY:
        return 0.0
    column, bits = grid.columns[place], math.log2(len(grid.columns))
    if column["ordered"]:
        low, high = bounds(gene)
        cuts = int(low > 1) + int(0 < high < column["top"])
        if cuts == 2:  # the narrower a window, the more places it has to be lucky in
            bits += math.log2(column["top"] / (high - low + 1))
        return float(bits + column["present"] + cuts * (1 + math.log2(column["top"])))
    values, side, failing = float(column["values"]), 0.0, column["present"] & ~gene
    levels = gene if popcount(gene) < popcount(failing) else failing
    while levels:
        side += grid.levels[column["start"] + lowest_bit(np.uint64(levels))]["values"]
        levels &= levels - 1
    listed = max(min(side, values - side), 1.0)
    return bits + listed * math.log2(math.e * values / listed)


@lean_kernel
def add_traits(grid: Grid, rule: Ints, traits: Floats) -> None:
    """A condition's interest is its column's, or the mean of the values that it passes."""
    for place in range(len(grid.columns)):
        gene, column = rule[place], grid.columns[place]
        if gene == EMPTY:
            continue
        traits[CONDITIONS] += 1
        traits[BITS] += bits_of(grid, place, gene)
        if not column["interests"]:
            continue
        passing, interest = 1 if column["ordered"] else gene, 0.0
        for level in range(1 if column["ordered"] else column["top"] + 1):
            interest += grid.levels[column["start"] + level]["interest"] * (passing >> level & 1)
        traits[INTEREST] += interest / popcount(passing)


@lean_kernel
def any_column(grid: Grid, random: Generator) -> int:
    place, draw = 0, random.random()
    while grid.columns[place]["odds"] < draw:
        place += 1
    return place


@lean_kernel
def any_bit(word: int, random: Generator) -> int:
    """One of its set bits, or 0 if it has none."""
    for _ in range(below(popcount(word), random)):
        word &= word - 1
    return word & -word


@lean_kernel
def around(grid: Grid, place: int, row: int, random: Generator) -> int:
    """A condition that an example meets: its own value, or a bound to one side of it."""
    column, level = grid.columns[place], int(grid.cells[place, row])
    if not column["ordered"]:
        return 1 << level
    if level == GAP:
        return GAPS + LOW
    top: int = column["top"]
    if top == 1:
        return LOW + HIGH
    if level == top or (level > 1 and random.random() < 0.5):
        return (2 + below(level - 1, random)) * LOW + top * HIGH
    return LOW + (level + below(top - level, random)) * HIGH


@lean_kernel
def _step(room: int, random: Generator) -> int:
    """Mostly small, and at most `room`."""
    draw = random.random()
    return min(1 + int(room * draw * draw * draw), room)


@lean_kernel
def generalised(column: Column, gene: int, random: Generator) -> int:
    """Drops the condition, sets a bit or loosens a bound."""
    if gene == EMPTY or random.random() < 1 / 3:
        return EMPTY
    unset = column["present"] & ~gene
    if not column["ordered"] or (unset and random.random() < 1 / 4):
        return tidied(column, gene | any_bit(unset, random))
    low, high = bounds(gene)
    if high == column["top"] or (low > 1 and random.random() < 0.5):
        return tidied(column, gene - _step(low - 1, random) * LOW)
    return tidied(column, gene + _step(column["top"] - high, random) * HIGH)


@lean_kernel
def specialised(column: Column, gene: int, random: Generator) -> int:
    """Adds a condition, clears a bit or tightens a bound; but never so that nothing passes."""
    whole = everything(column) if gene == EMPTY else gene
    if not column["ordered"]:
        return whole ^ any_bit(whole, random) if popcount(whole) > 1 else gene
    low, high = bounds(whole)
    if whole & GAPS and high and random.random() < 1 / 4:
        return whole ^ GAPS
    step = _step(max(high - low, 0), random)
    return tidied(column, whole + step * LOW if random.random() < 0.5 else whole - step * HIGH)


@lean_kernel
def mutate(grid: Grid, genes: Ints, rate: float, random: Generator) -> None:
    """Each gene of one or more rules, with a chance of `rate`."""
    width, place = len(grid.columns) + 1, -1.0
    while rate > 0:
        place += 1 + np.floor(math.log1p(-random.random()) / np.log1p(-rate))
        if place >= len(genes):
            return
        at, column = int(place), int(place) % width
        if column == width - 1:
            genes[at] = below(len(grid.class_starts) - 1, random)
        elif random.random() < 0.5:
            genes[at] = generalised(grid.columns[column], genes[at], random)
        else:
            genes[at] = specialised(grid.columns[column], genes[at], random)
