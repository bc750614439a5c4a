"""Evolves one program, from rows in the user's units to a polished program in them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Int32s, Ints
from filone.data.labelled import Labelled
from filone.mining.context import Context
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.gp_classifier import GpClassifierParams
from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.finishing import finished
from filone.mining.evolution.programs.focus import Focus
from filone.mining.evolution.programs.growing import Grammar
from filone.mining.evolution.programs.interpreter import evaluate
from filone.mining.evolution.programs.judge import Judge
from filone.mining.evolution.programs.model import Intake
from filone.mining.evolution.programs.nodes import Nodes
from filone.mining.evolution.programs.polish import Polisher, Sample, in_user_units, snapped
from filone.mining.evolution.programs.pool import Pool
from filone.mining.evolution.programs.rows import Columns, sample, search_rows
from filone.mining.evolution.programs.search import Habits, Programs, programs_of
from filone.mining.evolution.programs.seeding import climb, first_rung
from filone.mining.evolution.programs.tiles import tiled
from filone.threads import Answer

WIDER = 4  # times the sample: the rows that seeds are built on, and winners polished on
MOST_WIDER = 1 << 15  # of those
WIDEST = 16  # times the sample: the rows that the winner is picked on
PILOT_SIZE = 12  # nodes of the seed that first tells the hard rows from the easy
RUNNERS_UP = 3  # of the last generation
POLISHED_OUTPUTS = 1 << 20


class Task(NamedTuple):
    pool: Pool
    labels: Int32s  # for the pool's first rows; the rest are left out
    root: int  # the program's type
    bounds: Floats  # by label: its lowest and highest right output, in the search's units
    measure: int
    unit: float = 1.0  # the delivered output is origin + unit × the search's
    origin: float = 0.0
    number: int = 0  # among the model's programs
    share: tuple[float, float] = (0, 1)  # of the model's progress and time

    @property
    def outputs(self) -> int:
        return len(self.bounds) if self.root == nodes.ACTION else 1


class Winner(NamedTuple):
    """Its program, sample and columns have only the columns that it reads."""

    task: Task
    read: Ints
    program: Nodes
    sample: Sample
    columns: Columns
    max_size: int

    @property
    def delivered(self) -> Nodes:
        return nodes.widened(self.program, self.read)

    def outputs(self) -> Floats:
        tiles = tiled(self.sample.values, np.float64)
        return evaluate(self.program, tiles, len(self.sample.labels))[0]  # type: ignore[no-any-return]

    def polished(self, classify: Callable[[Floats], Int32s]) -> "Winner":
        """`classify` turns outputs into the task's labels."""
        task = self.task
        polisher = Polisher(self.sample, task.outputs, classify, task.unit, task.origin)
        return self._replace(program=polisher.polished(self.program, self.columns, self.max_size))


