"""Directed change: the best condition on one column, given the rest of its rule.

It is the one whose rule saves most bits on the GOOD and BAD rows of the bench, less its own.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.mining.compiled.bits import count_bits, lowest_bit, popcount
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.rules.covers import (
    BAD,
    COVER,
    GOOD,
    OWN,
    SPARE,
    Bench,
    class_of,
    copy,
    count_both,
    cover,
    narrow,
)
from filone.mining.evolution.rules.fitness import Criteria
from filone.mining.evolution.rules.genes import (
    EMPTY,
    GAPS,
    HIGH,
    LOW,
    OUTSIDE,
    any_column,
    around,
    below,
    bits_of,
    bounds,
    tidied,
)
from filone.mining.evolution.rules.grid import WORD, Grid

PLAIN = 0.0  # the boldness at which a GOOD row earns just what a BAD one costs
BITS_AN_ERROR = 4.0  # a guess, for plain stakes
BOLDEST = 6.0
GLIMPSE_ROWS = 256  # of each side: enough to propose a condition, which fitness then judges on all
SEED_CONDITIONS = 3
GROWING_STEPS = 6


class Stakes(NamedTuple):
    price: float  # of a bit that describes the rule
    boldness: float  # how many times its odds of being right a new condition is hoped to give it
    one_value: bool  # whether a categorical condition must pass, or fail, just one level
    most_rows: int  # of each side that are looked at


@lean_kernel
def any_boldness(random: Generator) -> float:
    return float(BOLDEST ** random.random())


@lean_kernel
def any_stakes(criteria: Criteria, boldness: float, one_value: bool, random: Generator) -> Stakes:
    return Stakes(2 * criteria.parsimony * random.random(), boldness, one_value, GLIMPSE_ROWS)


@lean_kernel
def best_gene(
    grid: Grid, rule: Ints, place: int, stakes: Stakes, bench: Bench
) -> tuple[int, float]:
    """And what it gains over the rule's own, which it replaces if they are as good."""
    column, own, rows = grid.columns[place], rule[place], bench.sets[COVER]
    rule[place] = EMPTY
    cover(grid, rule, grid.everyone, rows, bench.sets[SPARE])
    rule[place] = own
    gain, loss = _row_worths(grid, place, own, stakes.boldness, bench)
    worths = bench.sums[: column["top"] + 1]
    worths[:] = 0
    _weigh_levels(grid.cells[place], rows, bench.sets[GOOD], gain, stakes.most_rows, worths)
    _weigh_levels(grid.cells[place], rows, bench.sets[BAD], loss, stakes.most_rows, worths)
    if column["ordered"]:
        rivals = _best_ranges(worths)
    else:
        rivals = _best_sets(worths, column["present"], stakes.one_value)
    best, most, before = own, -np.inf, 0.0
    for number, rival in enumerate((own, *rivals, EMPTY)):
        gene = tidied(column, rival) if rival != EMPTY else rival
        worth = _worth(worths, column["ordered"], gene) - stakes.price * bits_of(grid, place, gene)
        if number == 0:
            before = worth
        if worth >= most and gene != 0:
            best, most = gene, worth
    return best, most - before


@lean_kernel
def _row_worths(
    grid: Grid, place: int, gene: int, boldness: float, bench: Bench
) -> tuple[float, float]:
    """The bits that a GOOD row and a BAD one save if the rule is as pure as is hoped.

    At the rule's own purity this is the slope of compression, which is convex: so what gains by it
    compresses better.
    """
    if boldness == PLAIN:
        return BITS_AN_ERROR, -BITS_AN_ERROR
    rows, good, bad = bench.sets[COVER], bench.sets[GOOD], bench.sets[BAD]
    if gene != EMPTY:
        rows, boldness = bench.sets[OWN], boldness**0.3
        copy(bench.sets[COVER], rows)
        narrow(grid, place, gene, rows, bench.sets[SPARE])
    prior = (count_bits(good) + 1) / (count_bits(bad) + 1)
    odds = boldness * max((count_both(rows, good) + 1) / (count_both(rows, bad) + 1), prior)
    loss = math.log2((1 + prior) / (1 + odds))
    return loss + math.log2(odds / prior), loss


