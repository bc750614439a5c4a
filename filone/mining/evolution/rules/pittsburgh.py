"""The Pittsburgh approach: an individual is a whole decision list, of any length."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.rules.covers import (
    FIRST_RULE,
    LEFT,
    NO_ROW,
    RIGHT,
    Bench,
    any_row,
    copy,
)
from filone.mining.evolution.rules.fitness import Criteria
from filone.mining.evolution.rules.genes import CONDITIONS, EMPTY, below, mutate
from filone.mining.evolution.rules.grid import WORD, Grid, Survey
from filone.mining.evolution.rules.lists import Tallies, cover_each, judge_without, stake, tally
from filone.mining.evolution.rules.params import GaRulesParams
from filone.mining.evolution.rules.tuning import DEAREST_BIT, Stakes, grow, seed, tune
from filone.mining.evolution.species import NO_FATHER, Genomes, Scores, Species

ADDING_RATE = 0.25
DELETING_RATE = 0.1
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

    criteria: Criteria
    params: GaRulesParams

    shuns_clones = True

    def create(self, count: int, random: Generator) -> Genomes:
        """Each has a rule from an example of what it gets wrong, about once for each class."""
        survey = self.criteria.survey
        shape = count, self.criteria.most_rules, len(survey.grid.columns) + 1
        genomes = np.full(shape, EMPTY), np.zeros(count, np.int64)
        for _ in range(min(survey.classes, shape[1])):
            vary(survey, genomes, Rates(0.0, 1.0, 0.0, self.params.tuning_rate), random)
        return genomes

    def breed(self, parents: Genomes, mothers: Ints, fathers: Ints, random: Generator) -> Genomes:
        (lists, lengths), params = parents, self.params
        children = lists[mothers], lengths[mothers]
        flat, own = (each.reshape(len(each), -1) for each in (lists, children[0]))
        width, points = lists.shape[2], POINTS[params.crossover]
        _cross_each(flat, lengths, mothers, fathers, own, children[1], width, points, random)
        rate = -1.0 if params.mutation_rate is None else params.mutation_rate
        resizing = (ADDING_RATE, DELETING_RATE) if rate else (0.0, 0.0)
        vary(self.criteria.survey, children, Rates(rate, *resizing, params.tuning_rate), random)
        return children

    def score(self, genomes: Genomes) -> Scores:
        rows = self.criteria.survey.class_rows
        leanings = np.full(len(rows), float(self.params.consequent != "encoded"))
        if self.params.consequent == "best_fitness" and not self.criteria.compresses:
            leanings /= np.sqrt(rows.clip(1))  # confidence × completeness goes as count² / rows
        return list_scores(self.criteria, genomes[0], genomes[1], leanings)


def vary(survey: Survey, genomes: Genomes, rates: Rates, random: Generator) -> None:
    lists, lengths = genomes
    bench, counts = Bench.of(survey.grid, lists.shape[1]), np.empty_like(survey.class_rows)
    _vary_each(survey.grid, lists, lengths, rates, bench, counts, random)


def fittest_lists(criteria: Criteria, params: GaRulesParams, evolution: Evolution) -> list[Ints]:
    lists, lengths = evolution.run(RuleLists(criteria, params)).best.genomes
    return [lists[0, : lengths[0]]]


def list_scores(criteria: Criteria, lists: Ints, lengths: Ints, leanings: Floats) -> Scores:
    """Changes the lists as `tally` does."""
    survey, tallies = criteria.survey, Tallies.blank(lengths, len(leanings))
    bench, counts = Bench.of(survey.grid, lists.shape[1]), np.empty_like(survey.class_rows)
    tally(survey.grid, lists, leanings, tallies, bench, counts)
    return Scores(criteria.of_lists(tallies), tallies.traits[:, CONDITIONS])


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
    lists: Ints,
    lengths: Ints,
    rates: Rates,
    bench: Bench,
    counts: Ints,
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
        stakes = Stakes(1.0, DEAREST_BIT * random.random(), 0.0, False)
        tunes = random.random() < rates.tuning
        if length < len(rules) and random.random() < rates.adding:
            index = _add_rule(grid, rules, length, bench, counts, random)
            length += index >= 0
            if tunes and index >= 0:
                stake(grid, index, rules[index, -1], bench)
                grow(grid, rules[index], stakes, bench, random)
        elif tunes and length:
            index = below(length, random)
            cover_each(grid, rules[:length], bench)
            judge_without(grid, rules[:length], index, bench, counts)
            stake(grid, index, rules[index, -1], bench)
            tune(grid, rules[index], stakes, bench, random)
        lengths[number] = length


@lean_kernel
def _add_rule(
    grid: Grid, rules: Ints, length: int, bench: Bench, counts: Ints, random: Generator
) -> int:
    """From a row that the list gets wrong, and ahead of the rule at fault. Returns where, or −1."""
    cover_each(grid, rules[:length], bench)
    judge_without(grid, rules[:length], length, bench, counts)
    wrong = bench.sets[LEFT]
    for word in range(len(wrong)):
        wrong[word] = grid.everyone[word] ^ bench.sets[RIGHT, word]
    row = any_row(wrong, random)
    if row == NO_ROW:
        return -1
    index = 0
    while index < length and not bench.sets[FIRST_RULE + index, row // WORD] >> row % WORD & 1:
        index += 1
    for later in range(length, index, -1):
        copy(rules[later - 1], rules[later])
    seed(grid, rules[index], row, random)
    return index
