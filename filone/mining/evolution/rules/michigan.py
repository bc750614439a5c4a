"""The Michigan approach: an individual is one rule, and each run takes the rows left uncovered."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.rules.covers import (
    COVER,
    SPARE,
    Bench,
    any_row,
    count_classes,
    cover,
    take_sides,
)
from filone.mining.evolution.rules.fitness import Criteria
from filone.mining.evolution.rules.genes import CONDITIONS, add_traits, mutate
from filone.mining.evolution.rules.grid import Grid
from filone.mining.evolution.rules.params import GaRulesParams
from filone.mining.evolution.rules.tuning import DEAREST_BIT, HIGHEST_ODDS, Stakes, grow, seed, tune
from filone.mining.evolution.species import NO_FATHER, Genomes, Scores, Species
from filone.mining.evolution.strings import paternal_genes

NEWCOMERS = 0.2  # of the children that are tuned, those that start afresh from an example
SHARE_A_RULE = 0.1  # of the progress and the time budget that are left
NO_CLASS = -1


@dataclass(frozen=True)
class SingleRules(Species):
    criteria: Criteria
    params: GaRulesParams
    left: Ints  # the bitset of the rows that no rule covers yet
    totals: Ints  # of those, by class
    spared: int = NO_CLASS  # the class that gets no rule

    shuns_clones = True

    def create(self, count: int, random: Generator) -> Genomes:
        grid = self.criteria.survey.grid
        rules = np.empty((count, len(grid.columns) + 1), np.int64)
        _seed_each(grid, rules, self.left, random)
        return (rules,)

    def breed(self, parents: Genomes, mothers: Ints, fathers: Ints, random: Generator) -> Genomes:
        (rules,), grid, params = parents, self.criteria.survey.grid, self.params
        width = rules.shape[1]
        paternal = paternal_genes(params.crossover, len(mothers), width, random)
        paternal &= fathers[:, None] != NO_FATHER
        children = np.where(paternal, rules[fathers], rules[mothers])
        rate = 1 / width if params.mutation_rate is None else params.mutation_rate
        _vary(grid, children, self.left, rate, params.tuning_rate, Bench.of(grid), random)
        return (children,)

    def score(self, genomes: Genomes) -> Scores:
        (rules,), grid = genomes, self.criteria.survey.grid
        counts = np.empty((len(rules), len(self.totals)), np.int64)
        traits = np.zeros((len(rules), 3))
        _count_each(grid, rules, self.left, counts, traits, Bench.of(grid))
        by_class, is_of_use = self.criteria.of_rules(counts, self.totals, traits)
        allowed = np.arange(len(self.totals)) != self.spared
        if self.params.consequent == "majority":
            rules[:, -1] = counts.argmax(axis=1)
        elif self.params.consequent == "best_fitness":
            rules[:, -1] = np.where(allowed & (counts > 0), by_class, -np.inf).argmax(axis=1)
        own = np.arange(len(rules)), rules[:, -1]
        return Scores(by_class[own], traits[:, CONDITIONS], legal=(allowed & is_of_use)[own])


def covering_lists(criteria: Criteria, params: GaRulesParams, evolution: Evolution) -> list[Ints]:
    """Which class is best left to the default rule shows only at the end, so two are tried."""
    commonest = np.argsort(-criteria.survey.class_rows, kind="stable").tolist()
    spared = [commonest[0], commonest[1] if criteria.survey.classes == 2 else NO_CLASS]
    numbers = count()
    return [
        _covering_list(
            criteria, params, evolution, label, numbers, _shares(attempt, len(spared), criteria)
        )
        for attempt, label in enumerate(spared)
    ]


def _shares(attempt: int, attempts: int, criteria: Criteria) -> Iterator[tuple[float, float]]:
    """How many rules it will take is not known, so each gets a share of what is left."""
    for rule in range(criteria.most_rules):
        start, stop = (attempt + 1 - (1 - SHARE_A_RULE) ** done for done in (rule, rule + 1))
        yield start / attempts, stop / attempts


def _covering_list(
    criteria: Criteria,
    params: GaRulesParams,
    evolution: Evolution,
    spared: int,
    numbers: Iterator[int],
    shares: Iterable[tuple[float, float]],
) -> Ints:
    """Ends when one class is left, or when the best rule is of no use."""
    grid = criteria.survey.grid
    rules = np.empty((0, len(grid.columns) + 1), np.int64)
    left, totals, bench = grid.everyone.copy(), criteria.survey.class_rows.copy(), Bench.of(grid)
    for share in shares:
        if np.count_nonzero(totals) < 2:
            break
        species = SingleRules(criteria, params, left, totals, spared)
        best = evolution.run(species, next(numbers), share).best
        if not best.legal[0]:
            break
        (rule,) = best.genomes[0]
        rules = np.vstack([rules, rule])
        cover(grid, rule, left, bench.sets[COVER], bench.sets[SPARE])
        left ^= bench.sets[COVER]
        count_classes(grid, left, totals)
    return rules


@lean_kernel
def _seed_each(grid: Grid, rules: Ints, left: Ints, random: Generator) -> None:
    for index in range(len(rules)):
        seed(grid, rules[index], any_row(left, random), random)


@lean_kernel
def _vary(
    grid: Grid,
    rules: Ints,
    left: Ints,
    mutation_rate: float,
    tuning_rate: float,
    bench: Bench,
    random: Generator,
) -> None:
    """Tuning takes its stakes by chance, since only fitness knows how pure a rule should be."""
    for index in range(len(rules)):
        rule = rules[index]
        mutate(grid, rule, mutation_rate, random)
        if random.random() >= tuning_rate:
            continue
        odds, price = HIGHEST_ODDS ** random.random(), DEAREST_BIT * random.random()
        stakes, is_new = Stakes(odds, price, random.random(), False), random.random() < NEWCOMERS
        if is_new:
            seed(grid, rule, any_row(left, random), random)
        take_sides(grid, rule[-1], left, bench)
        if is_new:
            grow(grid, rule, stakes, bench, random)
        else:
            tune(grid, rule, stakes, bench, random)


@lean_kernel
def _count_each(
    grid: Grid, rules: Ints, left: Ints, counts: Ints, traits: Floats, bench: Bench
) -> None:
    for index in range(len(rules)):
        cover(grid, rules[index], left, bench.sets[COVER], bench.sets[SPARE])
        count_classes(grid, bench.sets[COVER], counts[index])
        add_traits(grid, rules[index], traits[index])
