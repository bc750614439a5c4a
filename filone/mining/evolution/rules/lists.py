"""Decision lists: the first rule that covers a row decides it, and the commonest class the rest."""

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.mining.compiled.bits import count_bits, popcount
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.rules.covers import (
    BAD,
    COVER,
    FIRST_RULE,
    GOOD,
    LEFT,
    NO_ROW,
    REACHING,
    RIGHT,
    SPARE,
    Bench,
    any_example,
    commonest,
    copy,
    count_class,
    cover,
    strike,
    take_sides,
)
from filone.mining.evolution.rules.fitness import (
    Criteria,
    confidence_completeness,
    list_compression,
    list_fitness,
)
from filone.mining.evolution.rules.genes import CONDITIONS, INTEREST, add_traits
from filone.mining.evolution.rules.grid import WORD, Grid
from filone.mining.evolution.rules.tuning import seed

NOWHERE = -1  # in a list


def list_scores(
    grid: Grid, criteria: Criteria, lists: Ints, lengths: Ints, leanings: Floats
) -> tuple[Floats, Floats]:
    """The fitness and the conditions of each. Drops the rules that decide no row.

    A rule's class becomes the one whose rows count most, by `leanings`; with none, it stays.
    """
    fitness, traits = np.empty(len(lists)), np.zeros((len(lists), 3))
    by_class = np.zeros((len(lists), 2, len(leanings)), np.int64)
    _score_each(grid, criteria, lists, lengths, leanings, fitness, traits, by_class, Bench.of(grid))
    return fitness, traits[:, CONDITIONS]


@lean_kernel
def _score_each(
    grid: Grid,
    criteria: Criteria,
    lists: Ints,
    lengths: Ints,
    leanings: Floats,
    fitness: Floats,
    traits: Floats,
    by_class: Ints,
    bench: Bench,
) -> None:
    for number in range(len(lists)):
        rules, right, given = lists[number], by_class[number, 0], by_class[number, 1]
        length = _tally(grid, rules[: lengths[number]], leanings, right, given, bench)
        for index in range(length):
            add_list_traits(grid, criteria, rules[index], traits[number])
        hits, accuracy = 0, 0.0
        for label in range(len(right)):
            own = criteria.class_rows[label]
            hits += right[label]
            accuracy += confidence_completeness(right[label], given[label], own) / criteria.classes
        if criteria.compresses:
            accuracy = list_compression(criteria, hits, length, traits[number])
        fitness[number] = list_fitness(criteria, accuracy, length, traits[number])
        lengths[number] = length


@lean_kernel
def _tally(
    grid: Grid, rules: Ints, leanings: Floats, right: Ints, given: Ints, bench: Bench
) -> int:
    """By class, the rows that are rightly given it and all that are. Returns the rules kept."""
    decided, left, kept = bench.sets[COVER], bench.sets[LEFT], 0
    copy(grid.everyone, left)
    most_leaning = 0.0
    for leaning in leanings:
        most_leaning = max(most_leaning, leaning)
    for index in range(len(rules)):
        rule = rules[kept]
        copy(rules[index], rule)
        cover(grid, rule, left, decided, bench.sets[SPARE])
        strike(decided, left)
        total, label = count_bits(decided), rule[-1]
        hits = count_class(grid, label, decided)
        is_in_doubt = (total - hits) * most_leaning > hits * leanings[label]
        for other in range(len(leanings) if is_in_doubt else 0):
            rivals = count_class(grid, other, decided)
            if rivals * leanings[other] > hits * leanings[label]:
                label, hits = other, rivals
        if total:
            rule[-1], kept = label, kept + 1
            right[label] += hits
            given[label] += total
    label, hits = commonest(grid, left)
    right[label] += hits
    given[label] += count_bits(left)
    return kept


@lean_kernel
def add_list_traits(grid: Grid, criteria: Criteria, rule: Ints, traits: Floats) -> None:
    add_traits(grid, rule, traits)
    traits[INTEREST] += criteria.class_interest[rule[-1]]


@lean_kernel
def cover_each(grid: Grid, rules: Ints, bench: Bench) -> None:
    for index in range(len(rules)):
        cover(grid, rules[index], grid.everyone, bench.sets[FIRST_RULE + index], bench.sets[SPARE])


@lean_kernel
def judge_without(grid: Grid, rules: Ints, absent: int, bench: Bench) -> None:
    """Marks as RIGHT the rows that the other rules or the default get right, and as LEFT those of
    the default. The rules' covers are on the bench."""
    left, right = bench.sets[LEFT], bench.sets[RIGHT]
    copy(grid.everyone, left)
    right[:] = 0
    for index in range(len(rules)):
        if index != absent:
            rows, label = bench.sets[FIRST_RULE + index], rules[index, -1]
            for word in range(grid.class_starts[label], grid.class_starts[label + 1]):
                right[word] |= left[word] & rows[word]
            strike(rows, left)
    label = commonest(grid, left)[0]
    for word in range(grid.class_starts[label], grid.class_starts[label + 1]):
        right[word] |= left[word]


@lean_kernel
def stake(grid: Grid, index: int, label: int, bench: Bench) -> None:
    """Of the rows REACHING a rule at that place, those that it would put right are GOOD, and those
    that it would put wrong, BAD."""
    reaching, right = bench.sets[REACHING], bench.sets[RIGHT]
    good, bad = bench.sets[GOOD], bench.sets[BAD]
    copy(grid.everyone, reaching)
    for earlier in range(index):
        strike(bench.sets[FIRST_RULE + earlier], reaching)
    take_sides(grid, label, reaching, bench)
    for word in range(len(right)):
        good[word] &= ~right[word]
        bad[word] &= right[word]


@lean_kernel
def right_with(grid: Grid, rule: Ints, bench: Bench) -> int:
    """The rows that the list gets right with this rule in the place that was last staked."""
    decided, undecided = bench.sets[COVER], bench.sets[SPARE]
    cover(grid, rule, bench.sets[REACHING], decided, undecided)
    copy(bench.sets[LEFT], undecided)
    strike(decided, undecided)
    own = count_class(grid, rule[-1], decided)
    return own + commonest(grid, undecided)[1] + _right_besides(decided, bench)


@lean_kernel
def _right_besides(decided: Ints, bench: Bench) -> int:
    """By the other rules, the default aside."""
    right, left, total = bench.sets[RIGHT], bench.sets[LEFT], 0
    for word in range(len(right)):
        total += popcount(right[word] & ~(decided[word] | left[word]))
    return total


@lean_kernel
def seed_remedy(grid: Grid, length: int, rule: Ints, bench: Bench, random: Generator) -> int:
    """A rule from a row that is not RIGHT. Stakes the place of the rule at fault and returns it."""
    wrong = bench.sets[COVER]
    copy(grid.everyone, wrong)
    strike(bench.sets[RIGHT], wrong)
    row = any_example(grid, wrong, random)
    if row == NO_ROW:
        return NOWHERE
    index = 0
    while index < length and not bench.sets[FIRST_RULE + index, row // WORD] >> row % WORD & 1:
        index += 1
    seed(grid, rule, row, random)
    stake(grid, index, rule[-1], bench)
    return index
