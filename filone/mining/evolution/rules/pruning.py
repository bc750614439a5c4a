"""Simplifies and adjusts an evolved list, one step at a time, while it compresses better.

Rules that evolved apart meet here for the first time, so some prove needless or too bold.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.rules.covers import Bench
from filone.mining.evolution.rules.fitness import Criteria
from filone.mining.evolution.rules.genes import EMPTY
from filone.mining.evolution.rules.grid import Grid
from filone.mining.evolution.rules.lists import cover_each, judge_without, stake
from filone.mining.evolution.rules.pittsburgh import Rates, list_scores, vary
from filone.mining.evolution.rules.tuning import Stakes, best_gene

MOST_PASSES = 8
RULES_TRIED = 100  # for each that is added
BITS_AN_ERROR = 4  # a guess, which only orders the changes to try
CHANGES_TRIED = 3  # of a rule's most promising, before it is left as it is


class Judged(NamedTuple):
    fitness: float
    rules: Ints


@dataclass(frozen=True)
class Pruner:
    criteria: Criteria
    reclassifies: bool  # whether a rule takes the commonest class of the rows that it decides
    one_value: bool  # see `Stakes`

    def judged(self, rules: Ints) -> Judged:
        """Without the rules that decide no row."""
        return self._fittest(rules[None].copy(), np.array([len(rules)]))

    def pruned(self, rules: Ints) -> Judged:
        best = self.judged(rules)
        for _ in range(MOST_PASSES):
            before = best.fitness
            for index in reversed(range(len(best.rules))):
                best = self._improved(best, index)
            if best.fitness == before:
                break
        return best

    def mended(self, best: Judged, random: Generator) -> Judged:
        """With rules added for rows that it gets wrong, which covering never looks at again."""
        survey, adding = self.criteria.survey, Rates(0.0, 1.0, 0.0, 1.0)
        while len(best.rules) < self.criteria.most_rules:
            lists = np.tile(np.pad(best.rules, ((0, 1), (0, 0))), (RULES_TRIED, 1, 1))
            lengths = np.full(RULES_TRIED, len(best.rules))
            vary(survey, (lists, lengths), adding, random)
            rival = self._fittest(lists, lengths)
            if rival.fitness <= best.fitness:
                break
            best = rival
        return self.pruned(best.rules)

    def _fittest(self, lists: Ints, lengths: Ints) -> Judged:
        leanings = np.full(len(self.criteria.survey.class_rows), float(self.reclassifies))
        fitness = list_scores(self.criteria, lists, lengths, leanings).fitness
        best = fitness.argmax()
        return Judged(float(fitness[best]), lists[best, : lengths[best]])

    def _improved(self, best: Judged, index: int) -> Judged:
        """Also takes a change that is only as good, since a tuned bound has the widest margin."""
        while index < len(best.rules):
            before = best
            for place, gene in self._changes(best.rules, index):
                rules = best.rules.copy()
                rules[index, place] = gene
                best = _fitter(self.judged(rules), best)
                if len(best.rules) < len(before.rules):
                    return best
                if best.fitness > before.fitness:
                    break
            else:
                return _fitter(self.judged(np.delete(best.rules, index, axis=0)), best)
        return best

    def _changes(self, rules: Ints, index: int) -> list[tuple[int, int]]:
        """Of one rule's genes: the most promising, and then dropping each condition."""
        survey, own = self.criteria.survey, rules[index, :-1]
        genes, gains = np.empty_like(own), np.empty(len(own))
        stakes = Stakes(1.0, self.criteria.parsimony / BITS_AN_ERROR, 0.0, self.one_value)
        bench, counts = Bench.of(survey.grid, len(rules)), np.empty_like(survey.class_rows)
        _propose(survey.grid, rules, index, stakes, genes, gains, bench, counts)
        places = np.argsort(-gains, kind="stable")
        promising = places[(genes != own)[places]][:CHANGES_TRIED].tolist()
        conditions = np.flatnonzero(own != EMPTY).tolist()
        return [(at, genes[at]) for at in promising] + [(at, EMPTY) for at in conditions]


def _fitter(new: Judged, old: Judged) -> Judged:
    return new if new.fitness >= old.fitness else old


@lean_kernel
def _propose(
    grid: Grid,
    rules: Ints,
    index: int,
    stakes: Stakes,
    genes: Ints,
    gains: Floats,
    bench: Bench,
    counts: Ints,
) -> None:
    cover_each(grid, rules, bench)
    judge_without(grid, rules, index, bench, counts)
    stake(grid, index, rules[index, -1], bench)
    for place in range(len(genes)):
        genes[place], gains[place] = best_gene(grid, rules[index], place, stakes, bench)
