"""A tree of rules for each class, each evolved by itself."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.mining.compiled.bits import count_bits
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.rules.covers import (
    FIRST_RULE,
    LEFT,
    Bench,
    copy,
    count_both,
    count_class,
    strike,
    take_highest,
)
from filone.mining.evolution.rules.fitness import Criteria, tree_fitness
from filone.mining.evolution.rules.genes import CONDITIONS, add_traits
from filone.mining.evolution.rules.grid import Grid
from filone.mining.evolution.rules.lists import cover_each
from filone.mining.evolution.rules.params import GpRulesParams
from filone.mining.evolution.rules.tree_operators import (
    Nursery,
    cross,
    plant,
    prune,
    regrow,
    retune,
)
from filone.mining.evolution.rules.trees import read_rules
from filone.mining.evolution.rules.tuning import any_boldness, any_stakes
from filone.mining.evolution.species import NO_FATHER, Genomes, Scores, Species
from filone.threads import Threads

FIRST_REGROWTHS = 3  # that make a planted tree one of the first generation
GROWING_AGAIN = 0.4  # a rule that is too general can give way only to several at once


class Rates(NamedTuple):
    mutation: float
    pruning: float
    tuning: float


class Champion(NamedTuple):
    """The best tree of one class."""

    label: int
    fitness: float
    complexity: int
    rules: Ints


@dataclass(frozen=True)
class RuleTrees(Species):
    grid: Grid
    criteria: Criteria
    params: GpRulesParams
    label: int

    shuns_clones = True

    def create(self, count: int, random: Generator) -> Genomes:
        trees = np.zeros((count, self.params.max_size + 1, 2), np.int64)
        grid, bench, nursery = self._workplace()
        _plant_each(grid, trees, self.label, bench, random)
        rates = Rates(1.0, 0.0, self.params.tuning_rate)
        for _ in range(FIRST_REGROWTHS):
            _vary_each(grid, self.criteria, trees, self.label, rates, bench, nursery, random)
        return (trees,)

    def breed(self, parents: Genomes, mothers: Ints, fathers: Ints, random: Generator) -> Genomes:
        (trees,), params, (grid, bench, nursery) = parents, self.params, self._workplace()
        children = trees[mothers]
        _cross_each(trees, mothers, fathers, children, random)
        rates = Rates(params.mutation_rate, params.pruning_rate, params.tuning_rate)
        _vary_each(grid, self.criteria, children, self.label, rates, bench, nursery, random)
        return (children,)

    def score(self, genomes: Genomes) -> Scores:
        (trees,), (grid, bench, nursery) = genomes, self._workplace()
        fitness, traits = np.empty(len(trees)), np.zeros((len(trees), 3))
        rules = np.empty(len(trees), np.int64)
        _score_each(grid, self.criteria, trees, self.label, fitness, rules, traits, bench, nursery)
        return Scores(fitness, 2 * (rules + traits[:, CONDITIONS]))

    def rules_of(self, tree: Ints) -> Ints:
        grid, _, nursery = self._workplace()
        rules = nursery.rules[: read_rules(grid, tree, nursery.rules, nursery.tops)]
        rules[:, -1] = self.label
        return rules

    def _workplace(self) -> tuple[Grid, Bench, Nursery]:
        nursery = Nursery.of(self.grid, self.params.max_size + 1)
        return self.grid, Bench.of(self.grid, len(nursery.rules)), nursery


def champions(
    grid: Grid, criteria: Criteria, params: GpRulesParams, evolution: Evolution, threads: Threads
) -> list[Champion]:
    """The fittest first, and of equals the least complex. A run has the number of its class."""
    labels = np.flatnonzero(criteria.class_rows).tolist()

    def champion(turn: int) -> Champion:
        label, share = labels[turn], (turn / len(labels), (turn + 1) / len(labels))
        species = RuleTrees(grid, criteria, params, label)
        best = evolution.run(species, label, share).best
        rules = species.rules_of(best.genomes[0][0])
        return Champion(label, float(best.fitness[0]), int(best.size[0]), rules)

    found = threads.map(champion, range(len(labels)))
    return sorted(found, key=lambda each: (-each.fitness, each.complexity))


@lean_kernel
def _plant_each(grid: Grid, trees: Ints, label: int, bench: Bench, random: Generator) -> None:
    for number in range(len(trees)):
        plant(grid, trees[number], label, bench, random)


@lean_kernel
def _cross_each(
    trees: Ints, mothers: Ints, fathers: Ints, children: Ints, random: Generator
) -> None:
    for child in range(len(children)):
        if fathers[child] != NO_FATHER:
            cross(trees[mothers[child]], trees[fathers[child]], children[child], random)


@lean_kernel
def _vary_each(
    grid: Grid,
    criteria: Criteria,
    trees: Ints,
    label: int,
    rates: Rates,
    bench: Bench,
    nursery: Nursery,
    random: Generator,
) -> None:
    for number in range(len(trees)):
        tree, tunes = trees[number], random.random() < rates.tuning
        if random.random() < rates.pruning:
            prune(grid, criteria, tree, label, bench, nursery.ranks, random)
        stakes = any_stakes(criteria, any_boldness(random), True, random)
        grows = random.random() < rates.mutation
        if tunes and not grows:
            retune(grid, tree, label, stakes, bench, nursery, random)
        while grows:
            regrow(grid, tree, label, tunes, stakes, bench, nursery, random)
            grows = random.random() < GROWING_AGAIN


@lean_kernel
def _score_each(
    grid: Grid,
    criteria: Criteria,
    trees: Ints,
    label: int,
    fitness: Floats,
    lengths: Ints,
    traits: Floats,
    bench: Bench,
    nursery: Nursery,
) -> None:
    """A row counts for the purest rule that covers it."""
    left, purities, hits, added = bench.sets[LEFT], nursery.ranks, nursery.hits, nursery.covered
    start, stop = grid.class_starts[label], grid.class_starts[label + 1]
    for number in range(len(trees)):
        length = lengths[number] = read_rules(grid, trees[number], nursery.rules, nursery.tops)
        cover_each(grid, nursery.rules[:length], bench)
        for index in range(length):
            rows = bench.sets[FIRST_RULE + index]
            purities[index] = count_class(grid, label, rows) / (count_bits(rows) + 1)
            add_traits(grid, nursery.rules[index], traits[number])
        copy(grid.everyone, left)
        for rank in range(length):
            rows = bench.sets[FIRST_RULE + take_highest(purities[:length])]
            hits[rank] = count_both(rows[start:stop], left[start:stop])
            added[rank] = count_both(rows, left)
            strike(rows, left)
        fitness[number] = tree_fitness(
            criteria, label, hits[:length], added[:length], traits[number]
        )
