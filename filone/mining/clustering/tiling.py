"""Orders points so that each SIMD tile of them, and each tile of tiles, lies close together."""

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import kernel, lean_kernel
from filone.mining.compiled.vectors import WIDTH

SPAN_SAMPLE = 16


@kernel
def arrange(points: Floats, weights: Floats, rows: Ints) -> None:
    """Halves the rows across their widest column, between tiles, until each run is one tile."""
    keys, runs = np.empty(len(rows)), [(0, len(rows))]
    while runs:
        first, stop = runs.pop()
        if stop - first > WIDTH:
            column = _widest(points, weights, rows[first:stop])
            for place in range(first, stop):
                keys[place] = points[rows[place], column]
            unit = WIDTH * WIDTH if stop - first > WIDTH * WIDTH else WIDTH
            half = -((first - stop) // (2 * unit)) * unit
            _select(keys[first:stop], rows[first:stop], half)
            runs.append((first, first + half))
            runs.append((first + half, stop))


@lean_kernel
def _widest(points: Floats, weights: Floats, rows: Ints) -> int:
    widest, most = 0, 0.0
    sample = rows[:: len(rows) // max(SPAN_SAMPLE, len(rows) // WIDTH)]
    for column in range(len(weights)):
        total = squares = 0.0
        for row in sample:
            gap = (points[row, column] - points[rows[0], column]) * weights[column]
            total, squares = total + gap, squares + gap * gap
        if squares - total * total / len(sample) > most:
            widest, most = column, squares - total * total / len(sample)
    return widest


@lean_kernel
def _select(keys: Floats, rows: Ints, rank: int) -> None:
    """Quickselect without branches: moves the `rank` least keys, and their rows, to the front."""
    first, stop, draw = 0, len(keys), 1
    while first < rank < stop:
        draw = draw * 48271 % 0x7FFFFFFF
        pivot, end = keys[first + draw % (stop - first)], first
        for takes_equal in (False, True):
            for place in range(np.uint64(first), np.uint64(stop)):
                key, row, front = keys[place], rows[place], np.uint64(end)
                keys[place], rows[place] = keys[front], rows[front]
                keys[front], rows[front] = key, row
                end += (key < pivot) | (takes_equal & (key == pivot))
            if end > first:
                break
        if takes_equal and rank <= end:
            return
        first, stop = (first, end) if rank < end else (end, stop)
