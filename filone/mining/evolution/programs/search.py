"""Programs as a species of the engine."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Bools, Floats, Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.programs import breeding, losses, nodes, tuning
from filone.mining.evolution.programs.growing import Grammar
from filone.mining.evolution.programs.interpreter import Registers
from filone.mining.evolution.programs.nodes import Nodes
from filone.mining.evolution.programs.rows import WEIGHT, Rows
from filone.mining.evolution.species import Genomes, Scores, Species
from filone.threads import Threads

LOG_LOSS, ERRORS, SLOT_ERRORS = map(nodes.integer, range(3))

ERROR_WORTH = 3.0  # an error is taken for so much log loss, so that a node has one price
STEPS, LAST_STEPS = 2, 20  # of tuning: for a child, and for the winner
SHORTER, FINALISTS = 1000, 4  # forms of the winner tried in all; and each round, on all the rows
BLOCK_TILES = 1024  # half a megabyte, over all columns
WORST = 1e6  # cost of a row
WORTH_A_THREAD = 50_000  # programs times rows


class Problem(NamedTuple):
    rows: Rows
    tuning_rows: Rows
    measure: int
    classes: int


class Habits(NamedTuple):
    max_size: int
    initial_depth: int
    mutation_rate: float
    tuning_rate: float
    price: float  # of a node, in log loss


class Programs(Species):
    """A genome is a program's bytes, which numpy moves faster than records, and whether to tune."""

    minimises = True
    shuns_clones = True

    def __init__(
        self, problem: Problem, grammar: Grammar, habits: Habits, threads: Threads
    ) -> None:
        self._problem, self._grammar, self._habits = problem, grammar, habits
        self._threads = threads
        self._weight = float(problem.rows.targets[:, WEIGHT].sum(dtype=np.float64))

    def create(self, count: int, random: Generator) -> Genomes:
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
        programs, problem = programs_of(genomes), self._problem
        count, threads = len(programs), self._threads.count
        is_worth_sharing = threads > 1 and count * problem.rows.number > WORTH_A_THREAD
        step = -(-count // (2 * threads)) if is_worth_sharing else count

        def costs_from(start: int) -> Floats:
            share = slice(start, start + step)
            self._tune(programs[share], genomes[1][share], problem.tuning_rows, STEPS)
            return self._costs(programs[share])

        costs = np.concatenate(self._threads.map(costs_from, range(0, count, step)))
        return Scores(-costs, programs["span"][:, 0], costs < WORST)

    def wheel(self, genomes: Genomes, fitness: Floats, legal: Bools, lowest: float) -> Floats:
        return 1 / (1 - fitness)

    def finished(self, genomes: Genomes) -> Nodes:
        """The first program, tuned on all the rows and rid of each part that does not pay."""
        is_tuned = np.full(SHORTER, self._habits.tuning_rate > 0)
        program = nodes.trimmed(programs_of(genomes)[0])
        tuned = self._champion(program[None].copy(), program, is_tuned)
        shorter: Nodes | None = program if tuned is None else tuned
        left = SHORTER
        while shorter is not None:
            program, rivals = shorter, breeding.shortenings(shorter, left)
            left -= len(rivals)
            self._tune(rivals, is_tuned, self._problem.tuning_rows, LAST_STEPS)
            finalists = rivals[self._costs(rivals).argsort(kind="stable")[:FINALISTS]]
            shorter = self._champion(finalists, program, is_tuned)
        return program

    def _champion(self, rivals: Nodes, holder: Nodes, is_tuned: Bools) -> Nodes | None:
        """The best of them once tuned on all the rows, unless the holder is better."""
        self._tune(rivals, is_tuned, self._problem.rows, LAST_STEPS)
        costs = self._costs(rivals)
        is_beaten = costs.min(initial=np.inf) <= self._costs(holder[None])[0]
        return nodes.trimmed(rivals[costs.argmin()]) if is_beaten else None

    def _blank(self, count: int, random: Generator) -> Genomes:
        width = self._habits.max_size * nodes.NODE.itemsize
        return np.zeros((count, width), np.uint8), random.random(count) < self._habits.tuning_rate

    def _tune(self, programs: Nodes, is_tuned: Bools, rows: Rows, steps: int) -> None:
        problem, registers = self._problem, self._registers(programs)
        if self._grammar.root == nodes.CLASS:
            _relabel(programs, is_tuned, rows, registers, *self._slots(programs.shape[1]))
        elif problem.measure != SLOT_ERRORS:
            newton = tuning.Newton.of(programs.shape[1], len(registers.outputs))
            _tune(programs, is_tuned, rows, registers, newton, steps)

    def _costs(self, programs: Nodes) -> Floats:
        (rows, _, measure, _), loss = self._problem, np.zeros(len(programs))
        places = np.empty(programs.shape[1] + 2, np.int64)
        slots = self._slots(losses.SLOTS if measure == SLOT_ERRORS else 0)
        _measure(programs, rows, self._registers(programs), measure, places, *slots, loss)
        loss += self._habits.price * programs["span"][:, 0]
        return np.fmin(loss / self._weight, WORST)

    def _registers(self, programs: Nodes) -> Registers:
        outputs = self._problem.classes if self._grammar.root == nodes.ACTION else 1
        return Registers.of(programs.shape[1], outputs, np.float32)

    def _slots(self, count: int) -> tuple[Floats, Ints]:
        return np.zeros((count, self._problem.classes)), np.zeros(count, np.int64)


def programs_of(genomes: Genomes) -> Nodes:
    return genomes[0].view(nodes.NODE)


@lean_kernel
def _tune(
    programs: Nodes,
    is_tuned: Bools,
    rows: Rows,
    registers: Registers,
    newton: tuning.Newton,
    steps: int,
) -> None:
    for number in range(len(programs)):
        if is_tuned[number]:
            tuning.tune(programs[number], rows, registers, newton, steps)


@lean_kernel
def _relabel(
    programs: Nodes, is_tuned: Bools, rows: Rows, registers: Registers, counts: Floats, labels: Ints
) -> None:
    for number in range(len(programs)):
        if is_tuned[number]:
            tuning.relabel(programs[number], rows, registers, counts, labels)


@lean_kernel
def _measure(
    programs: Nodes,
    rows: Rows,
    registers: Registers,
    measure: int,
    places: Ints,
    counts: Floats,
    labels: Ints,
    loss: Floats,
) -> None:
    """All the programs run on one block of rows while it is in the cache. Slots need every row."""
    tiles, columns, _ = rows.columns.shape
    step = tiles if measure == SLOT_ERRORS else BLOCK_TILES // (columns + 4) + 8
    for start in range(0, tiles, step):
        part = rows.columns[start : start + step], rows.targets[start : start + step]
        block = Rows(part[0], part[1], rows.number, rows.doubt, rows.caution)
        for number in range(len(programs)):
            program = programs[number]
            if measure == SLOT_ERRORS:
                wrong = losses.slot_errors(program, block, registers, counts, labels)
                loss[number] += ERROR_WORTH * wrong
            elif measure == ERRORS:
                loss[number] += ERROR_WORTH * losses.errors(program, block, registers)
            elif start:
                loss[number] += losses.log_loss(program, block, registers)
            else:
                loss[number] += tuning.penalised_loss(program, block, registers, places)
