"""k-modes (Huang 1998), and k-prototypes: mismatches count, and numbers add their squared gaps."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.data.points import Points
from filone.mining.clustering.distances import MISMATCH, SQUARE, Metric
from filone.mining.clustering.methods.lloyd import SPARE_ITERATIONS
from filone.mining.clustering.methods.mismatches import Packed, Packing, measure, pack
from filone.mining.clustering.params import Clustering
from filone.mining.clustering.prototypes import prototypes
from filone.mining.clustering.space import count_distinct, middle_of
from filone.mining.compiled.kernel import inlined_kernel, kernel, lean_kernel
from filone.mining.context import Context

if TYPE_CHECKING:
    from filone.mining.clustering.kmodes import KModesParams

STRETCH = 512  # rows compared with every centre while they are in cache
ROUGH = 1e-4  # the tolerance of all starts but the best: the last rows take long to settle


class Solution(NamedTuple):
    cost: float
    centres: Floats
    labels: Int32s
    iterations: int
    converged: bool


class Modes:
    def __init__(self, points: Points, params: "KModesParams") -> None:
        self._points, self._params = points.values, params
        recipe, is_category = points.recipe, points.recipe.is_category
        numbers = self._points[:, ~is_category]
        self._gamma = (
            params.gamma or (float(numbers.var(axis=0).mean()) if numbers.size else 0) or 1
        )
        self._metric = Metric(
            np.where(is_category, MISMATCH, SQUARE), np.where(is_category, self._gamma, 1.0)
        )
        # A cluster's tally has a cell for each value of a category, and one for a number's sum.
        widths = [len(recipe.categories.get(name, "1")) for name in recipe.columns]
        self._starts = np.cumsum([0, *widths])
        self._packing = Packing.of(is_category, max(widths), self._gamma)
        self._packed, self._origin = pack(self._packing, self._points), middle_of(self._points)

    def cluster(self, k: int | None, context: Context) -> Clustering:
        params, k = self._params, count_distinct(self._points, k or 1)

        def attempt(number: int) -> Solution:
            random = np.random.default_rng([context.seed, number])
            if params.init == "random":
                rows = random.choice(len(self._points), k, replace=False).tolist()
            else:
                rows = (
                    self._cao(k) if params.init == "cao" and not number else self._huang(k, random)
                )
            return self._settle(self._points[rows], 0, ROUGH)

        solutions = context.map(attempt, range(params.restarts), "Trying starts")
        best = min(solutions, key=lambda each: each.cost)
        if not best.converged:
            best = self._settle(best.centres, best.iterations, 0)
        cost, centres, labels, iterations, converged = best
        summary = {
            "cost": cost,
            "gamma": self._gamma,
            "converged": converged,
            "iterations": iterations,
        }
        return Clustering(labels, prototypes(centres, metric=self._metric), centres, summary)

    def _distances(self, point: Floats) -> Floats:
        return _distances(self._packing, self._packed, point[None])

    def _cao(self, k: int) -> list[int]:
        """The densest row, then each time the one with most density times distance."""
        density = _densities(self._points, self._packing.categories, self._starts)
        rows, gaps = [int(density.argmax())], np.full(len(density), np.inf)
        while len(rows) < k:
            gaps = np.minimum(gaps, self._distances(self._points[rows[-1]]))
            rows.append(int((density * gaps).argmax()))
        return rows

    def _huang(self, k: int, random: np.random.Generator) -> list[int]:
        """Values are drawn by their frequency, and each such mix gives way to its nearest row."""
        size, columns = self._points.shape
        rows: list[int] = []
        for mix in self._points[random.integers(size, size=(k, columns)), np.arange(columns)]:
            distances = self._distances(mix)
            distances[rows] = np.inf
            rows.append(int(distances.argmin()))
        return rows

    def _settle(self, centres: Floats, done: int, tolerance: float) -> Solution:
        """Goes on after `done` iterations, while one saves `tolerance` of the cost."""
        labels, costs = np.full(len(self._points), -1, np.int32), np.empty(len(self._points))
        tallies, sizes = (
            np.zeros((len(centres), self._starts[-1])),
            np.zeros(len(centres), np.int64),
        )
        most, metric, cost = self._params.max_iterations, self._metric, np.inf
        for iteration in range(done, max(done, most) + SPARE_ITERATIONS):
            moves = _assign(
                self._points,
                self._origin,
                self._packing,
                self._packed,
                centres,
                self._starts,
                labels,
                costs,
                tallies,
                sizes,
            )
            before, cost = cost, float(costs.sum())
            is_slow = tolerance and before - cost < tolerance * cost
            if sizes.all() and (not moves or is_slow or iteration >= most):
                break
            _recentre(centres, self._origin, metric, self._starts, tallies, sizes)
            for empty in np.flatnonzero(sizes == 0):
                centres[empty] = self._points[costs.argmax()]
                np.minimum(costs, self._distances(centres[empty]), out=costs)
        return Solution(cost, centres, labels, iteration, not moves)


@kernel
def _distances(packing: Packing, packed: Packed, only: Floats) -> Floats:
    """From the one row of `only`."""
    own, distances = pack(packing, only), np.empty(packed.codes.shape[2])
    spare = np.empty(STRETCH, np.uint64)
    for first in range(0, len(distances), STRETCH):
        measure(packing, own, 0, packed, first, distances[first : first + STRETCH], spare)
    return distances


@kernel
def _densities(points: Floats, categories: Ints, starts: Ints) -> Floats:
    """How often each row's values occur; 1 if there are only numbers."""
    counts = np.zeros(starts[-1], np.int64)
    densities = np.empty(len(points))
    for is_counted in (False, True):
        for row in range(len(points)):
            total = 0
            for column in categories:
                value = np.uint64(starts[column] + np.int64(points[row, column]))
                counts[value] += not is_counted
                total += counts[value]
            densities[row] = max(total, 1)
    return densities


