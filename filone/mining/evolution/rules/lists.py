"""Decision lists: the first rule that covers a row decides it, and the commonest class the rest."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.rules.covers import (
    BAD,
    COVER,
    FIRST_RULE,
    GOOD,
    LEFT,
    RIGHT,
    SPARE,
    Bench,
    claim,
    copy,
    count,
    count_classes,
    cover,
    take_sides,
)
from filone.mining.evolution.rules.genes import add_traits
from filone.mining.evolution.rules.grid import Grid


class Tallies(NamedTuple):
    """By list."""

    right: Ints  # by class, the rows that are rightly given it
    given: Ints  # by class, all that are
    concluded: Ints  # by class, the rules
    traits: Floats  # summed over the rules
    lengths: Ints

    @classmethod
    def blank(cls, lengths: Ints, classes: int) -> "Tallies":
        right, given, concluded = np.zeros((3, len(lengths), classes), np.int64)
        return cls(right, given, concluded, np.zeros((len(lengths), 3)), lengths)


@lean_kernel
def tally(
    grid: Grid, lists: Ints, leanings: Floats, tallies: Tallies, bench: Bench, counts: Ints
) -> None:
    """Drops the rules that decide no row, and leaves the last list's covers on the bench.

    A rule's class becomes the one whose rows count most, by `leanings`; with none, it stays.
    """
    decided, left = bench.sets[COVER], bench.sets[LEFT]
    for number in range(len(lists)):
        rules, kept = lists[number], 0
        copy(grid.everyone, left)
        for index in range(tallies.lengths[number]):
            rule, rows = rules[kept], bench.sets[FIRST_RULE + kept]
            copy(rules[index], rule)
            cover(grid, rule, grid.everyone, rows, bench.sets[SPARE])
            claim(rows, left, decided)
            count_classes(grid, decided, counts)
            total, label = 0, rule[-1]
            for other in range(len(counts)):
                total += counts[other]
                if counts[other] * leanings[other] > counts[label] * leanings[label]:
                    label = other
            if total:
                rule[-1], kept = label, kept + 1
                tallies.right[number, label] += counts[label]
                tallies.given[number, label] += total
                tallies.concluded[number, label] += 1
                add_traits(grid, rule, tallies.traits[number])
        tallies.lengths[number] = kept
        label = _commonest(grid, left, counts)
        tallies.right[number, label] += counts[label]
        tallies.given[number, label] += count(left)


@lean_kernel
def _commonest(grid: Grid, rows: Ints, counts: Ints) -> int:
    count_classes(grid, rows, counts)
    best = 0
    for label in range(len(counts)):
        best = label if counts[label] > counts[best] else best
    return best


@lean_kernel
def cover_each(grid: Grid, rules: Ints, bench: Bench) -> None:
    for index in range(len(rules)):
        cover(grid, rules[index], grid.everyone, bench.sets[FIRST_RULE + index], bench.sets[SPARE])


@lean_kernel
def judge_without(grid: Grid, rules: Ints, absent: int, bench: Bench, counts: Ints) -> None:
    """Marks as RIGHT the rows that the other rules get right. Their covers are on the bench."""
    left, right = bench.sets[LEFT], bench.sets[RIGHT]
    copy(grid.everyone, left)
    right[:] = 0
    for index in range(len(rules)):
        if index != absent:
            rows, label = bench.sets[FIRST_RULE + index], rules[index, -1]
            for word in range(grid.class_starts[label], grid.class_starts[label + 1]):
                right[word] |= left[word] & rows[word]
            for word in range(len(left)):
                left[word] &= ~rows[word]
    label = _commonest(grid, left, counts)
    for word in range(grid.class_starts[label], grid.class_starts[label + 1]):
        right[word] |= left[word]


@lean_kernel
def stake(grid: Grid, index: int, label: int, bench: Bench) -> None:
    """For a rule at that place: the rows that it would put right are GOOD, and put wrong, BAD."""
    left, right, good, bad = bench.sets[LEFT], bench.sets[RIGHT], bench.sets[GOOD], bench.sets[BAD]
    copy(grid.everyone, left)
    for earlier in range(index):
        rows = bench.sets[FIRST_RULE + earlier]
        for word in range(len(left)):
            left[word] &= ~rows[word]
    take_sides(grid, label, left, bench)
    for word in range(len(left)):
        good[word] &= ~right[word]
        bad[word] &= right[word]
