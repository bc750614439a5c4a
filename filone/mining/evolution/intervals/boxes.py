"""GAR's individuals (Mata, Alvarez & Riquelme 2002): intervals on some of the columns."""

import numpy as np
from numpy.random import Generator

from filone.arrays import Int32s, Ints, Words
from filone.data.ordered import Ordered
from filone.mining.evolution.batches import batches
from filone.mining.evolution.gar import GarParams
from filone.mining.evolution.intervals import operators
from filone.mining.evolution.intervals.covers import cover
from filone.mining.evolution.intervals.goal import Goal
from filone.mining.evolution.species import Genomes, Scores, Species
from filone.mining.evolution.strings import paternal_genes
from filone.threads import Threads


def covers_of(data: Ordered, boxes: list[Int32s], before: int = 0, after: int = 0) -> Words:
    """With that many empty bitsets around them."""
    bitsets = np.zeros((before + len(boxes) + after, data.columns.first_rows.shape[2]), np.uint64)
    for box, bits in zip(boxes, bitsets[before:], strict=False):
        cover(data.columns, box, bits)
    return bitsets


class Boxes(Species):
    """Genomes: the box, its fitness (NaN until scored), its legality, and a row in it."""

    shuns_clones = True
    keeps_fitter_twin = True

    def __init__(
        self,
        data: Ordered,
        goal: Goal,
        earlier: list[Int32s],
        params: GarParams,
        threads: Threads,
        founders: tuple[Int32s, Ints] | None = None,
    ) -> None:
        """`founders` are boxes, the best first, and a row of each: a first generation."""
        self._founders = founders
        self._data, self._goal, self._params, self._threads = data, goal, params, threads
        self._bitsets = covers_of(data, earlier, before=operators.EARLIER)
        self._bitsets[operators.MARKED] = np.bitwise_or.reduce(self._bitsets)

    def unmarked(self) -> Ints:
        marks = np.unpackbits(self._bitsets[operators.MARKED].view(np.uint8), bitorder="little")
        return np.flatnonzero(marks[: len(self._data)] == 0)

    def create(self, count: int, random: Generator) -> Genomes:
        if self._founders:
            chosen = np.arange(count) % len(self._founders[0])
            boxes, rows = self._founders[0][chosen], self._founders[1][chosen]
        else:
            boxes = np.zeros((count, len(self._data.features), 2), np.int32)
            rows = random.choice(self.unmarked(), count)
            pairs = self._goal.pairs.draw(count // 2, random)
            operators.create(self._data.columns, self._goal, boxes, rows, pairs, random)
        return boxes, np.full(count, np.nan), np.zeros(count, bool), rows

    def breed(self, parents: Genomes, mothers: Ints, fathers: Ints, random: Generator) -> Genomes:
        boxes, fitness, legal, rows = (array[mothers] for array in parents)
        paternal = paternal_genes(self._params.crossover, len(boxes), boxes.shape[1], random)
        operators.cross(parents[0], fathers, paternal, boxes)
        chosen = random.random(len(boxes)) < self._params.mutation_rate
        operators.mutate(self._data.columns, self._goal, boxes, rows, chosen, random)
        operators.forget_changed(parents[0], mothers, boxes, fitness)
        return boxes, fitness, legal, rows

    def score(self, genomes: Genomes) -> Scores:
        def score_part(part: slice) -> None:
            some = [array[part] for array in genomes]
            operators.score(self._data.columns, self._goal, self._bitsets.copy(), *some)

        self._threads.map(score_part, batches(len(genomes[0]), len(self._data) // 4))
        return Scores(genomes[1], legal=genomes[2])
