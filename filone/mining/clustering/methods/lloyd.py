"""Lloyd's iterations. Hamerly's bounds skip the points that cannot have changed cluster."""

from typing import Any, NamedTuple

import numpy as np

from filone.arrays import Float32s, Floats, Int32s, Ints
from filone.mining.clustering.nearest import Bounds, Frame, measure, screening_copy
from filone.mining.clustering.params import Clustering, occupied, renumbered
from filone.mining.clustering.prototypes import prototypes
from filone.mining.clustering.space import Space
from filone.mining.compiled.distances import squared_distance
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context

BATCH = 2048  # points checked, then measured, while they are in cache
UNREPORTED = 32  # iterations between reports of progress, in data of one block
SPARE_ITERATIONS = 100  # beyond the limit, to refill empty clusters


class Solution(NamedTuple):
    """Every point is labelled with its nearest centre."""

    centres: Floats
    labels: Int32s
    errors: Floats  # by cluster, the sum of squared distances
    iterations: int
    converged: bool

    @property
    def sse(self) -> float:
        return float(self.errors.sum())

    def clustering(self, summary: dict[str, Any]) -> Clustering:
        """A cluster stays empty if its rows differ by less than the rounding of the sums."""
        is_used = occupied(self.labels, len(self.centres))
        labels, centres = renumbered(self.labels, is_used), self.centres[is_used]
        return Clustering(labels, prototypes(centres), centres, summary)


class Step(NamedTuple):
    """The centres after a move, and what that move means for the bounds of each one's points."""

    centres: Floats
    rough_centres: Float32s
    drift: Floats
    others_drift: Floats
    safe_radius: Floats  # half the way to the nearest other centre


def lloyd(
    space: Space, centres: Floats, max_iterations: int, context: Context, tolerance: float = 0
) -> Solution:
    """Stops when no point moves, or when moving the centres gains under `tolerance` of the SSE."""
    run = _Run(space, centres)
    run.assign(first=True)
    negligible, iterations, converged, polished = 0.0, 0, False, tolerance > 0
    while iterations < max_iterations + SPARE_ITERATIONS:
        means, smallest, gain = _means(run.sums, run.sizes, run.step.centres, space.frame.origin)
        if smallest == 0:
            _refill(space, means, run.labels, run.sizes.sum(axis=0))
        elif converged and not polished:
            means, polished = run.polished_means(), True
            iterations -= 1
        elif converged or iterations >= max_iterations or gain < negligible:
            break
        if tolerance and iterations < 2:
            negligible = tolerance * float(space.squared_errors(means, run.labels).sum())
        context.progress(iterations / max_iterations, f"Iteration {iterations + 1}")
        run.step = _step(run.step.centres, means, space.frame)
        converged = run.assign() == 0
        iterations += 1
        if iterations >= 2 and not converged and len(space.blocks) == 1:
            more, converged = run.go_on(min(max_iterations - iterations, UNREPORTED), negligible)
            iterations += more
    errors = space.squared_errors(run.step.centres, run.labels)
    by_cluster = np.bincount(run.labels, errors, len(centres)).astype(float, copy=False)
    return Solution(run.step.centres, run.labels, by_cluster, iterations, converged)


class _Run:
    """Each block keeps its own running sums, so that threads never decide the order of adding."""

    def __init__(self, space: Space, centres: Floats) -> None:
        self.space = space
        self.step = _step(centres, centres, space.frame)
        self.labels, *_ = bounds = Bounds.unknown(len(space.points))
        self.bounds = [bounds.of(block.rows) for block in space.blocks]
        self.sums = np.zeros((len(space.blocks), *centres.shape))  # of offsets from the origin
        self.sizes = np.zeros(self.sums.shape[:2], np.int64)

    def assign(self, first: bool = False) -> int:
        """Returns how many points changed cluster."""
        step, frame = self.step, self.space.frame
        moves = self.space.map(
            lambda block: _assign(
                block.points,
                block.rough,
                step,
                frame,
                self.bounds[block.number],
                self.sums[block.number],
                self.sizes[block.number],
                first,
            )
        )
        return sum(moves)

    def go_on(self, most: int, negligible: float) -> tuple[int, bool]:
        """Ordinary iterations on a single block, where Python would take as long as the work.

        Returns how many there were, and whether the last moved no point.
        """
        (block,), frame = self.space.blocks, self.space.frame
        state = self.step, frame, self.bounds[0], self.sums, self.sizes
        self.step, done, converged = _iterate(block.points, block.rough, *state, most, negligible)
        return done, converged

    def polished_means(self) -> Floats:
        """The means without the rounding that running sums pick up, which is taken out of those."""
        centres, labels = self.step.centres, self.labels
        parts = self.space.map(lambda block: _residuals(block.points, centres, labels[block.rows]))
        residuals = np.sum(parts, axis=0)
        self.sums[0] += residuals
        means: Floats = centres + residuals / self.sizes.sum(axis=0)[:, None]
        return means


