"""The terms of fitness, from counts. Compression is the share of the bits that it takes to tell
every row's class which rules save, net of the bits that describe them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filone.arrays import Bools, Floats, Ints
from filone.mining.evolution.rules.genes import BITS, CONDITIONS, INTEREST
from filone.mining.evolution.rules.grid import Survey
from filone.mining.evolution.rules.lists import Tallies

Counts = NDArray[Any]


def ratio(part: Counts, whole: Counts | int) -> Floats:
    """0/0 is 0."""
    share: Floats = part / np.maximum(whole, 1)
    return share


def disorder(some: Counts, rows: Counts | int) -> Floats:
    """The bits that it takes to tell which of the rows they are."""
    others, whole = rows - some, np.maximum(rows, 1)
    bits: Floats = some * np.log2(whole / np.maximum(some, 1))
    bits += others * np.log2(whole / np.maximum(others, 1))
    return bits


def savings(hits: Ints, rows: Ints, prior: Floats) -> Floats:
    """The bits saved by knowing a class's share of these rows; negated if it is below the prior."""
    saved = -hits * np.log2(prior) - (rows - hits) * np.log2(1 - prior) - disorder(hits, rows)
    signed: Floats = saved * np.sign(hits - prior * rows)
    return signed


@dataclass(frozen=True)
class Criteria:
    survey: Survey
    parsimony: float
    compresses: bool = True  # or else the accuracy term is the textbook's
    accuracy_weight: float = 1
    comprehensibility_weight: float = 0
    interest_weight: float = 0
    most_rules: int = 1

    def weighted(self, accuracy: Floats, conditions: Counts, interest: Floats) -> Floats:
        return (
            self.accuracy_weight * accuracy
            + self.comprehensibility_weight * self.comprehensibility(conditions)
            + self.interest_weight * interest
        )

    def comprehensibility(self, conditions: Counts) -> Floats:
        return 1 - ratio(conditions, self.survey.attributes)

    def of_rules(self, counts: Ints, totals: Ints, traits: Floats) -> tuple[Floats, Bools]:
        """By rule and by the class that it might have: its fitness, and whether it is any more
        accurate than no rule. `counts` are those of its rows, out of `totals`."""
        covered = counts.sum(axis=1, keepdims=True)
        if self.compresses:
            accuracy = self._compression_alone(counts, covered, totals, traits[:, BITS, None])
            is_of_use = accuracy > 0
        else:
            accuracy = ratio(counts, covered) * ratio(counts, totals)
            is_of_use = accuracy > totals / totals.sum()
        interest = traits[:, INTEREST, None] + self.survey.class_interest
        return self.weighted(accuracy, traits[:, CONDITIONS, None], interest), is_of_use

    def of_lists(self, tallies: Tallies) -> Floats:
        rows, traits = self.survey.class_rows, tallies.traits
        if self.compresses:
            bits = self._error_bits(tallies.right.sum(axis=1))
            bits += self._cost(traits[:, BITS], tallies.lengths)
            accuracy = 1 - bits / self._error_bits(rows.max())
        else:
            by_class = ratio(tallies.right, tallies.given) * ratio(tallies.right, rows)
            accuracy = by_class.sum(axis=1) / self.survey.classes
        interest = traits[:, INTEREST] + tallies.concluded @ self.survey.class_interest
        conditions = traits[:, CONDITIONS] / self.most_rules
        return self.weighted(accuracy, conditions, ratio(interest, tallies.lengths))

    def of_trees(
        self, label: int, hits: Ints, covered: Ints, rules: Ints, traits: Floats
    ) -> Floats:
        """Of sets of rules for one class. The counts are by set, and by the rule that adds them."""
        rows, own = self.survey.rows, self.survey.class_rows[label]
        misses, uncovered = own - hits.sum(axis=1), rows - covered.sum(axis=1)
        if not self.compresses:
            fitness: Floats = (1 - misses / own) * (uncovered - misses) / (rows - own)
            return fitness
        prior = own / rows
        saved = savings(hits, covered, prior).sum(axis=1) - savings(misses, uncovered, prior)
        share: Floats = (saved - self._cost(traits[:, BITS], rules)) / disorder(own, rows)
        return share

    def _compression_alone(self, hits: Ints, covered: Ints, totals: Ints, bits: Floats) -> Floats:
        """As a share of what a rule for the whole class, and no more, would save."""
        prior = totals.clip(1) / totals.sum()
        saved = savings(hits, covered, prior) - self._cost(bits, 1)
        share: Floats = saved / (totals.clip(1) * -np.log2(prior))
        return share

    def _error_bits(self, right: Counts) -> Floats:
        """Which rows are wrong, and of which other class each is."""
        rows, classes = self.survey.rows, self.survey.classes
        errors = rows - np.maximum(right, rows / classes)
        bits: Floats = disorder(errors, rows) + errors * np.log2(classes - 1)
        return bits

    def _cost(self, bits: Floats, rules: Ints | int) -> Floats:
        """Each rule also names its class, and says that it is not the last."""
        cost: Floats = self.parsimony * (bits + rules * np.log2(2 * len(self.survey.class_rows)))
        return cost
