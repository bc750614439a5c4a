"""The distance layer: every metric is a weighted sum over columns, perhaps under a root."""

from typing import Any, Literal, NamedTuple

import numpy as np

from filone.arrays import Bools, Float32s, Floats, Ints
from filone.errors import InvalidError
from filone.mining.compiled.bits import lowest_bit
from filone.mining.compiled.buffers import aligned_empty
from filone.mining.compiled.kernel import inlined_kernel, kernel, lean_kernel
from filone.mining.compiled.vectors import (
    WIDTH,
    absolute,
    add_product,
    bits_of,
    load,
    load_part,
    root,
    splat,
    store,
    store_part,
    where,
)

MetricName = Literal["euclidean", "manhattan", "cosine", "gower"]
Reals = Floats | Float32s

SQUARE, ABSOLUTE, MISMATCH = range(3)


class Metric(NamedTuple):
    terms: Ints  # by column
    weights: Floats
    is_rooted: bool = False
    is_angular: bool = False  # rows are first scaled to length 1
    is_plain: bool = False  # only squares, of weight 1, which take less work

    @classmethod
    def euclidean(cls, columns: int) -> "Metric":
        return cls(np.full(columns, SQUARE), np.ones(columns), is_rooted=True, is_plain=True)

    @classmethod
    def named(cls, name: MetricName, points: Floats, is_category: Bools) -> "Metric":
        columns = points.shape[1]
        if name == "gower":
            spans = np.where(is_category, 1, np.ptp(points, axis=0))
            weights = np.divide(1, spans * columns, out=np.zeros(columns), where=spans > 0)
            return cls(np.where(is_category, MISMATCH, ABSOLUTE), weights)
        if name == "cosine":  # 1 − cos is half the squared distance between unit vectors
            return cls(np.full(columns, SQUARE), np.full(columns, 0.5), is_angular=True)
        if name == "manhattan":
            return cls(np.full(columns, ABSOLUTE), np.ones(columns))
        return cls.euclidean(columns)

    @property
    def is_euclidean(self) -> bool:
        return self.is_rooted

    def unrooted(self) -> "Metric":
        """Orders pairs alike, for less work."""
        return self._replace(is_rooted=False)

    def placed(self, points: Floats) -> Floats:
        """The points between which the terms are summed."""
        if not self.is_angular:
            return points
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        if not lengths.all():
            raise InvalidError(
                "A row of only zeros has no direction, so no cosine distance. Leave it out "
                "with input.where, or use another metric."
            )
        directions: Floats = points / lengths
        return directions

    def by_column(self, points: Floats) -> Floats:
        """A copy of the points as `measure_from` takes them."""
        return np.array(self.placed(points).T, order="C")


@lean_kernel
def measure_from(point: Reals, by_column: Reals, first: int, metric: Metric, out: Reals) -> None:
    """Fills `out` with the distances to consecutive points, starting at `first`."""
    whole = len(out) - len(out) % WIDTH
    for start in range(0, whole, WIDTH):
        _measure_tile(point, by_column, first + start, metric, out, start, WIDTH)
    if whole < len(out):
        _measure_tile(point, by_column, first + whole, metric, out, whole, len(out) - whole)


@kernel
def measure_block(
    points: Floats, by_column: Floats, start: int, metric: Metric, out: Floats
) -> None:
    """To all points from `start` on. Each tile is copied, to be read from the nearest cache."""
    tile, count = aligned_empty((len(by_column), WIDTH), np.float64), by_column.shape[1]
    for first in range(start, count, WIDTH):
        size = min(WIDTH, count - first)
        for column in range(len(tile)):
            store(tile, column, load_part(by_column, column * count + first, size))
        # Two at once, since each sum waits for its own last term.
        for a in range(0, len(points), 2):
            b = min(a + 1, len(points) - 1)
            from_a = from_b = splat(out, 0)
            for column in range(len(tile)):
                cells = load(tile, column)
                from_a = add_term(from_a, cells - points[np.uint64(a), column], metric, column)
                from_b = add_term(from_b, cells - points[np.uint64(b), column], metric, column)
            store_part(out, a * count + first, size, _finished(from_a, metric))
            store_part(out, b * count + first, size, _finished(from_b, metric))


@inlined_kernel
def _measure_tile(
    point: Reals, by_column: Reals, first: int, metric: Metric, out: Reals, start: int, size: int
) -> None:
    sums = splat(out, 0)
    for column in range(len(by_column)):
        cells = load_part(by_column, column * by_column.shape[1] + first, size)
        sums = add_term(sums, cells - point[column], metric, column)
    store_part(out, start, size, _finished(sums, metric))


@inlined_kernel
def _finished(sums: Any, metric: Metric) -> Any:
    return root(sums) if metric.is_rooted else sums


@inlined_kernel
def add_term(sums: Any, gaps: Any, metric: Metric, column: int) -> Any:
    """To a tile of sums, from a tile of gaps in that column."""
    if metric.is_plain:
        return add_product(gaps, gaps, sums)
    weight = metric.weights[column]
    if metric.terms[column] == SQUARE:
        return add_product(gaps * gaps, weight, sums)
    if metric.terms[column] == ABSOLUTE:
        return add_product(absolute(gaps), weight, sums)
    return sums + where(gaps != 0, weight, 0)


@lean_kernel
def first_least(values: Floats) -> int:
    """`argmin` for values that are not negative: their bits order alike, and those vectorise."""
    bits = values.view(np.int64)
    least, place = bits[0], 0
    for start in range(0, len(bits), 256):
        some, lowest = bits[start : start + 256], least
        for index in range(len(some)):
            lowest = min(lowest, some[index])
        if lowest < least:
            least, place = lowest, start
    while bits[place] != least:
        place += 1
    return place


@lean_kernel
def first_greatest(values: Floats) -> int:
    """`argmax` for values that are not negative."""
    most, place = 0.0, 0
    for start in range(0, len(values), WIDTH):
        tile = load_part(values, start, len(values) - start)
        above = bits_of(tile > most)
        while above:
            place = start + lowest_bit(above)
            most = values[place]
            above = bits_of(tile > most)
    return place
