"""Evolves one program, from rows in the user's units to a polished program in them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.data.labelled import Labelled
from filone.mining.context import Context
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.gp_classifier import GpClassifierParams
from filone.mining.evolution.programs import nodes, search
from filone.mining.evolution.programs.growing import Grammar
from filone.mining.evolution.programs.interpreter import evaluate
from filone.mining.evolution.programs.model import Intake
from filone.mining.evolution.programs.nodes import Nodes
from filone.mining.evolution.programs.polish import Polisher, Sample, in_user_units, snapped
from filone.mining.evolution.programs.rows import (
    DAY,
    Columns,
    Rows,
    sample,
    search_rows,
    typical_values,
)
from filone.mining.evolution.programs.tiles import tiled

TUNING_ROWS, TUNING_PART = 1024, 12  # children are tuned on so many rows, or on one in so many
POLISHED_OUTPUTS = 1 << 20


class Task(NamedTuple):
    rows: Ints  # of the training rows
    labels: Int32s  # one for each of those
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
    task: Task
    program: Nodes
    sample: Sample
    columns: Columns
    max_size: int

    def outputs(self) -> Floats:
        tiles = tiled(self.sample.values, np.float64)
        return evaluate(self.program, tiles, len(self.sample.labels))[0]  # type: ignore[no-any-return]

    def polished(self, read: Callable[[Floats], Int32s]) -> "Winner":
        """`read` turns outputs into the task's labels."""
        (values, labels, weights), outputs = self.sample, self.task.outputs
        most = POLISHED_OUTPUTS // outputs
        first = Sample(values[:, :most], labels[:most], weights[:most])
        polisher = Polisher(first, outputs, read, self.task.unit, self.task.origin)
        return self._replace(program=polisher.polished(self.program, self.columns, self.max_size))


class Breeder:
    """Makes all the programs of one model."""

    def __init__(self, training: Labelled, params: GpClassifierParams, context: Context) -> None:
        self.training, self.params, self._context = training, params, context
        self.evolution = Evolution(params, context, training.values)
        self.mean_sizes: list[float] = []  # of each run's last generation
        units = [DAY if feature.type == "date" else 1.0 for feature in training.features]
        self.intake = Intake(typical_values(training.features, training.values), np.array(units))

    def sample(self, rows: Ints, labels: Int32s, most: int) -> Sample:
        chosen, weights = sample(labels, most, np.random.default_rng(self._context.seed))
        values = self.intake.apply(self.training.values.take(rows[chosen], axis=1))
        return Sample(values, labels[chosen], weights)

    def evolve(self, task: Task) -> Winner:
        searched = self.sample(task.rows, task.labels, self.params.sample)
        columns = Columns.of(self.training.features, searched.values)
        species = self._species(task, searched, columns)
        best, last = self.evolution.run(species, task.number, task.share)
        self.mean_sizes.append(float(last.size.mean()))
        program = in_user_units(species.finished(best.genomes), columns, task.unit, task.origin)
        program = snapped(program, columns, searched.values)
        return Winner(task, program, searched, columns, self.params.size_limit(len(task.bounds)))

    def _species(self, task: Task, searched: Sample, columns: Columns) -> search.Programs:
        def rows_of(some: Sample) -> Rows:
            scores = columns.standardised(some.values)
            return search_rows(scores, some.labels, some.weights, task.bounds)

        params, classes = self.params, len(task.bounds)
        rows = few = rows_of(searched)
        if rows.number > TUNING_ROWS:
            most = max(TUNING_ROWS, rows.number // TUNING_PART)
            few = rows_of(self.sample(task.rows, task.labels, most))
        varied = np.flatnonzero(columns.spreads)
        grammar = Grammar(
            *(task.root, params.max_depth, few.columns, few.number),
            varied if len(varied) else np.zeros(1, np.int64),
            columns.is_category,
            columns.zeros(),
            np.unique(searched.labels).astype(np.int64),
        )
        max_size = params.size_limit(classes)
        habits = search.Habits(
            max(max_size - 2 * bool(task.origin), 1),  # adding the origin may take two nodes
            min(params.initial_depth, params.max_depth),
            params.mutation_rate,
            params.tuning_rate,
            params.parsimony,
        )
        problem = search.Problem(rows, few, task.measure, classes)
        return search.Programs(problem, grammar, habits, self._context.threads)
