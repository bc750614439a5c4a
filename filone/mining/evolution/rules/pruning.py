"""Simplifies and adjusts an evolved list, one step at a time, while it compresses better.

Rules that evolved apart meet here for the first time, so some prove needless or too bold.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Bools, Floats, Ints
from filone.mining.compiled.bits import count_bits
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.rules.covers import (
    FIRST_RULE,
    RIGHT,
    SPARE,
    Bench,
    copy,
    cover,
    take_highest,
)
from filone.mining.evolution.rules.fitness import Criteria, list_compression, list_fitness
from filone.mining.evolution.rules.genes import EMPTY
from filone.mining.evolution.rules.grid import Grid
from filone.mining.evolution.rules.lists import (
    NOWHERE,
    add_list_traits,
    cover_each,
    judge_without,
    list_scores,
    right_with,
    seed_remedy,
    stake,
)
from filone.mining.evolution.rules.tuning import PLAIN, Stakes, any_stakes, best_gene, grow

MOST_PASSES = 8
RULES_TRIED = 100  # for each that is added
CHANGES_TRIED = 3  # of a rule's most promising, before it is left as it is


class Judged(NamedTuple):
    fitness: float
    rules: Ints


class Desk(NamedTuple):
    """Scratch space for one kernel call."""

    rule: Ints
    gains: Floats  # by column
    traits: Floats  # of the list with the rule that is tried
    other_traits: Floats  # and without

    @classmethod
    def of(cls, grid: Grid) -> "Desk":
        columns = len(grid.columns)
        return cls(np.empty(columns + 1, np.int64), np.empty(columns), np.empty(3), np.zeros(3))


@dataclass(frozen=True)
class Pruner:
    grid: Grid
    criteria: Criteria
    reclassifies: bool  # whether a rule takes the commonest class of the rows that it decides
    one_value: bool  # see `Stakes`

    def judged(self, rules: Ints) -> Judged:
        """Without the rules that decide no row."""
        lists, lengths = rules[None].copy(), np.array([len(rules)])
        leanings = np.full(len(self.criteria.class_rows), float(self.reclassifies))
        fitness, _ = list_scores(self.grid, self.criteria, lists, lengths, leanings)
        return Judged(float(fitness[0]), lists[0, : lengths[0]])

    def pruned(self, rules: Ints) -> Judged:
        grid, best = self.grid, self.judged(rules)
        stakes = Stakes(self.criteria.parsimony, PLAIN, self.one_value, self.criteria.rows)
        for _ in range(MOST_PASSES):
            before, rules = best.fitness, best.rules
            kept, bench = np.ones(len(rules), bool), Bench.of(grid, len(rules))
            _improve_each(grid, self.criteria, rules, kept, stakes, bench, Desk.of(grid))
            best = self.judged(rules[kept])
            if best.fitness == before:
                break
        return best

    def mended(self, best: Judged, random: Generator, has_time: Callable[[], bool]) -> Judged:
        """With rules added for rows that it gets wrong, which covering never looks at again."""
        grid, remedy = self.grid, np.empty(best.rules.shape[1], np.int64)
        while len(best.rules) < self.criteria.most_rules and has_time():
            bench, desk = Bench.of(grid, len(best.rules)), Desk.of(grid)
            index = _best_remedy(grid, self.criteria, best.rules, remedy, bench, desk, random)
            if index == NOWHERE:
                break
            rival = self.judged(np.insert(best.rules, index, remedy, axis=0))
            if rival.fitness <= best.fitness:
                break
            best = rival
        return self.pruned(best.rules)


@lean_kernel
def _improve_each(
    grid: Grid,
    criteria: Criteria,
    rules: Ints,
    kept: Bools,
    stakes: Stakes,
    bench: Bench,
    desk: Desk,
) -> None:
    """From the last rule to the first. One that is not `kept` covers nothing from then on."""
    cover_each(grid, rules, bench)
    for index in range(len(rules)):
        add_list_traits(grid, criteria, rules[index], desk.other_traits)
    others = len(rules)
    for index in range(len(rules) - 1, -1, -1):
        rule, others = rules[index], others - 1
        desk.traits[:] = 0
        add_list_traits(grid, criteria, rule, desk.traits)
        for trait in range(len(desk.traits)):
            desk.other_traits[trait] -= desk.traits[trait]
        judge_without(grid, rules, index, bench)
        stake(grid, index, rule[-1], bench)
        fitness = _fitness_with(grid, criteria, rule, others, bench, desk)
        while True:
            before = fitness
            fitness = _improve(grid, criteria, rule, others, fitness, stakes, bench, desk)
            if fitness == before:
                break
        rows = bench.sets[FIRST_RULE + index]
        kept[index] = fitness > _fitness(
            criteria, count_bits(bench.sets[RIGHT]), others, desk.other_traits
        )
        if kept[index]:
            cover(grid, rule, grid.everyone, rows, bench.sets[SPARE])
            add_list_traits(grid, criteria, rule, desk.other_traits)
            others += 1
        else:
            rows[:] = 0


@lean_kernel
def _improve(
    grid: Grid,
    criteria: Criteria,
    rule: Ints,
    others: int,
    fitness: float,
    stakes: Stakes,
    bench: Bench,
    desk: Desk,
) -> float:
    """Tries the most promising genes, and then dropping each condition, until one is fitter.

    Also takes a change that is only as good, since a tuned bound has the widest margin.
    """
    genes, gains = desk.rule, desk.gains
    for place in range(len(gains)):
        genes[place], gain = best_gene(grid, rule, place, stakes, bench)
        gains[place] = gain if genes[place] != rule[place] else -np.inf
    for step in range(-min(CHANGES_TRIED, len(gains)), len(gains)):
        place = take_highest(gains) if step < 0 else step
        own, gene = rule[place], genes[place] if step < 0 else EMPTY
        if gene != own:
            rule[place] = gene
            rival = _fitness_with(grid, criteria, rule, others, bench, desk)
            if rival > fitness:
                return rival
            rule[place] = gene if rival == fitness else own
    return fitness


@lean_kernel
def _best_remedy(
    grid: Grid,
    criteria: Criteria,
    rules: Ints,
    remedy: Ints,
    bench: Bench,
    desk: Desk,
    random: Generator,
) -> int:
    """Writes the best of some new rules into `remedy`, and returns its place in the list."""
    cover_each(grid, rules, bench)
    judge_without(grid, rules, NOWHERE, bench)
    for index in range(len(rules)):
        add_list_traits(grid, criteria, rules[index], desk.other_traits)
    best, highest = NOWHERE, -np.inf
    for _ in range(RULES_TRIED):
        index = seed_remedy(grid, len(rules), desk.rule, bench, random)
        if index == NOWHERE:
            break
        grow(grid, desk.rule, any_stakes(criteria, PLAIN, False, random), bench, random)
        fitness = _fitness_with(grid, criteria, desk.rule, len(rules), bench, desk)
        if fitness > highest:
            best, highest = index, fitness
            copy(desk.rule, remedy)
    return best


@lean_kernel
def _fitness_with(
    grid: Grid, criteria: Criteria, rule: Ints, others: int, bench: Bench, desk: Desk
) -> float:
    copy(desk.other_traits, desk.traits)
    add_list_traits(grid, criteria, rule, desk.traits)
    return _fitness(criteria, right_with(grid, rule, bench), others + 1, desk.traits)


@lean_kernel
def _fitness(criteria: Criteria, right: int, rules: int, traits: Floats) -> float:
    return list_fitness(criteria, list_compression(criteria, right, rules, traits), rules, traits)
