"""The nearest centre of many points, exactly, at the speed of float32.

A tile of points is screened against all centres in float32 SIMD. Where the rounding error could
have changed a point's winner, that point is measured again in float64.
"""

from typing import Any, NamedTuple

import numpy as np

from filone.arrays import Float32s, Floats, Int32s, Ints
from filone.mining.compiled.buffers import aligned_empty
from filone.mining.compiled.distances import nearest_two
from filone.mining.compiled.kernel import inlined_kernel, kernel, lean_kernel
from filone.mining.compiled.turning import SIDE, turn_square
from filone.mining.compiled.vectors import WIDTH, add_product, load, splat, store, where

EPSILON = 2.0**-23  # twice float32's rounding error
UNDERFLOW = 1e-16  # a float32 distance below this may have lost its square
FAR = 1e36  # stands for any squared distance that float32 cannot hold
GROUP = 4  # centres screened together, which fills the registers


class Frame(NamedTuple):
    """Moves the data to the origin and within ±1, where float32 has all its digits."""

    origin: Floats
    scale: float


class Bounds(NamedTuple):
    """Per point: its centre, at most how far that is, and at least how far all others are."""

    labels: Int32s
    upper: Floats
    lower: Floats

    @classmethod
    def unknown(cls, size: int) -> "Bounds":
        return cls(np.zeros(size, np.int32), np.full(size, np.inf), np.zeros(size))

    def of(self, rows: slice) -> "Bounds":
        return Bounds(self.labels[rows], self.upper[rows], self.lower[rows])


@kernel
def screening_copy(points: Floats, frame: Frame) -> Float32s:
    copy = np.empty(points.shape, np.float32)
    for row in range(len(points)):
        for column in range(points.shape[1]):
            copy[row, column] = (points[row, column] - frame.origin[column]) * frame.scale
    return copy


@kernel
def measure(
    points: Floats,
    rough_points: Float32s,
    rows: Int32s,
    centres: Floats,
    rough_centres: Float32s,
    frame: Frame,
    bounds: Bounds,
) -> None:
    """Sets fresh `bounds` for `rows`. The rough arrays are screening copies."""
    labels, upper, lower = bounds
    columns = points.shape[1]
    tile, found = aligned_empty((columns, WIDTH), np.float32), np.empty((4, WIDTH), np.float32)
    at_most, at_least = np.empty(WIDTH), np.empty(WIDTH)
    chosen = np.zeros(WIDTH, np.int64)  # spare lanes of the last tile repeat an earlier row
    error, unscale = (columns + 8) * EPSILON, 1 / frame.scale
    for first in range(0, len(rows), WIDTH):
        lanes = min(WIDTH, len(rows) - first)
        for lane in range(lanes):
            chosen[lane] = rows[first + lane]
        _fill(tile, rough_points, chosen)
        _screen(tile, rough_centres, found)
        for lane in range(WIDTH):
            slack = 2 * EPSILON * np.sqrt(found[3, lane]) + UNDERFLOW
            at_most[lane] = (np.sqrt(found[1, lane]) * (1 + error) + slack) * unscale
            at_least[lane] = (np.sqrt(found[2, lane]) * (1 - error) - slack) * unscale
        for lane in range(lanes):
            row = np.uint64(rows[first + lane])
            if at_most[lane] < at_least[lane]:
                labels[row], upper[row], lower[row] = found[0, lane], at_most[lane], at_least[lane]
            else:
                labels[row], best, second = nearest_two(points, rows[first + lane], centres)
                upper[row], lower[row] = np.sqrt(best) * (1 + 1e-9), np.sqrt(second) * (1 - 1e-9)


@lean_kernel
def _fill(tile: Float32s, points: Float32s, rows: Ints) -> None:
    columns = len(tile)
    if columns < SIDE:
        for lane in range(WIDTH):
            row = np.uint64(rows[lane])
            for column in range(columns):
                tile[column, lane] = points[row, column]
        return
    for lane in range(0, WIDTH, SIDE):
        for column in range(0, columns, SIDE):
            turn_square(tile, lane, min(column, columns - SIDE), points, rows)


@kernel
def _screen(tile: Float32s, centres: Float32s, found: Float32s) -> None:
    """By lane: the nearest centre, then squared distances to it, the next and the origin."""
    zero, last = splat(tile, 0), len(centres) - 1
    state = zero, splat(tile, FAR), splat(tile, FAR)
    for first in range(0, len(centres), GROUP):
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        a = b = c = d = zero
        for column in range(len(tile)):
            values = load(tile, column)
            a = _add_square(values - centres[np.uint64(first), column], a)
            b = _add_square(values - centres[np.uint64(second), column], b)
            c = _add_square(values - centres[np.uint64(third), column], c)
            d = _add_square(values - centres[np.uint64(fourth), column], d)
        state = _admit(state, first, a)
        if first + 1 <= last:
            state = _admit(state, second, b)
        if first + 2 <= last:
            state = _admit(state, third, c)
        if first + 3 <= last:
            state = _admit(state, fourth, d)
    norm = zero
    for column in range(len(tile)):
        norm = _add_square(load(tile, column), norm)
    store(found, 0, state[0])
    store(found, 1, state[1])
    store(found, 2, state[2])
    store(found, 3, norm)


@inlined_kernel
def _add_square(gaps: Any, sums: Any) -> Any:
    return add_product(gaps, gaps, sums)


@kernel
def _admit(state: tuple[Any, Any, Any], centre: int, distance: Any) -> tuple[Any, Any, Any]:
    nearest, best, second = state
    loser = where(distance < best, best, distance)
    return (
        where(distance < best, centre, nearest),
        where(distance < best, distance, best),
        where(loser < second, loser, second),
    )
