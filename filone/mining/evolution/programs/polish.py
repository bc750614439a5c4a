"""From the search's winner to a program fit to read: in the user's units, short, and in few digits.

What comes out is the model. Printing loses nothing more, so the text predicts just as it does.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.expression import Expression, constant, flattened, parsed
from filone.mining.evolution.programs.interpreter import evaluate
from filone.mining.evolution.programs.nodes import Nodes
from filone.mining.evolution.programs.rows import NEAR, Columns
from filone.mining.evolution.programs.simplify import TRUTHS, scaled, simplified, uncentred
from filone.mining.evolution.programs.tiles import tiled
from filone.mining.evolution.programs.tuning import find_constants

BLUR = 1e-6  # of float32, relative
DRIFT = 0.01  # the most that one edit may move the outputs on average, for their size
SLACK = 1.005  # times as many errors, after all edits
#: A rare class counts for nothing in those two, so each class has limits of its own.
CLASS_DRIFT, CLASS_SLACK = 0.05, 0.02  # the latter is a share of its rows
DIGITS = range(2, 17)


class Sample(NamedTuple):
    values: Floats  # by column and row, in the user's units
    labels: Int32s
    weights: Floats
    classes: Int32s  # the user's, of which a label may stand for many


def in_user_units(winner: Nodes, columns: Columns, unit: float, origin: float) -> Nodes:
    """Its output becomes origin + unit × what it was. Evidence is scaled to lie within ±1."""
    program = winner.copy()
    is_column = program["op"] == nodes.COLUMN
    terms = program[is_column]
    centres, spreads = columns.centres[terms["index"]], columns.spreads[terms["index"]]
    terms["weight"] /= np.where(spreads, spreads, np.inf)
    terms["offset"] = centres + terms["offset"] * spreads
    program[is_column] = terms
    expression = simplified(parsed(program))
    if nodes.RETURNS[expression.op] == nodes.NUMBER:
        expression = simplified(Expression(nodes.ADD, (scaled(expression, unit), constant(origin))))
    program = flattened(expression)
    is_addition = program["op"] == nodes.ADD_TO
    program["weight"][is_addition] /= np.abs(program["weight"][is_addition]).max(initial=1)
    return program


def snapped(program: Nodes, columns: Columns, values: Floats) -> Nodes:
    """Restores the values of columns that float32 blurred, and centres thresholds between them."""
    program = program.copy()

    def restored(column: int, number: float) -> float:
        known = np.append(values[column], 0.0)
        nearest = float(known[np.abs(known / 2 - number / 2).argmin()])
        blur = BLUR * (columns.spreads[column] + abs(number - columns.centres[column]))
        return nearest if abs(nearest - number) <= blur else number

    for at, node in enumerate(program):
        if node["op"] == nodes.COLUMN:
            node["offset"] = node["offset"] and restored(node["index"], node["offset"])
        elif _is_threshold_test(program, at):
            column, op = program[at + 1]["index"], node["op"]
            for place, bound in enumerate(program[at + 2 : at + node["span"]]):
                bound["weight"] = restored(column, bound["weight"])
                if op != nodes.EQUAL:
                    sign = 1 if op == nodes.AT_MOST or place else -1
                    bound["weight"] = sign * _midway(sign * values[column], sign * bound["weight"])
    return program


def _is_threshold_test(program: Nodes, at: int) -> bool:
    """Whether it compares a bare column with constants."""
    if program[at]["op"] not in TRUTHS:
        return False
    subject, *bounds = program[at + 1 : at + program[at]["span"]]
    is_bare = (subject["op"], subject["weight"], subject["offset"]) == (nodes.COLUMN, 1, 0)
    return is_bare and all(bound["op"] == nodes.CONSTANT for bound in bounds)


def _midway(values: Floats, at_most: float) -> float:
    inside, outside = values[values <= at_most], values[values > at_most]
    if not len(inside) or not len(outside):
        return at_most
    middle = float(inside.max() / 2 + outside.min() / 2)
    return middle if middle < outside.min() else at_most


def _weighted(program: Nodes) -> Ints:
    """The terminals that are in no condition."""
    places = np.empty(len(program) + 2, np.int64)
    return np.unique(places[: find_constants(program, places)] // 2)


class Polisher:
    """Rounds each number to the fewest digits that change next to nothing on the sample."""

    def __init__(
        self,
        sample: Sample,
        outputs: int,
        read: Callable[[Floats], Int32s],
        unit: float,
        origin: float,
    ) -> None:
        """`read` turns outputs into labels."""
        self._sample, self._outputs, self._read = sample, outputs, read
        self._unit, self._origin = unit, origin
        self._tiles = tiled(sample.values, np.float64)
        self._class_rows = np.bincount(sample.classes)
        self._class_weights = np.bincount(sample.classes, sample.weights)

    def polished(self, program: Nodes, columns: Columns, max_size: int) -> Nodes:
        self._answers, self._errors = self._outcome(program)
        program = flattened(simplified(parsed(self._without_idle_terms(program))))
        # Weights are rounded first, while their columns are centred and so shift nothing.
        for place in _weighted(program):
            if program[place]["op"] == nodes.COLUMN:
                self._round(program, place, "weight")
        expression, is_near_zero = parsed(program), np.abs(columns.centres) / NEAR < columns.spreads
        offsets = sum(part.op == nodes.COLUMN and bool(part.offset) for part in expression.parts)
        has_room = len(program) + 2 <= max_size and expression.op == nodes.ADD
        if has_room and offsets > 1 and expression.parts[-1].op != nodes.CONSTANT:
            # One constant at the end reads better than one in every term.
            expression = expression._replace(parts=(*expression.parts, constant(0)))
        program = flattened(uncentred(expression, is_near_zero))
        for place, node in enumerate(program):
            self._round(program, place, "weight")
            if node["op"] == nodes.COLUMN:
                self._round(program, place, "offset")
        return program

    def _without_idle_terms(self, program: Nodes) -> Nodes:
        for place in _weighted(program):
            if program[place]["op"] <= nodes.FLAG:
                emptier = program.copy()
                emptier[place]["weight"] = 0
                program = emptier if self._accepts(emptier) else program
        return program

    def _round(self, program: Nodes, place: int, field: str) -> None:
        exact = float(program[place][field])
        for rounded in [0.0] * (field == "offset") + [float(f"{exact:.{n}g}") for n in DIGITS]:
            program[place][field] = rounded
            if rounded == exact or self._accepts(program):
                return
        program[place][field] = exact

    def _accepts(self, program: Nodes) -> bool:
        answers, errors = self._outcome(program)
        with np.errstate(invalid="ignore", over="ignore"):
            sizes = self._unit + np.abs(self._answers - self._origin) / 2
            moved = np.fmin(np.abs(answers - self._answers) / sizes, 1)
        drifts = np.bincount(self._sample.classes, moved)
        if (
            moved.mean() > DRIFT
            or errors.sum() > self._errors.sum() * SLACK
            or (drifts > CLASS_DRIFT * self._class_rows).any()
            or (errors > self._errors + CLASS_SLACK * self._class_weights).any()
        ):
            return False
        self._answers = answers
        return True

    def _outcome(self, program: Nodes) -> tuple[Floats, Floats]:
        """Its number or label for each row, and by class the weight of those that it gets wrong."""
        _, labels, weights, classes = self._sample
        outputs = evaluate(program, self._tiles, len(labels), self._outputs)
        predicted = self._read(outputs)
        answers = outputs[0] if self._outputs == 1 else predicted.astype(float)
        wrong = np.flatnonzero(predicted != labels)
        errors = np.bincount(classes[wrong], weights[wrong], len(self._class_rows))
        return answers, errors.astype(float)
