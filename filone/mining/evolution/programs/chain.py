"""What binary decomposition needs besides its programs: their order, and their calibration."""

import numpy as np
from scipy.special import expit

from filone.arrays import Bools, Floats, Int32s
from filone.mining.evolution.programs.pool import Pool
from filone.mining.evolution.programs.tiles import gathered

COMMONEST = 8  # values of a category
WIDEST = 200  # columns of the design


def peeling_order(pool: Pool, classes: list[int]) -> list[int]:
    """Each is, of the classes left, the one that a plane best sets apart.

    So the classes that are hard to tell apart come last, and have a program to themselves.
    """
    labels, scores = pool.labels, gathered(pool.tiles, np.arange(len(pool.rows)))
    design, counts = _design(scores, pool.columns.is_category), np.bincount(labels)
    sums = np.zeros((len(counts), design.shape[1]))
    np.add.at(sums, labels, design)
    products = design.T @ design + np.eye(design.shape[1])
    order, left = [], classes.copy()
    while len(left) > 2:
        sizes, whole = counts[left], sums[left].sum(axis=0)
        gaps = sums[left] - np.outer(sizes, whole) / sizes.sum()
        scatter = products - np.outer(whole, whole) / sizes.sum()
        explained = (gaps * np.linalg.solve(scatter, gaps.T).T).sum(axis=1)
        shares = explained / (sizes * (1 - sizes / sizes.sum()))
        order.append(left.pop(int(shares.round(6).argmax())))
        members = design[labels == order[-1]]
        products -= members.T @ members
    return order + left


def _design(scores: Floats, is_category: Bools) -> Floats:
    columns = []
    for cells, holds_codes in zip(scores, is_category, strict=True):
        if holds_codes:
            codes, counts = np.unique(cells, return_counts=True)
            columns += [
                cells == code for code in codes[(-counts).argsort(kind="stable")[:COMMONEST]]
            ]
        else:
            columns.append(cells.clip(-5, 5))
    return np.array(columns[:: -(-len(columns) // WIDEST)], float).T


def calibration(outputs: Floats, labels: Int32s, weights: Floats) -> float:
    """The likeliest factor from outputs to log-odds, with a pull toward 1. Found by bisection."""
    margins = np.nan_to_num(outputs).clip(-1e9, 1e9) * (2 * labels - 1)
    slope, reach = 1.0, 32.0
    for _ in range(12):
        is_timid = (weights * margins * expit(-slope * margins)).sum() > slope - 1
        slope, reach = slope * reach if is_timid else slope / reach, reach**0.5
    return slope
