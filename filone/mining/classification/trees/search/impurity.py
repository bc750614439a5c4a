"""A split's cost: the sum, over its branches, of weight times entropy or Gini index.

Either is a function of a branch's weight and of a sum with one term for each class, so moving a
row across a split changes two terms.
"""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import lean_kernel


class Scoring(NamedTuple):
    gini: bool
    weighted: bool
    min_leaf: int
    weights: Floats  # of a row, by class
    factors: Floats  # of a term, by class
    terms: Floats  # by count: n² or n·log₂n


class Tally(NamedTuple):
    """The classes of the node that is being split."""

    present: Ints  # those that it has
    counts: Ints  # by class
    left: Ints  # by class: the rows on one side of the split being tried


def scoring_for(rows: int, weights: Floats, *, gini: bool, min_leaf: int) -> Scoring:
    """Weighted entropy also has a part linear in the counts, left out since no split changes it."""
    counts = np.arange(rows + 1.0)
    terms = counts * (counts if gini else np.log2(np.maximum(counts, 1)))
    # On this grid, sums of terms are exact: equally good splits tie, in whatever order rows moved.
    grid = 2.0 ** (int(terms[-1]).bit_length() - 52)
    terms = np.rint(terms / grid) * grid
    factors = weights**2 if gini else weights
    return Scoring(gini, bool((weights != 1).any()), min_leaf, weights, factors, terms)


@lean_kernel
def branch_cost(scoring: Scoring, weight: float, term_sum: float) -> float:
    if weight <= 0:
        return 0.0
    if scoring.gini:
        return weight - term_sum / weight
    size_term: float = weight * np.log2(weight) if scoring.weighted else scoring.terms[int(weight)]
    return size_term - term_sum


@lean_kernel
def sides(scoring: Scoring, tally: Tally) -> tuple[float, float, float, float]:
    """The weight and the sum of terms on the left, then on the right."""
    left_weight = left_sum = right_weight = right_sum = 0.0
    for label in tally.present:
        left = tally.left[label]
        right = tally.counts[label] - left
        left_weight += scoring.weights[label] * left
        left_sum += scoring.factors[label] * scoring.terms[left]
        right_weight += scoring.weights[label] * right
        right_sum += scoring.factors[label] * scoring.terms[right]
    return left_weight, left_sum, right_weight, right_sum


@lean_kernel
def split_cost(scoring: Scoring, tally: Tally) -> float:
    """With nothing on the left, this is the cost of not splitting."""
    left_weight, left_sum, right_weight, right_sum = sides(scoring, tally)
    left_cost = branch_cost(scoring, left_weight, left_sum)
    return left_cost + branch_cost(scoring, right_weight, right_sum)


@lean_kernel
def clear_left(tally: Tally) -> None:
    for label in tally.present:
        tally.left[label] = 0
