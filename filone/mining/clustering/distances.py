"""The distance layer: every metric is a weighted sum over columns, perhaps under a root."""

from typing import Literal, NamedTuple

import numpy as np

from filone.arrays import Bools, Floats, Ints
from filone.errors import InvalidError
from filone.mining.compiled import doubles
from filone.mining.compiled.doubles import TILE
from filone.mining.compiled.kernel import kernel, lean_kernel

MetricName = Literal["euclidean", "manhattan", "cosine", "gower"]

SQUARE, ABSOLUTE, MISMATCH = range(3)
INFINITY_BITS = 0x7FF << 52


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

    def by_column(self, points: Floats) -> Floats:
        """A copy of the points as kernels take them."""
        if self.is_angular:
            lengths = np.linalg.norm(points, axis=1, keepdims=True)
            if not lengths.all():
                raise InvalidError(
                    "A row of only zeros has no direction, so no cosine distance. Leave it out "
                    "with input.where, or use another metric."
                )
            points = points / lengths
        return np.array(points.T, order="C")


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
        gaps, weight = (
            doubles.gap(cells, doubles.splat(point[column])),
            doubles.splat(metric.weights[column]),
        )
        if metric.terms[column] == SQUARE:
            sums = doubles.add_product(sums, doubles.product(gaps, gaps), weight)
        elif metric.terms[column] == ABSOLUTE:
            sums = doubles.add_product(sums, doubles.absolute(gaps), weight)
        else:
            sums = doubles.add_product(sums, doubles.is_nonzero(gaps), weight)
    doubles.store(out, start, size, doubles.root(sums) if metric.is_rooted else sums)


@kernel
def unrooted(metric: Metric) -> Metric:
    """Orders pairs alike, for less work."""
    return Metric(metric.terms, metric.weights, False, metric.is_angular)


@kernel
def copy_point(by_column: Floats, source: int, target: int) -> None:
    for column in range(len(by_column)):
        by_column[column, target] = by_column[column, source]


@lean_kernel
def extremes(values: Floats) -> tuple[float, float]:
    """Of values that are not negative, as in `first_least`. Infinity and 0 if there are none."""
    bits, least, most = values.view(np.int64), INFINITY_BITS, 0
    for index in range(len(bits)):
        least, most = min(least, bits[index]), max(most, bits[index])
    return np.int64(least).view(np.float64), np.int64(most).view(np.float64)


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
