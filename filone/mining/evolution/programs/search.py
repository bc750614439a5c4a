"""Programs as a species of the engine."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from filone.arrays import Bools, Floats, Ints
from filone.mining.evolution.batches import batches
from filone.mining.evolution.programs import breeding, nodes
from filone.mining.evolution.programs.growing import Grammar
from filone.mining.evolution.programs.judge import Judge
from filone.mining.evolution.programs.nodes import Nodes
from filone.mining.evolution.programs.rows import WEIGHT
from filone.mining.evolution.species import Genomes, Scores, Species
from filone.threads import Threads

#: For each step of tuning, the best one in so many children takes it. A good new term is hard to
#: tell until it is tuned, so children are judged as born only where seeds have done that work.
ON_FEW_ROWS, WITH_SEEDS, WITHOUT_SEEDS = (1, 2), (2, 6), (1, 6)
FEW_ROWS = 1000
SEEDED = 5  # at most one in so many of the first generation is a seed
TUNING_WORK = 16  # simple steps for each row
WORST_ROW = 1e6  # cost


class Habits(NamedTuple):
    max_size: int
    initial_depth: int
    mutation_rate: float
    tuning_rate: float


class Programs(Species):
    """A genome is a program's bytes, which numpy moves faster than records, and whether to tune."""

    minimises = True
    shuns_clones = True

    def __init__(
        self, judge: Judge, grammar: Grammar, habits: Habits, seeds: Nodes, threads: Threads
    ) -> None:
        self._judge, self._grammar, self._habits = judge, grammar, habits
        self._seeds, self._threads = seeds, threads
        self._shares = WITH_SEEDS if len(seeds) else WITHOUT_SEEDS
        if judge.rows.number <= FEW_ROWS:
            self._shares = ON_FEW_ROWS
        self._weight = float(judge.rows.targets[:, WEIGHT].sum(dtype=np.float64))

    def create(self, count: int, random: Generator) -> Genomes:
        genomes, seeds = self.create_more(count, random), self._seeds[: -(-count // SEEDED)]
        programs_of(genomes)[: len(seeds)] = seeds
        return genomes

    def create_more(self, count: int, random: Generator) -> Genomes:
        genomes, habits = self._blank(count, random), self._habits
        nursery = breeding.Nursery.of(habits.max_size)
        breeding.found(programs_of(genomes), habits.initial_depth, self._grammar, nursery, random)
        return genomes

    def breed(self, parents: Genomes, mothers: Ints, fathers: Ints, random: Generator) -> Genomes:
        genomes, habits = self._blank(len(mothers), random), self._habits
        family = programs_of(parents), mothers, fathers, programs_of(genomes)
        nursery = breeding.Nursery.of(habits.max_size)
        breeding.breed(*family, habits.mutation_rate, self._grammar, nursery, random)
        return genomes

    def score(self, genomes: Genomes) -> Scores:
        records, is_tuned = genomes
        costs = self._costs(records, is_tuned & (self._shares[0] == 1))
        has_steps = self._judge.takes_steps and is_tuned.any()
        for share in [share for share in self._shares if share > 1 and has_steps]:
            hopeful = costs.argsort(kind="stable")[: -(-len(costs) // share)]
            again = records[hopeful]
            costs[hopeful] = self._costs(again, is_tuned[hopeful])
            records[hopeful] = again
        costs = np.fmin(costs / self._weight, WORST_ROW)
        return Scores(-costs, programs_of(genomes)["span"][:, 0], costs < WORST_ROW)

    def wheel(self, genomes: Genomes, fitness: Floats, legal: Bools, lowest: float) -> Floats:
        return 1 / (1 - fitness)

    def _blank(self, count: int, random: Generator) -> Genomes:
        width = self._habits.max_size * nodes.NODE.itemsize
        return np.zeros((count, width), np.uint8), random.random(count) < self._habits.tuning_rate

    def _costs(self, records: NDArray[np.uint8], is_tuned: Bools) -> Floats:
        programs = records.view(nodes.NODE)
        parts = batches(
            len(programs), self._judge.rows.number * (TUNING_WORK if is_tuned.any() else 1)
        )
        costs = self._threads.map(lambda p: self._judge.costs(programs[p], is_tuned[p]), parts)
        return np.concatenate(costs)


def programs_of(genomes: Genomes) -> Nodes:
    return genomes[0].view(nodes.NODE)