class Breeder:
    """Makes all the programs of one model."""

    def __init__(self, training: Labelled, params: GpClassifierParams, context: Context) -> None:
        self.training, self.params, self._context = training, params, context
        classes = int(np.count_nonzero(training.class_counts()))
        self._searched = params.searched_rows(classes)
        self._wider = min(WIDER * self._searched, MOST_WIDER)
        limited = params.model_copy(update={"generations": params.generation_limit(classes)})
        self.evolution = Evolution(limited, context, training.values)
        self.mean_sizes: list[float] = []  # of each run's last generation
        self.intake = Intake.of(training)

    def pool(self, most: int | None = None, order: list[int] | None = None) -> Pool:
        """With an `order`, the rows come class by class."""
        classes, random = self.training.classes, np.random.default_rng(self._context.seed)
        rows, weights = sample(classes, most or self.params.pooled_rows, random)
        if order:
            ranks = np.zeros(max(order) + 1, np.int16)
            ranks[order] = np.arange(len(order))
            places = ranks[classes[rows]].argsort(kind="stable")
            rows, weights = rows[places], weights[places]
        return Pool.of(self.training, self.intake, rows, weights)

    def map(self, evolve: Callable[[int], Answer], programs: int) -> list[Answer]:
        """Side by side, if they can keep every thread busy. Otherwise each one uses them all."""
        threads = self._context.threads
        if programs % threads.count and programs < 4 * threads.count:
            return list(map(evolve, range(programs)))
        return threads.map(evolve, range(programs))

    def evolve(self, task: Task) -> Winner:
        random = np.random.default_rng([self._context.seed, task.number])
        weights, habits = task.pool.weights[: len(task.labels)], self._habits(task)
        rows = search_rows(task.pool.tiles, task.labels, weights, task.bounds)
        whole = Judge(rows, task.root, task.measure, len(task.bounds), self.params.parsimony)
        classes = task.pool.labels[: len(task.labels)]
        focus = Focus.of(whole, task.labels, classes, weights, task.bounds, random)
        seeds, focus = self._seeds(task, focus, habits.max_size, random)
        few, many = focus.judge(self._searched), focus.judge(WIDEST * self._searched)
        grammar = self._grammar(task, few, focus.examples(self._searched))
        species = Programs(few, grammar, habits, seeds, self._context.threads)
        best, last = self.evolution.run(species, task.number, task.share)
        self.mean_sizes.append(float(last.size.mean()))
        finalists = [programs_of(best.genomes)]
        if few is not whole:  # the best on a sample may have been lucky
            finalists += [programs_of(last.genomes)[1 : 1 + RUNNERS_UP], seeds[:1]]
        program = finished(np.concatenate(finalists), few, many, whole, habits.tuning_rate > 0)
        polished = min(self._wider, POLISHED_OUTPUTS // task.outputs)
        return self._winner(task, program, *focus.chosen(polished))

    def _seeds(
        self, task: Task, focus: Focus, max_size: int, random: Generator
    ) -> tuple[Nodes, Focus]:
        """The best first, if the task takes any; and a focus on the rows that it finds hard."""
        seeds, is_wanted = first_rung(max_size), self.params.seeds and self.params.tuning_rate
        if not (is_wanted and task.root == nodes.NUMBER and focus.whole.takes_steps):
            return seeds[:0], focus
        for size in (min(PILOT_SIZE, max_size), max_size):
            judge = focus.judge(self._wider)
            grammar = self._grammar(task, judge, focus.examples(self._wider))
            seeds = climb(seeds, size, judge, grammar, random)
            focus = focus.led_by(seeds[0])
        return seeds, focus

    def _habits(self, task: Task) -> Habits:
        params = self.params
        # Adding the origin may take two nodes.
        max_size = max(params.size_limit(len(task.bounds)) - 2 * bool(task.origin), 1)
        depth = min(params.initial_depth, params.max_depth)
        return Habits(max_size, depth, params.mutation_rate, params.tuning_rate)

    def _grammar(self, task: Task, judge: Judge, examples: Ints) -> Grammar:
        columns = task.pool.columns
        varied = np.flatnonzero(columns.spreads)
        return Grammar(
            *(task.root, self.params.max_depth, judge.rows.columns, examples),
            varied if len(varied) else np.zeros(1, np.int64),
            columns.is_category,
            columns.zeros(),
            np.flatnonzero(np.bincount(task.labels)),
        )

    def _winner(self, task: Task, program: Nodes, places: Ints, weights: Floats) -> Winner:
        read = nodes.columns_read(program)
        values = self.intake.apply(self.training.values[np.ix_(read, task.pool.rows[places])], read)
        columns = task.pool.columns.take(read)
        program = in_user_units(nodes.narrowed(program, read), columns, task.unit, task.origin)
        return Winner(
            *(task, read, snapped(program, columns, values)),
            *(Sample(values, task.labels[places], weights, task.pool.labels[places]), columns),
            self.params.size_limit(len(task.bounds)),
        )
