"""The Michigan approach: an individual is one rule, and each run takes the rows left uncovered."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Bools, Floats, Ints
from filone.mining.compiled.bits import count_bits
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.rules.covers import (
    COVER,
    SPARE,
    Bench,
    any_example,
    commonest,
    count_class,
    cover,
    take_sides,
)
from filone.mining.evolution.rules.fitness import Criteria, rule_fitness
from filone.mining.evolution.rules.genes import CONDITIONS, add_traits, mutate
from filone.mining.evolution.rules.grid import WORD, Grid
from filone.mining.evolution.rules.params import GaRulesParams
from filone.mining.evolution.rules.tuning import any_boldness, any_stakes, grow, seed, tune
from filone.mining.evolution.species import NO_FATHER, Genomes, Scores, Species
from filone.mining.evolution.strings import paternal_genes

NEWCOMERS = 0.2  # of the children that are tuned, those that start afresh from an example
SHARE_A_RULE = 0.1  # of the progress and the time budget that are left; less with many classes
WORTH_SPARING = 0.125  # the share of the rows, below which a class needs too few rules to matter
SHORT_GRID = 64  # words
NO_CLASS = -1
ENCODED, MAJORITY, BEST_FITNESS = range(3)
CONSEQUENTS = {"encoded": ENCODED, "majority": MAJORITY, "best_fitness": BEST_FITNESS}


class Uncovered(NamedTuple):
    """The rows that no rule covers yet."""

    grid: Grid
    rows: Ints
    by_class: Ints

    def without(self, rule: Ints) -> "Uncovered":
        """Moves to a shorter grid once most of this one is covered."""
        grid, (covered, spare) = self.grid, np.empty((2, len(self.rows)), np.int64)
        cover(grid, rule, self.rows, covered, spare)
        rows = self.rows ^ covered
        sums = np.append(0, np.bitwise_count(rows.view(np.uint64)).cumsum(dtype=np.int64))
        by_class = np.diff(sums[grid.class_starts])
        if 2 * (sums[-1] // WORD + len(by_class)) < len(rows) > SHORT_GRID:
            grid = grid.only(rows, by_class)
            rows = grid.everyone
        return Uncovered(grid, rows, by_class)


@dataclass(frozen=True)
class SingleRules(Species):
    left: Uncovered
    criteria: Criteria
    params: GaRulesParams
    spared: int = NO_CLASS  # the class that gets no rule

    shuns_clones = True

    def create(self, count: int, random: Generator) -> Genomes:
        rules = np.empty((count, len(self.left.grid.columns) + 1), np.int64)
        _seed_each(self.left, rules, random)
        return (rules,)

    def breed(self, parents: Genomes, mothers: Ints, fathers: Ints, random: Generator) -> Genomes:
        (rules,), params, bench = parents, self.params, Bench.of(self.left.grid)
        width = rules.shape[1]
        paternal = paternal_genes(params.crossover, len(mothers), width, random)
        paternal &= fathers[:, None] != NO_FATHER
        children = np.where(paternal, rules[fathers], rules[mothers])
        rate = 1 / width if params.mutation_rate is None else params.mutation_rate
        _vary(self.left, self.criteria, children, rate, params.tuning_rate, bench, random)
        return (children,)

    def score(self, genomes: Genomes) -> Scores:
        (rules,), bench = genomes, Bench.of(self.left.grid)
        fitness, legal = np.empty(len(rules)), np.empty(len(rules), bool)
        traits, choice = np.zeros((len(rules), 3)), CONSEQUENTS[self.params.consequent]
        _score_each(
            self.left, self.criteria, rules, choice, self.spared, fitness, legal, traits, bench
        )
        return Scores(fitness, traits[:, CONDITIONS], legal)


def covering_lists(
    grid: Grid, criteria: Criteria, params: GaRulesParams, evolution: Evolution
) -> list[Ints]:
    """Whether a large class is best left to the default rule shows only at the end."""
    first, second = np.argsort(-criteria.class_rows, kind="stable")[:2].tolist()
    spared = [first, second if criteria.classes == 2 else NO_CLASS]
    if criteria.class_rows[first] < WORTH_SPARING * criteria.rows:
        spared = [NO_CLASS]
    everyone, numbers = Uncovered(grid, grid.everyone, criteria.class_rows), itertools.count()
    return [
        _covering_list(
            SingleRules(everyone, criteria, params, label),
            evolution,
            numbers,
            _shares(attempt, len(spared), criteria),
        )
        for attempt, label in enumerate(spared)
    ]


def _shares(attempt: int, attempts: int, criteria: Criteria) -> Iterator[tuple[float, float]]:
    """How many rules it will take is not known, so each gets a share of what is left."""
    kept = 1 - min(SHARE_A_RULE, 1 / criteria.classes)
    for rule in range(criteria.most_rules):
        start, stop = (attempt + 1 - kept**done for done in (rule, rule + 1))
        yield start / attempts, stop / attempts


def _covering_list(
    species: SingleRules,
    evolution: Evolution,
    numbers: Iterator[int],
    shares: Iterable[tuple[float, float]],
) -> Ints:
    """Ends when one class is left, or when the best rule is of no use."""
    rules = np.empty((0, len(species.left.grid.columns) + 1), np.int64)
    for share in shares:
        if np.count_nonzero(species.left.by_class) < 2:
            break
        best = evolution.run(species, next(numbers), share).best
        if not best.legal[0]:
            break
        rules = np.vstack([rules, *best.genomes])
        species = replace(species, left=species.left.without(rules[-1]))
    return rules


@lean_kernel
def _seed_each(left: Uncovered, rules: Ints, random: Generator) -> None:
    for index in range(len(rules)):
        seed(left.grid, rules[index], any_example(left.grid, left.rows, random), random)


@lean_kernel
def _vary(
    left: Uncovered,
    criteria: Criteria,
    rules: Ints,
    mutation_rate: float,
    tuning_rate: float,
    bench: Bench,
    random: Generator,
) -> None:
    grid = left.grid
    for index in range(len(rules)):
        rule = rules[index]
        mutate(grid, rule, mutation_rate, random)
        if random.random() >= tuning_rate:
            continue
        stakes = any_stakes(criteria, any_boldness(random), False, random)
        is_new = random.random() < NEWCOMERS
        if is_new:
            seed(grid, rule, any_example(left.grid, left.rows, random), random)
        take_sides(grid, rule[-1], left.rows, bench)
        if is_new:
            grow(grid, rule, stakes, bench, random)
        else:
            tune(grid, rule, stakes, bench, random)


@lean_kernel
def _score_each(
    left: Uncovered,
    criteria: Criteria,
    rules: Ints,
    consequent: int,
    spared: int,
    fitness: Floats,
    legal: Bools,
    traits: Floats,
    bench: Bench,
) -> None:
    """Sets each rule's class too, unless that is encoded."""
    grid, rows, total = left.grid, bench.sets[COVER], count_bits(left.rows)
    for index in range(len(rules)):
        rule, highest = rules[index], -np.inf
        cover(grid, rule, left.rows, rows, bench.sets[SPARE])
        add_traits(grid, rule, traits[index])
        covered = count_bits(rows)
        if consequent == MAJORITY:
            rule[-1] = commonest(grid, rows)[0]
        for label in range(len(left.by_class) if consequent == BEST_FITNESS else 0):
            hits, own = count_class(grid, label, rows), left.by_class[label]
            if hits and label != spared:
                rival, _ = rule_fitness(criteria, label, hits, covered, own, total, traits[index])
                if rival > highest:
                    rule[-1], highest = label, rival
        label = rule[-1]
        hits, own = count_class(grid, label, rows), left.by_class[label]
        fitness[index], is_of_use = rule_fitness(
            criteria, label, hits, covered, own, total, traits[index]
        )
        legal[index] = is_of_use and label != spared
