"""Breathing k-means (Fritzke 2020): add centres where error is high, remove the least useful."""

import numpy as np

from filone.arrays import Floats
from filone.mining.clustering.methods.lloyd import Solution, lloyd
from filone.mining.clustering.space import Space
from filone.mining.context import Context

DEPTH = 5  # centres added and removed in the first breaths
WORTHWHILE = 1e-4  # the share of the SSE that a breath must save, or the next is shallower
ROUGH = 1e-5  # Lloyd's tolerance between breaths
NUDGE = 0.01  # a new centre's offset from the one it splits, in root mean squared errors


def breathe(
    space: Space,
    centres: Floats,
    depth: int,
    max_iterations: int,
    random: np.random.Generator,
    context: Context,
) -> Solution:
    """`depth` is at most k, and at most the number of distinct points beyond k."""
    quiet, iterations = Context(), 0

    def settle(centres: Floats, stage: Context = quiet, tolerance: float = ROUGH) -> Solution:
        nonlocal iterations
        solution = lloyd(space, centres, max_iterations, stage, tolerance)
        iterations += solution.iterations
        return solution

    best = current = settle(centres, context.stage(0, 0.1))
    for count in range(depth, 0, -1):
        improving = True
        while improving:
            context.progress(0.9 - 0.8 * count / depth, f"Refining: SSE {best.sse:.6g}")
            crowded = settle(_breathe_in(space, current, count, random))
            current = settle(_breathe_out(space, crowded.centres, count))
            improving = current.sse < best.sse * (1 - WORTHWHILE)
            best = min(best, current, key=lambda solution: solution.sse)
    return settle(best.centres, context.stage(0.9, 1), tolerance=0)._replace(iterations=iterations)


def _breathe_in(
    space: Space, solution: Solution, count: int, random: np.random.Generator
) -> Floats:
    worst = solution.centres[np.argsort(-solution.errors, kind="stable")[:count]]
    nudge = NUDGE * np.sqrt(solution.sse / len(space.points))
    return np.concatenate([solution.centres, worst + nudge * (random.random(worst.shape) - 0.5)])


def _breathe_out(space: Space, centres: Floats, count: int) -> Floats:
    """Two close centres each look useless, so removing one protects its nearest neighbour."""
    labels, nearest, second = space.nearest(centres)
    utility = np.bincount(labels, second**2 - nearest**2, len(centres))
    kept, protected = np.ones(len(centres), bool), set()
    for centre in np.argsort(utility, kind="stable").tolist():
        if centre not in protected:
            kept[centre] = False
            if kept.sum() == len(centres) - count:
                break
            gaps = ((centres - centres[centre]) ** 2).sum(axis=1)
            gaps[centre] = np.inf
            protected.add(int(gaps.argmin()))
    return centres[kept]
