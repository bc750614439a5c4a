"""The linear algebra of a Gauss-Newton step, for the few dozen constants of one program."""

from typing import Any, NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.compiled.buffers import aligned_zeros
from filone.mining.compiled.kernel import inlined_kernel, lean_kernel
from filone.mining.compiled.vectors import add_product, of_width, total
from filone.mining.evolution.programs.tiles import TILE, Tiles

LANES = 16
STRIP = 4  # tiles whose products are added up at once

_load, _store, _splat = of_width(LANES)


class Newton(NamedTuple):
    """Room for one step. All but `bends` are by tuned constant."""

    places: Ints  # twice its node's, plus 1 for an offset
    before: Floats
    step: Floats  # at first the gradient
    curvature: Floats  # on and above the diagonal
    slopes: Tiles  # of the output over a strip, times the root of the loss's second derivative
    bends: Tiles  # for each output, the loss's first derivative and the root of its second

    @classmethod
    def of(cls, size: int, outputs: int) -> "Newton":
        most = -(-(size + 2) // LANES) * LANES
        return cls(
            *(np.zeros(most, np.int64), np.zeros(most), np.zeros(most)),
            aligned_zeros((most, most), np.float64),
            aligned_zeros((most, STRIP, TILE), np.float32),
            aligned_zeros((2 * outputs, TILE), np.float32),
        )


@lean_kernel
def add_curvature(slopes: Tiles, count: int, tiles: int, curvature: Floats) -> None:
    """Four constants by two at a time, so that a load serves several products."""
    zero = _splat(slopes, 0.0)
    for i in range(0, count, 4):
        for j in range(i, count, 2):
            a = b = c = d = zero, zero
            for part in range(tiles * TILE // LANES):
                others = _load(slopes[j], part), _load(slopes[j + 1], part)
                a = _add_products(_load(slopes[i], part), others, a)
                b = _add_products(_load(slopes[i + 1], part), others, b)
                c = _add_products(_load(slopes[i + 2], part), others, c)
                d = _add_products(_load(slopes[i + 3], part), others, d)
            _add_totals(a, curvature[i], j)
            _add_totals(b, curvature[i + 1], j)
            _add_totals(c, curvature[i + 2], j)
            _add_totals(d, curvature[i + 3], j)


@inlined_kernel
def _add_products(one: Any, others: Any, sums: Any) -> Any:
    return add_product(one, others[0], sums[0]), add_product(one, others[1], sums[1])


@inlined_kernel
def _add_totals(sums: Any, row: Floats, at: int) -> None:
    row[at] += total(sums[0])
    row[at + 1] += total(sums[1])


@lean_kernel
def solve(upper: Floats, vector: Floats, count: int) -> float:
    """By elimination, in place. Returns the loss that the step should save, were it quadratic."""
    promise = 0.0
    for i in range(count):
        upper[i, i] *= 1.00001  # float32 sums can leave twin terminals just short of definite
    for i in range(count):
        if not upper[i, i] > 0:
            return np.nan
        inverse = 1 / upper[i, i]
        promise += vector[i] * vector[i] * inverse / 2
        for j in range(i + 1, count):
            factor = upper[i, j] * inverse
            vector[j] -= factor * vector[i]
            for part in range(j // LANES, (count - 1) // LANES + 1):
                _store(upper[j], part, _load(upper[j], part) - _load(upper[i], part) * factor)
    for i in range(count - 1, -1, -1):
        rest = vector[i]
        for j in range(count - 1, i, -1):
            rest -= upper[i, j] * vector[j]
        vector[i] = rest / upper[i, i]
    return promise
