"""What each split of a finished tree achieved, from its nodes' counts."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.classification.trees.model import Census


class SplitScores(NamedTuple):
    """By node. Entropies are in bits, and of the weighted rows."""

    entropy: Floats
    entropy_after: Floats
    gain: Floats
    score: Floats  # by the job's criterion
    removed: Floats  # the criterion's impurity, times the node's weight


def split_scores(parents: Int32s, census: Census, criterion: str) -> SplitScores:

    def sum_by(nodes: Ints | Int32s, terms: Floats) -> Floats:
        return np.bincount(nodes, terms, len(parents)).astype(np.float64)

    def after(impurity: Floats) -> Floats:
        return sum_by(parents[1:], (impurity * weights)[1:]) / np.where(weights, weights, 1)

    nodes, classes = np.nonzero(census.counts)
    cells = census.counts[nodes, classes] * census.weights[classes]
    weights = sum_by(nodes, cells)
    shares = cells / weights[nodes]
    entropy = sum_by(nodes, _surprise(shares))
    entropy_after = after(entropy)
    score = decrease = gain = (entropy - entropy_after).clip(0)
    if criterion == "gini":
        gini = sum_by(nodes, shares * (1 - shares))
        score = decrease = (gini - after(gini)).clip(0)
    elif criterion == "gain_ratio":
        rows = census.counts.sum(axis=1)
        information = sum_by(parents[1:], _surprise(rows[1:] / rows[parents[1:]]))
        score = gain / np.where(information, information, 1)
    return SplitScores(entropy, entropy_after, gain, score, decrease * weights)


def _surprise(shares: Floats) -> Floats:
    bits: Floats = -shares * np.log2(np.where(shares, shares, 1))
    return bits
