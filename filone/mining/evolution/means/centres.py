"""HG-means (Gribel & Vidal 2019): an individual is k centres at a local minimum of k-means."""

import numpy as np
from numpy.random import SFC64, Generator
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from filone.arrays import Floats, Ints
from filone.data.points import Points
from filone.mining.clustering.kmeans import KMeansParams
from filone.mining.clustering.methods.breathing import ROUGH
from filone.mining.clustering.methods.lloyd import Solution, lloyd
from filone.mining.clustering.methods.means import Means
from filone.mining.clustering.methods.starts import plus_plus
from filone.mining.clustering.space import Space
from filone.mining.context import Context
from filone.mining.evolution.batches import batches, by_chance
from filone.mining.evolution.genetic_kmeans import HgMeansParams
from filone.mining.evolution.species import NO_FATHER, Genomes, Scores, Species
from filone.mining.evolution.strings import paternal_genes
from filone.threads import Threads

ITERATIONS = 10_000
DRIFT = 0.2  # the most that a mutation changes an individual's greed
EXACT_ROWS = 10_000  # with more, the last rows take hundreds of iterations to settle, for nothing


class Centres(Species):
    """Genomes: the centres, and the greed: how much a moved centre is drawn to ill-fitted rows."""

    minimises = True
    shuns_clones = True

    def __init__(self, points: Points, k: int, params: HgMeansParams, context: Context) -> None:
        self._points, self._k, self._params, self._threads = points, k, params, context.threads
        self._quiet = Context(context.seed, threads=context.threads)
        self._space = Space(points.values, context.threads)
        self._work = points.values.size * k
        self._tolerance = ROUGH if len(points) > EXACT_ROWS else 0

    def create(self, count: int, random: Generator) -> Genomes:
        """One is the answer of `kmeans`, so that the result is never worse than that."""
        means = Means(self._points, KMeansParams(k=self._k), self._quiet)
        starts = many_starts(self._space, self._k, count - 1, random, self._threads)
        refined = means.cluster(self._k, self._quiet).centres
        return np.array([refined, *starts]), random.random(count)

    def create_more(self, count: int, random: Generator) -> Genomes:
        starts = many_starts(self._space, self._k, count, random, self._threads)
        return np.array(starts), random.random(count)

    def breed(self, parents: Genomes, mothers: Ints, fathers: Ints, random: Generator) -> Genomes:
        centres, greed = (array[mothers] for array in parents)

        def vary(part: slice, random: Generator) -> None:
            for child in range(part.start, part.stop):
                if (father := fathers[child]) != NO_FATHER:
                    cross(centres[child], parents[0][father], self._params.crossover, random)
                    greed[child] = (greed[child] + parents[1][father]) / 2
                if self._k > 1 and random.random() < self._params.mutation_rate:
                    greed[child] = min(max(greed[child] + random.uniform(-DRIFT, DRIFT), 0), 1)
                    relocate(centres[child], greed[child], self._space, random)

        by_chance(vary, batches(len(mothers), self._work), random, self._threads)
        return centres, greed

    def score(self, genomes: Genomes) -> Scores:
        centres, errors = genomes[0], np.empty(len(genomes[0]))

        def settle(part: slice) -> None:
            for one in range(part.start, part.stop):
                solution = lloyd(
                    self._space, centres[one], ITERATIONS, self._quiet, self._tolerance
                )
                centres[one], errors[one] = solution.centres, solution.sse

        self._threads.map(settle, batches(len(centres), 4 * self._work))
        return Scores(-errors)

    def solution(self, best: Genomes) -> Solution:
        return lloyd(self._space, best[0][0], ITERATIONS, self._quiet)


def many_starts(
    space: Space, k: int, count: int, random: Generator, threads: Threads
) -> list[Floats]:
    seeds = random.integers(1 << 63, size=count)
    return threads.map(lambda seed: plus_plus(space, k, Generator(SFC64(seed))), seeds)


def cross(child: Floats, father: Floats, crossover: str, random: Generator) -> None:
    """Pairs the centres at the least total distance, and keeps either of each pair."""
    _, partners = linear_sum_assignment(cdist(child, father))
    (paternal,) = paternal_genes(crossover.replace("matching", "uniform"), 1, len(child), random)
    child[paternal] = father[partners[paternal]]


def relocate(centres: Floats, greed: float, space: Space, random: Generator) -> None:
    """Moves one centre onto a row: any, or as often as `greed`, by its distance to the others."""
    moved, row = random.integers(len(centres)), random.integers(len(space.points))
    if random.random() < greed:
        reach = np.cumsum(space.nearest(np.delete(centres, moved, axis=0)).upper)
        row = np.searchsorted(reach[:-1], random.random() * reach[-1], side="right")
    centres[moved] = space.points[row]
