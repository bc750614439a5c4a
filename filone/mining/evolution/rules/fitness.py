"""The terms of fitness, from counts. Compression is the share of the bits that it takes to tell
every row's class which rules save, net of the bits that describe them."""

import math
from typing import NamedTuple

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.rules.genes import BITS, CONDITIONS, INTEREST
from filone.mining.evolution.rules.grid import Survey


class Criteria(NamedTuple):
    class_rows: Ints
    class_interest: Floats
    rows: int
    classes: int  # those that have rows
    attributes: int
    parsimony: float
    rule_bits: float  # each rule names its class, and says that it is not the last
    compresses: bool  # or else the accuracy term is the textbook's
    weights: tuple[float, float, float]  # of accuracy, comprehensibility and interest
    most_rules: int

    @classmethod
    def of(
        cls,
        survey: Survey,
        parsimony: float,
        compresses: bool = True,
        weights: tuple[float, float, float] = (1, 0, 0),
        most_rules: int = 1,
    ) -> "Criteria":
        accuracy, brevity, interest = map(float, weights)
        return cls(
            survey.class_rows,
            survey.class_interest,
            survey.rows,
            survey.classes,
            survey.attributes,
            float(parsimony),
            math.log2(2 * len(survey.class_rows)),
            compresses,
            (accuracy, brevity, interest),
            most_rules,
        )


@lean_kernel
def comprehensibility(criteria: Criteria, conditions: float) -> float:
    return 1 - conditions / max(criteria.attributes, 1)


@lean_kernel
def weighted(criteria: Criteria, accuracy: float, conditions: float, interest: float) -> float:
    of_accuracy, of_brevity, of_interest = criteria.weights
    brevity = comprehensibility(criteria, conditions)
    return of_accuracy * accuracy + of_brevity * brevity + of_interest * interest


@lean_kernel
def confidence_completeness(hits: int, covered: int, own: int) -> float:
    return hits / covered * hits / own if hits else 0.0


@lean_kernel
def rule_fitness(
    criteria: Criteria, label: int, hits: int, covered: int, own: int, rows: int, traits: Floats
) -> tuple[float, bool]:
    """And whether it is any more accurate than no rule. Of the `rows`, `own` have its class.

    Compression is a share of what a rule for the whole class, and no more, would save.
    """
    if criteria.compresses:
        own = max(own, 1)
        saved = _claimed(hits, covered, own / rows) - _cost(criteria, traits, 1)
        accuracy, of_no_rule = saved / (own * math.log2(rows / own)), 0.0
    else:
        accuracy, of_no_rule = confidence_completeness(hits, covered, own), own / rows
    interest = traits[INTEREST] + criteria.class_interest[label]
    return weighted(criteria, accuracy, traits[CONDITIONS], interest), accuracy > of_no_rule


@lean_kernel
def list_compression(criteria: Criteria, right: int, rules: int, traits: Floats) -> float:
    commonest = 0
    for rows in criteria.class_rows:
        commonest = max(commonest, rows)
    bits = _error_bits(criteria, right) + _cost(criteria, traits, rules)
    return 1 - bits / _error_bits(criteria, commonest)


@lean_kernel
def list_fitness(criteria: Criteria, accuracy: float, rules: int, traits: Floats) -> float:
    """`traits` are summed over the rules, and include the interest of their classes."""
    conditions = traits[CONDITIONS] / criteria.most_rules
    return weighted(criteria, accuracy, conditions, traits[INTEREST] / max(rules, 1))


@lean_kernel
def tree_fitness(
    criteria: Criteria, label: int, hits: Ints, covered: Ints, traits: Floats
) -> float:
    """Of a set of rules for one class. The counts are by the rule that adds them."""
    rows, own = criteria.rows, int(criteria.class_rows[label])
    misses, uncovered, saved = own, rows, -_cost(criteria, traits, len(hits))
    for rule in range(len(hits)):
        misses, uncovered = misses - hits[rule], uncovered - covered[rule]
        saved += _claimed(hits[rule], covered[rule], own / rows)
    if not criteria.compresses:
        return (1 - misses / own) * (uncovered - misses) / (rows - own)
    return (saved - _savings(misses, uncovered, own / rows)) / disorder(own, rows)


@lean_kernel
def disorder(some: float, rows: int) -> float:
    """The bits that it takes to tell which of the rows they are."""
    return -_surprise(some, rows) - _surprise(rows - some, rows)


@lean_kernel
def _surprise(seen: float, expected: float) -> float:
    return seen * math.log2(seen / expected) if seen else 0.0


@lean_kernel
def _savings(hits: int, rows: int, prior: float) -> float:
    """The bits saved by knowing a class's share of these rows; negated if it is below the prior."""
    saved = _surprise(hits, rows * prior) + _surprise(rows - hits, rows * (1 - prior))
    return saved if hits > rows * prior else -saved


@lean_kernel
def _claimed(hits: int, rows: int, prior: float) -> float:
    """What a rule saves. It claims at least even odds, or else sweeping rules for rare classes
    would score well, and then take the rows of every later rule."""
    if 2 * hits >= rows or prior >= 0.5:
        return _savings(hits, rows, prior)
    return -hits * math.log2(2 * prior) - (rows - hits) * math.log2(2 - 2 * prior)


@lean_kernel
def _error_bits(criteria: Criteria, right: int) -> float:
    """Which rows are wrong, and of which other class each is."""
    errors = criteria.rows - max(right, criteria.rows / criteria.classes)
    return disorder(errors, criteria.rows) + errors * math.log2(criteria.classes - 1)


@lean_kernel
def _cost(criteria: Criteria, traits: Floats, rules: int) -> float:
    return float(criteria.parsimony * (traits[BITS] + rules * criteria.rule_bits))
