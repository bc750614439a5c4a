"""The Pittsburgh approach: an individual is a whole decision list, of any length."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.batches import batches, by_chance
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.rules.covers import Bench, copy
from filone.mining.evolution.rules.fitness import Criteria
from filone.mining.evolution.rules.genes import EMPTY, below, mutate
from filone.mining.evolution.rules.grid import Grid
from filone.mining.evolution.rules.lists import (
    NOWHERE,
    cover_each,
    judge_without,
    list_scores,
    seed_remedy,
    stake,
)
from filone.mining.evolution.rules.params import GaRulesParams
from filone.mining.evolution.rules.tuning import PLAIN, any_stakes, grow, tune
from filone.mining.evolution.species import NO_FATHER, Genomes, Scores, Species
from filone.threads import Threads

ADDING_RATE = 0.25
DELETING_RATE = 0.1
PASSES_A_RULE = 4  # over a bitset, roughly
UNIFORM = 0  # points of crossover
POINTS = {"uniform": UNIFORM, "one_point": 1, "two_point": 2}


class Rates(NamedTuple):
    mutation: float  # of a gene; if negative, one gene a list
    adding: float
    deleting: float
    tuning: float


@dataclass(frozen=True)
class RuleLists(Species):
    """Genomes are rules by individual, place and gene; and how many of them each one has."""

    grid: Grid
    criteria: Criteria
    params: GaRulesParams
    threads: Threads

    shuns_clones = True

    def create(self, count: int, random: Generator) -> Genomes:
        """Each has a rule from an example of what it gets wrong, about once for each class."""
        shape = count, self.criteria.most_rules, len(self.grid.columns) + 1
        genomes = np.full(shape, EMPTY), np.zeros(count, np.int64)
        for _ in range(min(self.criteria.classes, shape[1])):
            self._vary(*genomes, Rates(0.0, 1.0, 0.0, self.params.tuning_rate), random)
        return genomes

    def breed(self, parents: Genomes, mothers: Ints, fathers: Ints, random: Generator) -> Genomes:
        (lists, lengths), params = parents, self.params
        children = lists[mothers], lengths[mothers]
        flat, own = (each.reshape(len(each), -1) for each in (lists, children[0]))
        width, points = lists.shape[2], POINTS[params.crossover]
        _cross_each(flat, lengths, mothers, fathers, own, children[1], width, points, random)
        rate = -1.0 if params.mutation_rate is None else params.mutation_rate
        resizing = (ADDING_RATE, DELETING_RATE) if rate else (0.0, 0.0)
        self._vary(*children, Rates(rate, *resizing, params.tuning_rate), random)
        return children

    def score(self, genomes: Genomes) -> Scores:
        (lists, lengths), rows = genomes, self.criteria.class_rows
        leanings = np.full(len(rows), float(self.params.consequent != "encoded"))
        if self.params.consequent == "best_fitness" and not self.criteria.compresses:
            leanings /= np.sqrt(rows.clip(1))  # confidence × completeness goes as count² / rows
        parts = self.threads.map(
            lambda part: list_scores(
                self.grid, self.criteria, lists[part], lengths[part], leanings
            ),
            self._batches(lengths),
        )
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))

    def _vary(self, lists: Ints, lengths: Ints, rates: Rates, random: Generator) -> None:
        def vary(part: slice, random: Generator) -> None:
            bench, spare = Bench.of(self.grid, lists.shape[1]), np.empty_like(lists[0, 0])
            _vary_each(
                self.grid, self.criteria, lists[part], lengths[part], rates, bench, spare, random
            )

        by_chance(vary, self._batches(lengths), random, self.threads)

    def _batches(self, lengths: Ints) -> list[slice]:
        return batches(len(lengths), PASSES_A_RULE * int(lengths.max()) * len(self.grid.everyone))


def fittest_list(species: RuleLists, evolution: Evolution) -> Ints:
    lists, lengths = evolution.run(species).best.genomes
    return lists[0, : lengths[0]]


@lean_kernel
def _cross_each(
    parents: Ints,
    lengths: Ints,
    mothers: Ints,
    fathers: Ints,
    children: Ints,
    child_lengths: Ints,
    width: int,
    points: int,
    random: Generator,
) -> None:
    for child in range(len(children)):
        mother, father = mothers[child], fathers[child]
        if father != NO_FATHER and lengths[mother] and lengths[father]:
            hers = parents[mother, : lengths[mother] * width]
            his = parents[father, : lengths[father] * width]
            child_lengths[child] = (
                _cross(hers, his, children[child], width, points, random) // width
            )


@lean_kernel
def _cross(hers: Ints, his: Ints, child: Ints, width: int, points: int, random: Generator) -> int:
    """`child` starts as the mother. Cuts may fall in different rules, but at the same gene."""
    if points == UNIFORM:
        for place in range(min(len(hers), len(his))):
            child[place] = his[place] if random.random() < 0.5 else hers[place]
        return len(hers)
    start = below(len(his), random)
    stop = len(his) if points == 1 else start + 1 + below(len(his) - start, random)
    leave = start
    if start >= len(hers) or random.random() < 0.5:
        leave = below(len(hers) // width, random) * width + start % width
    resume = len(hers)
    if points > 1:
        resume = leave + stop - start
        if resume - width >= leave and random.random() < 0.5:
            resume -= width  # so that a rule is gained
        if resume > len(hers):
            resume, stop = len(hers), stop + -stop % width
    length = leave
    for source in (his[start:stop], hers[resume:]):
        room = min(len(source), len(child) - length)
        copy(source[:room], child[length:])
        length += room
    return length


@lean_kernel
def _vary_each(
    grid: Grid,
    criteria: Criteria,
    lists: Ints,
    lengths: Ints,
    rates: Rates,
    bench: Bench,
    spare_rule: Ints,
    random: Generator,
) -> None:
    width = lists.shape[2]
    for number in range(len(lists)):
        rules, length = lists[number], lengths[number]
        for index in range(length):
            rate = 1 / (length * width) if rates.mutation < 0 else rates.mutation
            mutate(grid, rules[index], rate, random)
        if length and random.random() < rates.deleting:
            length -= 1
            for index in range(below(length + 1, random), length):
                copy(rules[index + 1], rules[index])
        stakes, tunes = any_stakes(criteria, PLAIN, False, random), random.random() < rates.tuning
        if length < len(rules) and random.random() < rates.adding:
            index = _add_rule(grid, rules, length, spare_rule, bench, random)
            length += index != NOWHERE
            if tunes and index != NOWHERE:
                grow(grid, rules[index], stakes, bench, random)
        elif tunes and length:
            index = below(length, random)
            cover_each(grid, rules[:length], bench)
            judge_without(grid, rules[:length], index, bench)
            stake(grid, index, rules[index, -1], bench)
            tune(grid, rules[index], stakes, bench, random)
        lengths[number] = length


@lean_kernel
def _add_rule(
    grid: Grid, rules: Ints, length: int, spare_rule: Ints, bench: Bench, random: Generator
) -> int:
    """From a row that the list gets wrong, and ahead of the rule at fault. Returns where."""
    cover_each(grid, rules[:length], bench)
    judge_without(grid, rules[:length], NOWHERE, bench)
    index = seed_remedy(grid, length, spare_rule, bench, random)
    if index != NOWHERE:
        for later in range(length, index, -1):
            copy(rules[later - 1], rules[later])
        copy(spare_rule, rules[index])
    return index
