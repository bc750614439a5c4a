"""Exact nearest points, a tile of queries against a tile of points at a time.

A ball around each tile rules most pairs of tiles out. Unlike a box, it still does so in many
columns, as long as the data has clusters; and what is left is measured from the nearest cache.
"""

from typing import Any, NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.distances import Metric, first_least, measure_from
from filone.mining.clustering.tiling import arrange
from filone.mining.compiled.bits import lowest_bit
from filone.mining.compiled.buffers import aligned_empty
from filone.mining.compiled.kernel import inlined_kernel, kernel, lean_kernel
from filone.mining.compiled.vectors import (
    WIDTH,
    add_product,
    bits_of,
    lane_of,
    load,
    load_part,
    root,
    splat,
    store_part,
    where,
)
from filone.mining.context import Context

NEAR_TILES = 12  # visited nearest first, which leaves little for the others to improve
TASK_TILES = 32
SLACK = 1 + 1e-9  # for rounding


class Neighbours(NamedTuple):
    """By query, the nearest first."""

    gaps: Floats
    others: Int32s


class _Tiles(NamedTuple):
    rows: Ints  # by place, which is WIDTH × tile + lane
    cells: Floats  # by tile, column and lane; infinite in spare lanes
    centres: Floats  # by column and tile
    radii: Floats

    @classmethod
    def of(cls, points: Floats) -> "_Tiles":
        rows, count, columns = np.arange(len(points)), -(-len(points) // WIDTH), points.shape[1]
        arrange(points, np.ones(columns), rows)
        cells = aligned_empty((count, columns, WIDTH), float)
        tiles = cls(rows, cells, np.empty((columns, count)), np.empty(count))
        _fill(tiles, points)
        return tiles


class _Best(NamedTuple):
    """By lane of a tile of queries. The lists ascend from their cell WIDTH."""

    squares: Floats
    places: Floats
    reaches: Floats  # the distance to the last that is wanted
    last: int  # its cell


def nearest_of(queries: Floats, points: Floats, context: Context) -> Int32s:
    return _nearest(_Tiles.of(queries), _Tiles.of(points), 1, context).others[:, 0]


def neighbours_of(points: Floats, count: int, context: Context) -> Neighbours:
    """The nearest others of each of these distinct points."""
    tiles = _Tiles.of(points)
    return _nearest(tiles, tiles, count, context)


def _nearest(queries: _Tiles, points: _Tiles, count: int, context: Context) -> Neighbours:
    shape, metric = (len(queries.rows), count), Metric.euclidean(len(points.centres))
    found = Neighbours(np.empty(shape), np.empty(shape, np.int32))
    context.map(
        lambda first: _search(queries, first, points, metric, queries is points, found),
        range(0, len(queries.radii), TASK_TILES),
        "Finding neighbours",
    )
    return found


@kernel
def _fill(tiles: _Tiles, points: Floats) -> None:
    squares = np.empty(WIDTH)
    for tile in range(len(tiles.radii)):
        rows = tiles.rows[tile * WIDTH : (tile + 1) * WIDTH]
        squares[:] = 0
        for column in range(points.shape[1]):
            cells, total = tiles.cells[tile, column], 0.0
            for lane in range(WIDTH):
                cells[lane] = points[rows[lane], column] if lane < len(rows) else np.inf
                total += cells[lane] - cells[0] if lane < len(rows) else 0
            centre = tiles.centres[column, tile] = cells[0] + total / len(rows)
            for lane in range(len(rows)):
                squares[lane] += (cells[lane] - centre) ** 2
        tiles.radii[tile] = np.sqrt(squares.max())


@kernel
def _search(
    queries: _Tiles, first: int, points: _Tiles, metric: Metric, skips_own: bool, found: Neighbours
) -> None:
    count, apart = found.gaps.shape[1], np.empty(len(points.radii))
    lists = aligned_empty((2, WIDTH, WIDTH - -count // WIDTH * WIDTH), np.float64)
    best = _Best(lists[0], lists[1], np.empty(WIDTH), WIDTH + count - 1)
    for own in range(first, min(first + TASK_TILES, len(queries.radii))):
        rows = queries.rows[own * WIDTH : (own + 1) * WIDTH]
        best.squares[:, WIDTH - 1], best.squares[:, WIDTH:] = -1, np.inf
        best.reaches[:], best.reaches[: len(rows)] = 0, np.inf
        measure_from(queries.centres[:, own], points.centres, 0, metric, apart)
        for _ in range(min(NEAR_TILES, len(apart))):
            tile = first_least(apart)
            apart[tile] = np.inf
            _visit(queries, own, points, tile, skips_own, best)
        reach = best.reaches.max() + queries.radii[own]
        for tile in range(len(apart)):
            if apart[tile] < (reach + points.radii[tile]) * SLACK:
                _visit(queries, own, points, tile, skips_own, best)
        for lane, row in enumerate(rows):
            for rank in range(count):
                found.gaps[row, rank] = np.sqrt(best.squares[lane, WIDTH + rank])
                found.others[row, rank] = points.rows[int(best.places[lane, WIDTH + rank])]


@lean_kernel
def _visit(
    queries: _Tiles, own: int, points: _Tiles, tile: int, skips_own: bool, best: _Best
) -> None:
    """Measures to the tile from the queries that reach its ball, two at once."""
    ours, theirs = queries.cells[own], points.cells[tile]
    zero = to_centre = splat(ours, 0)
    for column in range(len(ours)):
        gaps = load(ours, column) - points.centres[column, tile]
        to_centre = add_product(gaps, gaps, to_centre)
    lanes = bits_of(root(to_centre) < (load(best.reaches, 0) + points.radii[tile]) * SLACK)
    is_home = np.uint64(skips_own and own == tile)
    while lanes:
        a = lowest_bit(lanes)
        lanes &= lanes - np.uint64(1)
        b = lowest_bit(lanes) if lanes else a
        from_a = from_b = zero
        for column in range(len(ours)):
            cells = load(theirs, column)
            gaps_a, gaps_b = cells - ours[column, np.uint64(a)], cells - ours[column, np.uint64(b)]
            from_a, from_b = (
                add_product(gaps_a, gaps_a, from_a),
                add_product(gaps_b, gaps_b, from_b),
            )
        _admit(best, a, from_a, tile, is_home << np.uint64(a))
        if lanes:
            _admit(best, b, from_b, tile, is_home << np.uint64(b))
            lanes &= lanes - np.uint64(1)


@inlined_kernel
def _admit(best: _Best, query: int, squares: Any, tile: int, itself: Any) -> None:
    lanes = bits_of(squares < best.squares[query, best.last]) & ~itself
    while lanes:
        lane = lowest_bit(lanes)
        _insert(best, query, lane_of(squares, lane), tile * WIDTH + lane)
        limit = best.squares[query, best.last]
        best.reaches[query] = np.sqrt(limit)
        lanes &= (lanes - np.uint64(1)) & bits_of(squares < limit)


@inlined_kernel
def _insert(best: _Best, query: int, square: float, place: int) -> None:
    """Each cell keeps its own, or takes the newcomer or that before it: no branch to mispredict."""
    length = best.squares.shape[1]
    for start in range((query + 1) * length - WIDTH, query * length, -WIDTH):
        own, before = (
            load_part(best.squares, start, WIDTH),
            load_part(best.squares, start - 1, WIDTH),
        )
        stays, is_first = own <= square, before <= square
        store_part(best.squares, start, WIDTH, where(stays, own, where(is_first, square, before)))
        own, before = load_part(best.places, start, WIDTH), load_part(best.places, start - 1, WIDTH)
        store_part(best.places, start, WIDTH, where(stays, own, where(is_first, place, before)))