@lean_kernel
def _weigh_levels(
    cells: Ints, rows: Ints, side: Ints, worth: float, most_rows: int, worths: Floats
) -> None:
    """If the rows are too many, by every so many words: within a class their order is random."""
    total = count_both(rows, side)
    stride = 1 + total // (most_rows + 1)
    for word in range(total % stride, len(rows), stride):
        bits = rows[word] & side[word]
        while bits:
            row = np.uint64(WORD * word + lowest_bit(np.uint64(bits)))
            worths[cells[row]] += worth * stride
            bits &= bits - 1


@lean_kernel
def _worth(worths: Floats, ordered: bool, gene: int) -> float:
    """An ordered column's levels come summed, as `_best_ranges` leaves them."""
    if not ordered:
        worth = 0.0
        for level in range(len(worths)):
            worth += worths[level] * (gene >> level & 1)
        return worth
    if gene == EMPTY:
        return float(worths[-1])
    low, high = bounds(gene)
    inside = worths[high] - worths[low - 1]
    known = worths[-1] - worths[0] - inside if gene & OUTSIDE else inside
    return float(known + worths[0] * (gene & GAPS))


@lean_kernel
def _best_ranges(worths: Floats) -> tuple[int, int, int]:
    """With a lower bound, with an upper one, and with both or with only the gaps.

    Adds to each level's worth that of those before it.
    """
    top, gaps = len(worths) - 1, int(worths[0] > 0)
    total = lowest = worths[0]
    highest, widest = -np.inf, 0.0
    floor = ceiling = low = high = 0
    for level in range(1, top + 1):
        if total < lowest:
            lowest, floor = total, level - 1
        total = worths[level] = total + worths[level]
        if total > highest:
            highest, ceiling = total, level
        if total - lowest > widest:
            widest, low, high = total - lowest, floor, level
    both = (_centred(worths, low) + 1) * LOW + _centred(worths, high) * HIGH
    return (
        gaps + (_centred(worths, floor) + 1) * LOW + top * HIGH,
        gaps + LOW + _centred(worths, ceiling) * HIGH,
        gaps + both if gaps or high else 0,
    )


@lean_kernel
def _centred(sums: Floats, cut: int) -> int:
    """Midway through the levels after it that make no difference, for the widest margin."""
    last = cut
    while 0 < last < len(sums) - 1 and sums[last + 1] == sums[cut]:
        last += 1
    return (cut + last) // 2


@lean_kernel
def _best_sets(worths: Floats, present: int, one_value: bool) -> tuple[int, int, int]:
    """The best level alone, all but the worst, and any number."""
    best = worst = -1
    gaining = losing = 0
    for level in range(len(worths)):
        if present >> level & 1:
            best = level if best < 0 or worths[level] > worths[best] else best
            worst = level if worst < 0 or worths[level] < worths[worst] else worst
            gaining |= int(worths[level] > 0) << level
            losing |= int(worths[level] < 0) << level
    shorter = gaining if popcount(gaining) <= popcount(losing) else present ^ losing
    return 1 << best, present ^ 1 << worst, 0 if one_value else shorter


@lean_kernel
def tune(grid: Grid, rule: Ints, stakes: Stakes, bench: Bench, random: Generator) -> None:
    """Sets one gene to its best, as often a condition's as any."""
    place, conditions = any_column(grid, random), 0
    for column in range(len(grid.columns) if random.random() < 0.5 else 0):
        if rule[column] != EMPTY:
            conditions += 1
            place = column if below(conditions, random) == 0 else place
    rule[place] = best_gene(grid, rule, place, stakes, bench)[0]


@lean_kernel
def seed(grid: Grid, rule: Ints, row: int, random: Generator) -> None:
    """A few conditions that one example meets, and its class."""
    rule[:] = EMPTY
    rule[-1] = class_of(grid, row)
    for _ in range(1 + int(random.random() * SEED_CONDITIONS)):
        place = any_column(grid, random)
        rule[place] = around(grid, place, row, random)


@lean_kernel
def grow(grid: Grid, rule: Ints, stakes: Stakes, bench: Bench, random: Generator) -> None:
    """Plain stakes come last: wherever a young rule turns, it covers more BAD rows than GOOD."""
    for step in range(1, GROWING_STEPS):
        boldness = stakes.boldness or BOLDEST * step**2
        young = Stakes(stakes.price, boldness, stakes.one_value, stakes.most_rows)
        tune(grid, rule, young, bench, random)
    tune(grid, rule, stakes, bench, random)
