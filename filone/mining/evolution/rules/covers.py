"""The rows that a rule covers, as a bitset."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from filone.arrays import Floats, Ints
from filone.mining.compiled.bits import count_bits, popcount
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.rules.genes import (
    EMPTY,
    GAPS,
    OUTSIDE,
    any_bit,
    below,
    bounds,
)
from filone.mining.evolution.rules.grid import WORD, Grid
from filone.mining.evolution.rules.levels import MOST_CUTS

COVER, SPARE, OWN, GOOD, BAD, LEFT, RIGHT, REACHING = range(8)  # a bench's bitsets
FIRST_RULE = 8  # and after those, a cover for each rule
BY_CLASS = 0.2  # the share of examples that are drawn evenly from the classes
NO_ROW = -1


class Bench(NamedTuple):
    """Scratch space for one kernel call."""

    sets: Ints
    sums: Floats  # by level

    @classmethod
    def of(cls, grid: Grid, rules: int = 0) -> "Bench":
        sets = np.empty((FIRST_RULE + rules, len(grid.everyone)), np.int64)
        return cls(sets, np.empty(MOST_CUTS + 2))


@lean_kernel
def copy(source: NDArray[Any], target: NDArray[Any]) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@lean_kernel
def narrow(grid: Grid, place: int, gene: int, rows: Ints, spare: Ints) -> None:
    """Keeps the rows that meet the condition. Any run of levels is the XOR of two bitsets."""
    column = grid.columns[place]
    start = column["start"]
    if column["ordered"]:
        low, high = bounds(gene)
        gaps, under, up_to = (
            grid.up_to[start],
            grid.up_to[start + low - 1],
            grid.up_to[start + high],
        )
        flip = -(gene // OUTSIDE & 1)
        flip_gaps = flip ^ -(gene & GAPS)
        for word in range(len(rows)):
            rows[word] &= under[word] ^ up_to[word] ^ flip ^ (gaps[word] & flip_gaps)
        return
    spare[:] = 0
    ends = gene ^ gene >> 1
    while ends:
        up_to = grid.up_to[start + popcount(~ends & ends - 1)]
        for word in range(len(rows)):
            spare[word] ^= up_to[word]
        ends &= ends - 1
    for word in range(len(rows)):
        rows[word] &= spare[word]


@lean_kernel
def cover(grid: Grid, rule: Ints, among: Ints, rows: Ints, spare: Ints) -> None:
    copy(among, rows)
    for place in range(len(grid.columns)):
        if rule[place] != EMPTY:
            narrow(grid, place, rule[place], rows, spare)


@lean_kernel
def strike(rows: Ints, among: Ints) -> None:
    for word in range(len(among)):
        among[word] &= ~rows[word]


@lean_kernel
def count_both(some: Ints, others: Ints) -> int:
    total = 0
    for word in range(len(some)):
        total += popcount(some[word] & others[word])
    return total


@lean_kernel
def count_class(grid: Grid, label: int, rows: Ints) -> int:
    return count_bits(rows[grid.class_starts[label] : grid.class_starts[label + 1]])


@lean_kernel
def commonest(grid: Grid, rows: Ints) -> tuple[int, int]:
    """The class, and how many have it."""
    best = most = 0
    for label in range(len(grid.class_starts) - 1):
        own = count_class(grid, label, rows)
        if own > most:
            best, most = label, own
    return best, most


@lean_kernel
def take_sides(grid: Grid, label: int, among: Ints, bench: Bench) -> None:
    """The rows of one class are GOOD, and the others BAD."""
    good, bad = bench.sets[GOOD], bench.sets[BAD]
    start, stop = grid.class_starts[label], grid.class_starts[label + 1]
    for word in range(len(among)):
        good[word] = among[word] if start <= word < stop else 0
        bad[word] = among[word] ^ good[word]


@lean_kernel
def any_row(rows: Ints, random: Generator) -> int:
    passed = below(count_bits(rows), random)
    for word in range(len(rows)):
        passed -= popcount(rows[word])
        if passed < 0:
            return int(WORD * word + popcount(any_bit(rows[word], random) - 1))
    return NO_ROW


@lean_kernel
def any_example(grid: Grid, rows: Ints, random: Generator) -> int:
    """Now and then its class is drawn first, or no rule would ever start from a rare one."""
    if random.random() < BY_CLASS:
        label = below(len(grid.class_starts) - 1, random)
        start, stop = grid.class_starts[label], grid.class_starts[label + 1]
        row = any_row(rows[start:stop], random)
        if row != NO_ROW:
            return int(WORD * start + row)
    return any_row(rows, random)


@lean_kernel
def class_of(grid: Grid, row: int) -> int:
    label = 0
    while WORD * grid.class_starts[label + 1] <= row:
        label += 1
    return label


@lean_kernel
def take_highest(ranks: Floats) -> int:
    """Its place. The next call finds the next highest."""
    highest = 0
    for place in range(len(ranks)):
        highest = place if ranks[place] > ranks[highest] else highest
    ranks[highest] = -np.inf
    return highest
