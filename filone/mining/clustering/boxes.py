"""Finds a point's nearest point of another cluster, while points move, vanish and change cluster.

A tree of three levels, as wide as a SIMD tile: points, a box around each tile of them, and a box
around each tile of those. So one instruction measures to all the children of a node.
"""

from typing import Any, NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.clustering.distances import Metric, add_term
from filone.mining.clustering.tiling import arrange
from filone.mining.compiled.bits import lowest_bit
from filone.mining.compiled.buffers import aligned_zeros
from filone.mining.compiled.kernel import inlined_kernel, lean_kernel
from filone.mining.compiled.vectors import WIDTH, bits_of, lane_of, load, splat, where

#: The rows of a tile. A distance is divided by the sum of its two ends' `SHARE`, which is ½ but in
#: Ward's linkage. A box has the largest share in it, and its highs after its lows.
OWNER, SHARE, CELLS = range(3)
MIXED = NOBODY = -1
ABSENT = -np.inf  # as a share


class Boxes(NamedTuple):
    points: Floats  # by tile, row and lane; a point's place is WIDTH × tile + lane
    boxes: Floats  # the same: those around points, and from tile `top` those around boxes
    top: int
    metric: Metric

    @classmethod
    def of(cls, points: Floats, metric: Metric, rows: Ints) -> tuple["Boxes", Ints]:
        """Around those rows. Also the row in each place, which is its first owner."""
        tiles, columns = -(-len(rows) // WIDTH), points.shape[1]
        top = -(-tiles // WIDTH)
        levels = _vacant(tiles, columns), _vacant(top + -(-top // WIDTH), 2 * columns)
        boxes, rows = cls(*levels, top, metric), rows.copy()
        arrange(points, metric.weights, rows)
        _fill(boxes, points, rows)
        return boxes, rows

    def write(self, row: int, values: Floats | Ints) -> None:
        """Sets `OWNER` or `SHARE` of the points, by place."""
        whole, rest = divmod(len(values), WIDTH)
        self.points[:whole, row] = values[: whole * WIDTH].reshape(whole, WIDTH)
        self.points[whole:, row, :rest] = values[whole * WIDTH :]
        _fit_all(self, False)


def _vacant(tiles: int, cells: int) -> Floats:
    level: Floats = aligned_zeros((tiles, CELLS + cells, WIDTH), float)
    level[:, SHARE] = ABSENT
    return level


@lean_kernel
def nearest_other(boxes: Boxes, place: int, limit: float) -> tuple[int, float]:
    """Its place and unrooted distance; or `NOBODY` and `limit`, if none is nearer than that."""
    home, top = place // WIDTH, boxes.top
    found, limit = _search_points(boxes, home, place, NOBODY, limit)
    found, limit = _search_boxes(boxes, home // WIDTH, place, found, limit)
    for tile in range(top, len(boxes.boxes) if top > 1 else 0):
        sums, shares, others = _measure(boxes, boxes.boxes, tile, place, limit, True)
        while others:
            child = (tile - top) * WIDTH + lowest_bit(others)
            if child != home // WIDTH:
                found, limit = _search_boxes(boxes, child, place, found, limit)
            others &= (others - np.uint64(1)) & _within(sums, shares, limit)
    return found, limit


@inlined_kernel
def _search_boxes(
    boxes: Boxes, tile: int, place: int, found: int, limit: float
) -> tuple[int, float]:
    sums, shares, others = _measure(boxes, boxes.boxes, tile, place, limit, True)
    while others:
        child = tile * WIDTH + lowest_bit(others)
        if child != place // WIDTH:
            found, limit = _search_points(boxes, child, place, found, limit)
        others &= (others - np.uint64(1)) & _within(sums, shares, limit)
    return found, limit


@inlined_kernel
def _search_points(
    boxes: Boxes, tile: int, place: int, found: int, limit: float
) -> tuple[int, float]:
    sums, shares, others = _measure(boxes, boxes.points, tile, place, limit, False)
    while others:
        lane = lowest_bit(others)
        found, limit = tile * WIDTH + lane, lane_of(sums, lane) / lane_of(shares, lane)
        others &= (others - np.uint64(1)) & _within(sums, shares, limit)
    return found, limit


@inlined_kernel
def _measure(
    boxes: Boxes, level: Floats, tile: int, place: int, limit: float, are_boxes: bool
) -> Any:
    """By lane: the least sum of terms, what divides it, and a bit if another may be in reach."""
    points, columns = boxes.points, len(boxes.metric.terms)
    home, lane = np.uint64(place) // np.uint64(WIDTH), np.uint64(place) % np.uint64(WIDTH)
    first, sums = tile * level.shape[1], splat(level, 0)
    for column in range(columns):
        own = points[home, CELLS + column, lane]
        gaps = load(level, first + CELLS + column) - own
        if are_boxes:
            beyond = splat(level, own) - load(level, first + CELLS + columns + column)
            gaps = _larger(_larger(gaps, beyond), 0.0)
        sums = add_term(sums, gaps, boxes.metric, column)
    others = bits_of(load(level, first + OWNER) != points[home, OWNER, lane])
    shares = load(level, first + SHARE) + points[home, SHARE, lane]
    return sums, shares, others & _within(sums, shares, limit)


@inlined_kernel
def _larger(a: Any, b: Any) -> Any:
    return where(a > b, a, b)


@inlined_kernel
def _within(sums: Any, shares: Any, limit: float) -> Any:
    return bits_of(sums < shares * limit)


@lean_kernel
def put(boxes: Boxes, place: int, point: Floats, owner: int, share: float) -> None:
    """The boxes above only ever widen for it, which is quick and leaves them true."""
    tile, lane, columns = place // WIDTH, place % WIDTH, len(point)
    boxes.points[tile, OWNER, lane], boxes.points[tile, SHARE, lane] = owner, share
    for column in range(columns):
        boxes.points[tile, CELLS + column, lane] = point[column]
    for box in (tile, boxes.top * WIDTH + tile // WIDTH):
        cells, lane = boxes.boxes[box // WIDTH], box % WIDTH
        cells[OWNER, lane], cells[SHARE, lane] = MIXED, max(cells[SHARE, lane], share)
        for column in range(columns):
            low, high = CELLS + column, CELLS + columns + column
            cells[low, lane] = min(cells[low, lane], point[column])
            cells[high, lane] = max(cells[high, lane], point[column])


@lean_kernel
def remove(boxes: Boxes, place: int) -> None:
    boxes.points[place // WIDTH, SHARE, place % WIDTH] = ABSENT


@lean_kernel
def _fill(boxes: Boxes, points: Floats, rows: Ints) -> None:
    for place in range(len(rows)):
        cells, lane = boxes.points[place // WIDTH], place % WIDTH
        cells[OWNER, lane], cells[SHARE, lane] = rows[place], 0.5
        for column in range(points.shape[1]):
            cells[CELLS + column, lane] = points[rows[place], column]
    _fit_all(boxes, True)


@lean_kernel
def _fit_all(boxes: Boxes, has_moved: bool) -> None:
    columns = len(boxes.metric.terms)
    for level, count, first, to_highs in (
        (boxes.points, len(boxes.points), 0, 0),
        (boxes.boxes, boxes.top, boxes.top, columns),
    ):
        for tile in range(count):
            inner, outer, box = level[tile], boxes.boxes[first + tile // WIDTH], tile % WIDTH
            owner, share, used = inner[OWNER, 0], ABSENT, 0
            while used < WIDTH and inner[SHARE, used] != ABSENT:
                owner = owner if inner[OWNER, used] == owner else MIXED
                share = max(share, inner[SHARE, used])
                used += 1
            outer[OWNER, box], outer[SHARE, box] = owner, share
            for row in range(CELLS, CELLS + columns if has_moved else 0):
                low, high = np.inf, -np.inf
                for lane in range(used):
                    low, high = min(low, inner[row, lane]), max(high, inner[row + to_highs, lane])
                outer[row, box], outer[row + columns, box] = low, high
