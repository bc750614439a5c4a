"""The distance layer: every metric is a weighted sum over columns, perhaps under a root."""

from typing import Any, Literal, NamedTuple

import numpy as np

from filone.arrays import Bools, Floats, Ints
from filone.errors import InvalidError
from filone.mining.compiled import doubles
from filone.mining.compiled.bits import lowest_bit
from filone.mining.compiled.doubles import TILE
from filone.mining.compiled.kernel import inlined_kernel, lean_kernel

MetricName = Literal["euclidean", "manhattan", "cosine", "gower"]

SQUARE, ABSOLUTE, MISMATCH = range(3)


class Metric(NamedTuple):
    terms: Ints  # by column
    weights: Floats
    is_rooted: bool = False
    is_angular: bool = False  # rows are first scaled to length 1

    @classmethod
    def euclidean(cls, columns: int) -> "Metric":
        return cls(np.full(columns, SQUARE), np.ones(columns), True)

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
def measure_from(point: Floats, by_column: Floats, first: int, metric: Metric, out: Floats) -> None:
    """Fills `out` with the distances to consecutive points, starting at `first`."""
    whole = len(out) - len(out) % TILE
    for start in range(0, whole, TILE):
        _measure_tile(point, by_column, first + start, metric, out, start, TILE)
    if whole < len(out):
        _measure_tile(point, by_column, first + whole, metric, out, whole, len(out) - whole)


@lean_kernel
def _measure_tile(
    point: Floats, by_column: Floats, first: int, metric: Metric, out: Floats, start: int, size: int
) -> None:
    sums = doubles.splat(0)
    for column in range(len(by_column)):
        cells = doubles.load(by_column, column * by_column.shape[1] + first, size)
        sums = add_term(sums, doubles.gap(cells, doubles.splat(point[column])), metric, column)
    doubles.store(out, start, size, doubles.root(sums) if metric.is_rooted else sums)


@inlined_kernel
def add_term(sums: Any, gaps: Any, metric: Metric, column: int) -> Any:
    """To a tile of sums, from a tile of gaps in that column."""
    weight = doubles.splat(metric.weights[column])
    if metric.terms[column] == SQUARE:
        return doubles.add_product(sums, doubles.product(gaps, gaps), weight)
    if metric.terms[column] == ABSOLUTE:
        return doubles.add_product(sums, doubles.absolute(gaps), weight)
    return doubles.add_product(sums, doubles.is_nonzero(gaps), weight)


@lean_kernel
def first_least(values: Floats) -> int:
    """`argmin` for values that are not negative: their bits order alike, and those vectorise."""
    bits = values.view(np.int64)
    least, where = bits[0], 0
    for start in range(0, len(bits), 256):
        some, lowest = bits[start : start + 256], least
        for index in range(len(some)):
            lowest = min(lowest, some[index])
        if lowest < least:
            least, where = lowest, start
    while bits[where] != least:
        where += 1
    return where


@lean_kernel
def first_greatest(values: Floats) -> int:
    """`argmax` for values that are not negative."""
    most, where = 0.0, 0
    for start in range(0, len(values), TILE):
        tile = doubles.load(values, start, len(values) - start)
        above = doubles.below(doubles.splat(most), tile)
        while above:
            where = start + lowest_bit(above)
            most = values[where]
            above = doubles.below(doubles.splat(most), tile)
    return where
