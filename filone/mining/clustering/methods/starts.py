"""Ways to choose k-means' first centres."""

import math
from collections.abc import Callable

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.space import Space
from filone.mining.compiled.distances import squared_distance
from filone.mining.compiled.kernel import kernel, summing_kernel

Start = Callable[[Space, int, np.random.Generator], Floats]


def random_rows(space: Space, k: int, random: np.random.Generator) -> Floats:
    """Rows that happen to be equal leave a cluster empty, which Lloyd's first step refills."""
    return space.points[random.choice(len(space.points), k, replace=False)]


def farthest_first(space: Space, k: int, random: np.random.Generator) -> Floats:
    cover = _Cover(space, k, random)
    for _ in range(k - 1):
        cover.add_best_of(np.array([cover.errors.argmax()]))
    return cover.centres


def plus_plus(space: Space, k: int, random: np.random.Generator) -> Floats:
    """Greedy k-means++: draw a few points by squared distance, and keep the one that helps most."""
    cover = _Cover(space, k, random)
    for draws in np.sort(random.random((k - 1, 2 + int(math.log(k))))):
        cover.add_best_of(_draw(cover.errors, draws))
    return cover.centres


class _Cover:
    """The centres chosen so far, and each point's nearest with its squared distance."""

    def __init__(self, space: Space, k: int, random: np.random.Generator) -> None:
        self._space, self._size = space, 1
        self.centres = np.tile(space.points[random.integers(len(space.points))], (k, 1))
        self._labels = np.zeros(len(space.points), np.int32)
        self._wins = np.empty(len(space.points), np.int32)
        self.errors = space.squared_errors(self.centres, self._labels)

    def add_best_of(self, rows: Ints) -> None:
        candidates, chosen = self._space.points[rows], self.centres[: self._size]
        labels, errors, wins = self._labels, self.errors, self._wins
        gains = self._space.map(
            lambda b: _try(
                b.points, chosen, candidates, labels[b.rows], errors[b.rows], wins[b.rows]
            )
        )
        best, size = int(sum(gains[1:], gains[0]).argmax()), self._size
        self.centres[size] = candidates[best]
        self._space.map(
            lambda b: _adopt(
                b.points,
                self.centres,
                size,
                1 << best,
                labels[b.rows],
                errors[b.rows],
                wins[b.rows],
            )
        )
        self._size += 1


@kernel
def _draw(weights: Floats, ascending_shares: Floats) -> Ints:
    """The rows at those shares of the total weight."""
    stretch = 256
    sums = np.empty((len(weights) + stretch - 1) // stretch)
    for part in range(len(sums)):
        sums[part] = _total(weights[part * stretch : (part + 1) * stretch])
    rows, total, part, before = np.empty(len(ascending_shares), np.int64), _total(sums), 0, 0.0
    for draw, share in enumerate(ascending_shares):
        while part < len(sums) - 1 and before + sums[part] <= share * total:
            before += sums[part]
            part += 1
        row, reached = part * stretch, before + weights[part * stretch]
        while row < len(weights) - 1 and reached <= share * total:
            row += 1
            reached += weights[row]
        rows[draw] = row
    return rows


@summing_kernel
def _total(values: Floats) -> float:
    total = 0.0
    for index in range(len(values)):
        total += values[index]
    return total


@kernel
def _try(
    points: Floats,
    centres: Floats,
    candidates: Floats,
    labels: Int32s,
    errors: Floats,
    wins: Int32s,
) -> Floats:
    """The error that each candidate would save. `wins` gets a bit for each that a point prefers."""
    # A candidate cannot win a point that is under half as far from its centre as the candidate.
    reach, least_reach = np.empty((len(centres), len(candidates))), np.full(len(centres), np.inf)
    for centre in range(len(centres)):
        for candidate in range(len(candidates)):
            reach[centre, candidate] = squared_distance(centres, centre, candidates, candidate) / 4
            least_reach[centre] = min(least_reach[centre], reach[centre, candidate])
    gains = np.zeros(len(candidates))
    for row in range(len(points)):
        label, error, won = np.uint32(labels[row]), errors[row], 0
        if error > least_reach[label]:
            for candidate in range(len(candidates)):
                if error > reach[label, candidate]:
                    gain = max(error - squared_distance(points, row, candidates, candidate), 0.0)
                    gains[candidate] += gain
                    won |= (gain > 0) << candidate
        wins[row] = won
    return gains


@kernel
def _adopt(
    points: Floats,
    centres: Floats,
    new: int,
    bit: int,
    labels: Int32s,
    errors: Floats,
    wins: Int32s,
) -> None:
    for row in range(len(points)):
        if wins[row] & bit:
            labels[row], errors[row] = new, squared_distance(points, row, centres, new)


STARTS: dict[str, Start] = {
    "k-means++": plus_plus,
    "farthest_first": farthest_first,
    "random": random_rows,
}