@kernel
def _assign(
    points: Floats,
    origin: Floats,
    packing: Packing,
    packed: Packed,
    centres: Floats,
    starts: Ints,
    labels: Int32s,
    costs: Floats,
    tallies: Floats,
    sizes: Ints,
) -> int:
    buffer, nearest, moves = np.empty(STRETCH), np.zeros(STRETCH, np.int64), 0
    modes, spare = pack(packing, centres), np.empty(STRETCH, np.uint64)
    for first in range(0, len(points), STRETCH):
        least = costs[first : first + STRETCH]
        least[:], distances = np.inf, buffer[: len(least)]
        for centre in range(len(centres)):
            measure(packing, modes, centre, packed, first, distances, spare)
            for row in range(len(least)):
                distance, best, winner = distances[row], least[row], nearest[row]
                nearest[row] = winner + (centre - winner) * (distance < best)
                least[row] = distance if distance < best else best
        moves += _move(
            points, origin, packing, starts, first, nearest[: len(least)], labels, tallies, sizes
        )
    return moves


@lean_kernel
def _move(
    points: Floats,
    origin: Floats,
    packing: Packing,
    starts: Ints,
    first: int,
    nearest: Ints,
    labels: Int32s,
    tallies: Floats,
    sizes: Ints,
) -> int:
    moves = 0
    for row, new in enumerate(nearest, first):
        if labels[row] != new:
            for cluster, sign in ((np.int64(labels[row]), -1), (new, 1)):
                if cluster >= 0:
                    sizes[cluster] += sign
                    _tally(points[row], origin, packing, starts, tallies[cluster], sign)
            labels[row] = new
            moves += 1
    return moves


@inlined_kernel
def _tally(
    point: Floats, origin: Floats, packing: Packing, starts: Ints, tally: Floats, sign: int
) -> None:
    """Numbers are summed as offsets from the origin, which keeps their digits."""
    for place in range(len(packing.categories)):
        column = np.uint64(packing.categories[place])
        tally[np.uint64(starts[column] + np.int64(point[column]))] += sign
    for number in packing.numbers:
        tally[starts[number]] += sign * (point[number] - origin[number])


@kernel
def _recentre(
    centres: Floats, origin: Floats, metric: Metric, starts: Ints, tallies: Floats, sizes: Ints
) -> None:
    for cluster in range(len(centres)):
        for column in range(len(origin)):
            cells = tallies[cluster, starts[column] : starts[column + 1]]
            if metric.terms[column] != MISMATCH:
                centres[cluster, column] = origin[column] + cells[0] / max(sizes[cluster], 1)
            elif cells.max() > cells[int(centres[cluster, column])]:  # a tie keeps the mode
                centres[cluster, column] = cells.argmax()
