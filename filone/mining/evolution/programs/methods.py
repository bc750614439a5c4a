"""Loveard and Ciesielski's five ways from programs' outputs to classes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s
from filone.mining.evolution.programs import chain, losses, nodes, search
from filone.mining.evolution.programs.nodes import Nodes
from filone.mining.evolution.programs.rows import Columns
from filone.mining.evolution.programs.task import Breeder, Task, Winner

RANGE_WIDTH = 6.0  # in log-odds, of a static range of average width
ORDERING_ROWS = 4096


class Solution(NamedTuple):
    programs: list[Nodes]
    classes: Int32s  # by rule
    cuts: Floats = np.empty(0)
    slopes: Floats = np.empty(0)


def binary_decomposition(breeder: Breeder) -> Solution:
    training = breeder.training
    few = breeder.sample(np.arange(len(training)), training.classes, ORDERING_ROWS)
    columns = Columns.of(training.features, few.values)
    order = chain.peeling_order(columns.standardised(few.values), columns.is_category, few.labels)
    rows, programs, slopes, count = np.arange(len(training)), [], [], len(order) - 1
    for number, label in enumerate(order[:-1]):
        is_claimed = training.classes[rows] == label
        task = Task(
            *(rows, is_claimed.astype(np.int32), nodes.NUMBER),
            *(_bounds(np.zeros(1)), _measure(breeder)),
            number=number,
            share=(number / count, (number + 1) / count),
        )
        winner = breeder.evolve(task).polished(_by_range(np.zeros(1), np.arange(2, dtype=np.int32)))
        programs.append(winner.program)
        slopes.append(chain.calibration(winner.outputs(), *winner.sample[1:]))
        rows = rows[~is_claimed]
    return Solution(programs, np.array(order, np.int32), slopes=np.array(slopes))


def static_range(breeder: Breeder) -> Solution:
    order, edges = breeder.params.static_ranges(breeder.training.target.labels)
    classes, cuts = np.array(order, np.int32), np.array(edges, float)
    origin = float(cuts[0] / 2 + cuts[-1] / 2) if len(cuts) else 0.0
    unit = float(np.diff(cuts).mean()) / RANGE_WIDTH if len(cuts) > 1 else 1.0
    bounds = _bounds((cuts - origin) / unit)[classes.argsort()]
    task = _whole(breeder, nodes.NUMBER, bounds, _measure(breeder))
    winner = breeder.evolve(task._replace(unit=unit, origin=origin))
    return Solution([winner.polished(_by_range(cuts, classes)).program], classes, cuts)


def dynamic_range(breeder: Breeder) -> Solution:
    bounds = np.zeros((len(breeder.training.target.labels), 2))
    winner = breeder.evolve(_whole(breeder, nodes.NUMBER, bounds, search.SLOT_ERRORS))
    winner = winner.polished(_by_range(*_slots(winner)))
    cuts, classes = _slots(winner)
    return Solution([winner.program], classes, cuts)


def class_enumeration(breeder: Breeder) -> Solution:
    cuts = np.arange(1, len(breeder.training.target.labels), dtype=float)
    task = _whole(breeder, nodes.CLASS, _bounds(cuts), search.ERRORS)
    program = breeder.evolve(task).polished(lambda outputs: outputs[0].astype(np.int32)).program
    classes = program["index"][program["op"] == nodes.LABEL]
    return Solution([program], classes, np.arange(1.0, len(classes)))


def evidence_accumulation(breeder: Breeder) -> Solution:
    count = len(breeder.training.target.labels)
    # Where evidence stands for even odds. So a class with none is unlikely, at no cost in nodes.
    bounds = np.full((count, 2), np.log(count) + 1)
    winner = breeder.evolve(_whole(breeder, nodes.ACTION, bounds, _measure(breeder)))
    program = winner.polished(lambda evidence: evidence.argmax(axis=0)).program
    return Solution([program], np.arange(count, dtype=np.int32))


METHODS = {
    method.__name__: method
    for method in (
        binary_decomposition,
        static_range,
        dynamic_range,
        class_enumeration,
        evidence_accumulation,
    )
}


def _whole(breeder: Breeder, root: int, bounds: Floats, measure: int) -> Task:
    return Task(np.arange(len(breeder.training)), breeder.training.classes, root, bounds, measure)


def _measure(breeder: Breeder) -> int:
    return search.LOG_LOSS if breeder.params.fitness == "log_loss" else search.ERRORS


def _bounds(cuts: Floats) -> Floats:
    return np.column_stack([np.append(-np.inf, cuts), np.append(cuts, np.inf)])


def _by_range(cuts: Floats, classes: Int32s) -> Callable[[Floats], Int32s]:
    return lambda outputs: classes[cuts.searchsorted(outputs[0], side="right")]


def _slots(winner: Winner) -> tuple[Floats, Int32s]:
    """As the search filled them, from half of the rows. Neighbours of one class are joined."""
    _, labels, weights = winner.sample
    edges = np.arange(0.5 - losses.REACH, losses.REACH, dtype=float)
    half = slice((len(labels) + 1) // 2)
    slots = edges.searchsorted(winner.outputs()[half], side="right")
    counts, classes = np.zeros((losses.SLOTS, labels.max() + 1)), np.empty(losses.SLOTS, np.int64)
    np.add.at(counts, (slots, labels[half]), weights[half])
    losses.majorities(counts, classes)
    losses.fill_slots(classes)
    changes = np.flatnonzero(np.diff(classes))
    return edges[changes], classes[np.append(changes, -1)].astype(np.int32)