def _refill(space: Space, means: Floats, labels: Int32s, sizes: Ints) -> None:
    """Moves each empty cluster's centre onto the worst-fitted point."""
    errors = space.squared_errors(means, labels)
    for empty in np.flatnonzero(sizes == 0):
        means[empty] = space.points[errors.argmax()]
        np.minimum(errors, space.squared_errors(means, np.full_like(labels, empty)), out=errors)


@kernel
def _iterate(
    points: Floats,
    rough: Float32s,
    step: Step,
    frame: Frame,
    bounds: Bounds,
    sums: Floats,
    sizes: Ints,
    most: int,
    negligible: float,
) -> tuple[Step, int, bool]:
    done, converged = 0, False
    is_first: Any = np.bool_(False)  # a literal would compile `_assign` a second time
    while done < most and not converged:
        means, smallest, gain = _means(sums, sizes, step.centres, frame.origin)
        if smallest == 0 or gain < negligible:
            break
        step = _step(step.centres, means, frame)
        converged = _assign(points, rough, step, frame, bounds, sums[0], sizes[0], is_first) == 0
        done += 1
    return step, done, converged


@kernel
def _step(previous: Floats, centres: Floats, frame: Frame) -> Step:
    k = len(centres)
    drift, farthest, runner_up = np.empty(k), 0, 0.0
    for centre in range(k):
        drift[centre] = np.sqrt(squared_distance(previous, centre, centres, centre))
        if centre and drift[centre] > drift[farthest]:
            farthest, runner_up = centre, drift[farthest]
        elif centre:
            runner_up = max(runner_up, drift[centre])
    others_drift = np.full(k, drift[farthest])
    others_drift[farthest] = runner_up

    # Seen as a point, a centre's second-nearest centre is its nearest other one.
    rough = screening_copy(centres, frame)
    gaps = Bounds(np.empty(k, np.int32), np.empty(k), np.empty(k))
    measure(centres, rough, np.arange(k, dtype=np.int32), centres, rough, frame, gaps)
    return Step(centres, rough, drift, others_drift, gaps.lower / 2)


@kernel
def _assign(
    points: Floats,
    rough: Float32s,
    step: Step,
    frame: Frame,
    bounds: Bounds,
    sums: Floats,
    sizes: Ints,
    first: bool,
) -> int:
    labels, upper, lower = bounds
    centres, rough_centres, drift, others_drift, safe_radius = step
    origin, moves = frame.origin, 0
    doubtful, previous = np.empty(BATCH, np.int32), np.empty(BATCH, np.int32)
    for start in range(0, len(points), BATCH):
        size = np.uint64(0)
        for row in range(np.uint64(start), np.uint64(min(start + BATCH, len(points)))):
            label = np.uint32(labels[row])
            at_most = upper[row] = upper[row] + drift[label]
            at_least = lower[row] = lower[row] - others_drift[label]
            doubtful[size], previous[size] = row, label
            size += np.uint64(at_most >= max(at_least, safe_radius[label]))
        measure(points, rough, doubtful[:size], centres, rough_centres, frame, bounds)
        for place in range(size):
            point = np.uint32(doubtful[place])
            old, new = np.uint32(previous[place]), np.uint32(labels[point])
            if first or new != old:
                moves += 1
                sizes[new] += 1
                for column in range(len(origin)):
                    sums[new, column] += points[point, column] - origin[column]
                if not first:
                    sizes[old] -= 1
                    for column in range(len(origin)):
                        sums[old, column] -= points[point, column] - origin[column]
    return moves


@kernel
def _means(sums: Floats, sizes: Ints, centres: Floats, origin: Floats) -> tuple[Floats, int, float]:
    """The means, the smallest cluster's size, and the SSE saved by moving the centres there."""
    means, smallest, gain = np.zeros(centres.shape), 1 << 62, 0.0
    for centre in range(len(centres)):
        size = 0
        for block in range(len(sums)):
            size += sizes[block, centre]
            for column in range(len(origin)):
                means[centre, column] += sums[block, centre, column]
        for column in range(len(origin)):
            means[centre, column] = origin[column] + means[centre, column] / max(size, 1)
        smallest = min(smallest, size)
        gain += size * squared_distance(means, centre, centres, centre)
    return means, smallest, gain


@kernel
def _residuals(points: Floats, centres: Floats, labels: Int32s) -> Floats:
    residuals = np.zeros(centres.shape)
    for row in range(len(points)):
        label = np.uint32(labels[row])
        for column in range(points.shape[1]):
            residuals[label, column] += points[row, column] - centres[label, column]
    return residuals
