"""GKA (Krishna & Murty 1999) and FGKA (Lu et al. 2004): an individual is a label for every row."""

import numpy as np
from numpy.random import Generator

from filone.arrays import Bools, Floats, Ints
from filone.mining.clustering.distances import Metric
from filone.mining.clustering.methods.lloyd import Solution, lloyd
from filone.mining.clustering.nearest import screening_copy
from filone.mining.clustering.space import Space
from filone.mining.context import Context
from filone.mining.evolution.batches import batches, by_chance
from filone.mining.evolution.genetic_kmeans import LabelStringParams
from filone.mining.evolution.means import label_operators as operators
from filone.mining.evolution.means.centres import ITERATIONS, many_starts
from filone.mining.evolution.species import Genomes, Scores, Species
from filone.threads import Threads

SIGMAS = 2  # a string this many deviations worse than the mean has no share of the wheel


class Labels(Species):
    """Genomes: the labels, and by cluster their sums of offsets from the origin and their sizes."""

    minimises = True
    tolerates_empty = False

    def __init__(self, points: Floats, k: int, params: LabelStringParams, threads: Threads) -> None:
        self._k, self._params, self._threads = k, params, threads
        self._space = Space(points, threads)
        frame = self._space.frame
        offsets = points - frame.origin
        centred = frame._replace(origin=np.zeros_like(frame.origin))
        total = float(np.einsum("ij,ij", offsets, offsets))
        metric = Metric.euclidean(points.shape[1])
        self._data = operators.Data(offsets, screening_copy(points, frame), centred, metric, total)

    def create(self, count: int, random: Generator) -> Genomes:
        labels, columns = self._first_labels(count, random), self._data.points.shape[1]
        genomes = labels, np.empty((count, self._k, columns)), np.empty((count, self._k), np.int64)
        operators.tally_all(self._data.points, *genomes)
        return genomes

    def _first_labels(self, count: int, random: Generator) -> operators.Strings:
        rows = len(self._data.points)
        if self._params.init == "k-means++":
            starts = many_starts(self._space, self._k, count, random, self._threads)
            return np.stack([self._space.nearest(s).labels.astype(np.uint16) for s in starts])
        labels = random.integers(self._k, size=(count, rows), dtype=np.uint16)
        for string in labels:
            string[random.choice(rows, self._k, replace=False)] = np.arange(self._k)
        return labels

    def breed(self, parents: Genomes, mothers: Ints, fathers: Ints, random: Generator) -> Genomes:
        children, rate = tuple(array[mothers] for array in parents), self._params.mutation_rate

        def vary(part: slice, random: Generator) -> None:
            labels, sums, sizes = (array[part] for array in children)
            operators.mutate(self._data, labels, sums, sizes, rate, self.tolerates_empty, random)
            if self._params.kmeans_operator:
                operators.reassign(self._data, labels, sums, sizes, self.tolerates_empty)
            else:
                operators.tally_all(self._data.points, labels, sums, sizes)

        work = len(self._data.points) * (self._data.points.shape[1] + 2) * (self._k // 4 + 2)
        by_chance(vary, batches(len(mothers), work), random, self._threads)
        return children

    def score(self, genomes: Genomes) -> Scores:
        errors = operators.variations(self._data, *genomes)
        return Scores(-errors, legal=genomes[2].min(axis=1) > 0)

    def wheel(self, genomes: Genomes, fitness: Floats, legal: Bools, lowest: float) -> Floats:
        gaps = (fitness - fitness.mean()) / (-lowest or 1)  # scaled, or their squares may overflow
        shares: Floats = np.maximum(gaps + SIGMAS * np.sqrt(gaps @ gaps / len(gaps)), 0)
        return shares

    def solution(self, best: Genomes) -> Solution:
        """Settled by k-means, so that each row is with its nearest centre, unless that is off."""
        labels, sums, sizes = (array[0] for array in best)
        centres = self._space.frame.origin + sums / sizes[:, None]
        if self._params.kmeans_operator:
            return lloyd(self._space, centres, ITERATIONS, Context())
        labels = labels.astype(np.int32)
        errors = np.bincount(labels, self._space.squared_errors(centres, labels)).astype(float)
        is_settled = np.array_equal(labels, self._space.nearest(centres).labels)
        return Solution(centres, labels, errors, 0, is_settled)


class FastLabels(Labels):
    tolerates_empty = True

    def wheel(self, genomes: Genomes, fitness: Floats, legal: Bools, lowest: float) -> Floats:
        shares = fitness - 1.5 * lowest
        legality = np.count_nonzero(genomes[2], axis=1) / self._k
        return np.where(legal, shares, legality * (shares[legal].min() if legal.any() else 1))
