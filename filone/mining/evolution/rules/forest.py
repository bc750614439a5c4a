"""A tree of rules for each class, evolved one class at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.rules.covers import COVER, FIRST_RULE, LEFT, Bench, claim, copy, count
from filone.mining.evolution.rules.fitness import Criteria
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
    take_highest,
)
from filone.mining.evolution.rules.trees import read_rules
from filone.mining.evolution.species import NO_FATHER, Genomes, Scores, Species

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
            _vary_each(grid, trees, self.label, rates, bench, nursery, random)
        return (trees,)

    def breed(self, parents: Genomes, mothers: Ints, fathers: Ints, random: Generator) -> Genomes:
        (trees,), params, (grid, bench, nursery) = parents, self.params, self._workplace()
        children = trees[mothers]
        _cross_each(trees, mothers, fathers, children, random)
        rates = Rates(params.mutation_rate, params.pruning_rate, params.tuning_rate)
        _vary_each(grid, children, self.label, rates, bench, nursery, random)
        return (children,)

    def score(self, genomes: Genomes) -> Scores:
        (trees,), (grid, bench, nursery) = genomes, self._workplace()
        counts = np.zeros((2, len(trees), len(nursery.rules)), np.int64)
        rules, traits = np.empty(len(trees), np.int64), np.zeros((len(trees), 3))
        _count_each(grid, trees, self.label, counts, rules, traits, bench, nursery)
        hits, covered = counts[:, :, : rules.max()]
        complexity = 2 * (rules + traits[:, CONDITIONS])
        return Scores(self.criteria.of_trees(self.label, hits, covered, rules, traits), complexity)

    def rules_of(self, tree: Ints) -> Ints:
        grid, _, nursery = self._workplace()
        rules = nursery.rules[: read_rules(grid, tree, nursery.rules, nursery.tops)]
        rules[:, -1] = self.label
        return rules

    def _workplace(self) -> tuple[Grid, Bench, Nursery]:
        grid = self.criteria.survey.grid
        nursery = Nursery.of(grid, self.params.max_size + 1)
        return grid, Bench.of(grid, len(nursery.rules)), nursery


def champions(criteria: Criteria, params: GpRulesParams, evolution: Evolution) -> list[Champion]:
    """The fittest first, and of equals the least complex. A run has the number of its class."""
    labels, found = np.flatnonzero(criteria.survey.class_rows).tolist(), []
    for done, label in enumerate(labels):
        species = RuleTrees(criteria, params, label)
        best = evolution.run(species, label, (done / len(labels), (done + 1) / len(labels))).best
        rules = species.rules_of(best.genomes[0][0])
        found.append(Champion(label, float(best.fitness[0]), int(best.size[0]), rules))
    return sorted(found, key=lambda champion: (-champion.fitness, champion.complexity))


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
            prune(grid, tree, label, bench, nursery.ranks, random)
        grows = random.random() < rates.mutation
        if tunes and not grows:
            retune(grid, tree, label, bench, nursery, random)
        while grows:
            regrow(grid, tree, label, tunes, bench, nursery, random)
            grows = random.random() < GROWING_AGAIN


@lean_kernel
def _count_each(
    grid: Grid,
    trees: Ints,
    label: int,
    counts: Ints,
    lengths: Ints,
    traits: Floats,
    bench: Bench,
    nursery: Nursery,
) -> None:
    """By tree and rule, the purest rule first: the rows that it adds, of the class and in all."""
    left, added, purities = bench.sets[LEFT], bench.sets[COVER], nursery.ranks
    start, stop = grid.class_starts[label], grid.class_starts[label + 1]
    for number in range(len(trees)):
        length = lengths[number] = read_rules(grid, trees[number], nursery.rules, nursery.tops)
        cover_each(grid, nursery.rules[:length], bench)
        for index in range(length):
            rows = bench.sets[FIRST_RULE + index]
            purities[index] = count(rows[start:stop]) / (count(rows) + 1)
            add_traits(grid, nursery.rules[index], traits[number])
        copy(grid.everyone, left)
        for rank in range(length):
            index = take_highest(purities[:length])
            claim(bench.sets[FIRST_RULE + index], left, added)
            counts[0, number, rank], counts[1, number, rank] = (
                count(added[start:stop]),
                count(added),
            )
