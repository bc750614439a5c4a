"""Directed change: the best condition on one column, given the rest of its rule.

Covering a GOOD row of the bench earns 1, a BAD row costs `odds`, and a bit costs `price`.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.mining.compiled.bits import popcount
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.rules.covers import (
    BAD,
    COVER,
    GOOD,
    SPARE,
    Bench,
    class_of,
    cover,
)
from filone.mining.evolution.rules.genes import (
    EMPTY,
    HIGH,
    LOW,
    admits,
    any_column,
    around,
    below,
    bits_of,
    tidied,
)
from filone.mining.evolution.rules.grid import WORD, Grid

DEAREST_BIT = 0.3  # in rows
HIGHEST_ODDS = 8.0  # that are worth trying
SEED_CONDITIONS = 3
GROWING_STEPS = 6


class Stakes(NamedTuple):
    odds: float
    price: float
    leniency: float  # at 1, the BAD rows weigh no more in all than the GOOD
    one_value: bool  # whether a categorical condition must pass, or fail, just one level


@lean_kernel
def best_gene(
    grid: Grid, rule: Ints, place: int, stakes: Stakes, bench: Bench
) -> tuple[int, float]:
    """And what it gains over the rule's own, which it replaces if they are as good."""
    column, own = grid.columns[place], rule[place]
    rule[place] = EMPTY
    cover(grid, rule, grid.everyone, bench.sets[COVER], bench.sets[SPARE])
    rule[place] = own
    worths = bench.sums[: column["top"] + 1]
    _weigh_levels(grid.cells[place], stakes, bench, worths)
    if column["ordered"]:
        rivals = _best_ranges(worths)
    else:
        rivals = _best_sets(worths, column["present"], stakes.one_value)
    best, most, before = own, -np.inf, 0.0
    for number, rival in enumerate((own, *rivals, EMPTY)):
        gene = tidied(column, rival) if rival != EMPTY else rival
        worth = -stakes.price * bits_of(grid, place, gene)
        for level in range(len(worths)):
            worth += worths[level] * admits(column, gene, level)
        if number == 0:
            before = worth
        if worth >= most and gene != 0:
            best, most = gene, worth
    return best, most - before


@lean_kernel
def _weigh_levels(cells: Ints, stakes: Stakes, bench: Bench, worths: Floats) -> None:
    rows, good, bad = bench.sets[COVER], bench.sets[GOOD], bench.sets[BAD]
    goods = bads = 1
    for word in range(len(rows)):
        goods += popcount(rows[word] & good[word])
        bads += popcount(rows[word] & bad[word])
    odds = stakes.odds * min(goods / bads, 1.0) ** stakes.leniency
    worths[:] = 0
    for side, worth in ((good, 1.0), (bad, -odds)):
        for word in range(len(rows)):
            bits = rows[word] & side[word]
            while bits:
                worths[cells[np.uint64(WORD * word + popcount(~bits & bits - 1))]] += worth
                bits &= bits - 1


@lean_kernel
def _best_ranges(worths: Floats) -> tuple[int, int, int]:
    """With a lower bound, with an upper one, and with both or with only the gaps."""
    top, gaps = len(worths) - 1, int(worths[0] > 0)
    total = lowest = highest = widest = 0.0
    floor = ceiling = low = high = 0
    for level in range(1, top + 1):
        if total < lowest:
            lowest, floor = total, level - 1
        total += worths[level]
        if total > highest or level == 1:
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
def _centred(worths: Floats, cut: int) -> int:
    """Midway through the levels after it that make no difference, for the widest margin."""
    last = cut
    while 0 < last < len(worths) - 1 and worths[last + 1] == 0:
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
def tune(grid: Grid, rule: Ints, stakes: Stakes, bench: Bench, random: Generator) -> int:
    """Sets one gene to its best, as often a condition's as any; and says which."""
    place, conditions = any_column(grid, random), 0
    for column in range(len(grid.columns) if random.random() < 0.5 else 0):
        if rule[column] != EMPTY:
            conditions += 1
            place = column if below(conditions, random) == 0 else place
    rule[place] = best_gene(grid, rule, place, stakes, bench)[0]
    return place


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
    """Lenient at first, since a young rule covers more BAD rows than GOOD wherever it turns."""
    for step in range(GROWING_STEPS):
        leniency = 1 - step / (GROWING_STEPS - 1)
        tune(
            grid, rule, Stakes(stakes.odds, stakes.price, leniency, stakes.one_value), bench, random
        )
