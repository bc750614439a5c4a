"""Exact distances between rows of matrices."""

import numpy as np

from filone.arrays import Floats
from filone.mining.compiled.kernel import kernel, summing_kernel


@summing_kernel
def squared_distance(left: Floats, i: int, right: Floats, j: int) -> float:
    """By differences: the expansion x² − 2xy + y² loses every digit far from the origin."""
    total = 0.0
    for column in range(left.shape[1]):
        gap = left[i, column] - right[j, column]
        total += gap * gap
    return total


@kernel
def nearest_two(points: Floats, row: int, centres: Floats) -> tuple[int, float, float]:
    """The nearest centre (the first, in a tie), and the squared distances to it and the next."""
    nearest, best, second = 0, np.inf, np.inf
    for centre in range(len(centres)):
        distance = squared_distance(points, row, centres, centre)
        if distance < best:
            nearest, best, second = centre, distance, best
        elif distance < second:
            second = distance
    return nearest, best, second
