"""Loveard and Ciesielski's five ways from programs' outputs to classes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s
from filone.mining.evolution.programs import chain, judge, losses, nodes
from filone.mining.evolution.programs.nodes import Nodes
from filone.mining.evolution.programs.task import Breeder, Task, Winner

RANGE_WIDTH = 6.0  # in log-odds, of a static range of average width
ORDERING_ROWS = 4096


class Solution(NamedTuple):
    programs: list[Nodes]
    classes: Int32s  # by rule
    cuts: Floats = np.empty(0)
    slopes: Floats = np.empty(0)


def binary_decomposition(breeder: Breeder) -> Solution:
    order = _peeling_order(breeder)
    # With the last class first, the rows that are left to each program are the pool's first.
    pool, count = breeder.pool(order=order[::-1]), len(order) - 1
    left = np.bincount(pool.labels)[order[::-1]].cumsum()[::-1]

    def link(number: int) -> tuple[Nodes, float]:
        is_claimed = pool.labels[: left[number]] == order[number]
        task = Task(
            *(pool, is_claimed.astype(np.int32), nodes.NUMBER),
            *(_bounds(np.zeros(1)), _measure(breeder)),
            number=number,
            share=(number / count, (number + 1) / count),
        )
        winner = breeder.evolve(task).polished(_by_range(np.zeros(1), np.arange(2, dtype=np.int32)))
        _, labels, weights, _ = winner.sample
        return winner.delivered, chain.calibration(winner.outputs(), labels, weights)

    links = breeder.map(link, count)
    slopes = np.array([slope for _, slope in links])
    return Solution([program for program, _ in links], np.array(order, np.int32), slopes=slopes)


def static_range(breeder: Breeder) -> Solution:
    order, edges = breeder.params.static_ranges(breeder.training.target.labels)
    classes, cuts = np.array(order, np.int32), np.array(edges, float)
    origin = float(cuts[0] / 2 + cuts[-1] / 2) if len(cuts) else 0.0
    unit = float(np.diff(cuts).mean()) / RANGE_WIDTH if len(cuts) > 1 else 1.0
    bounds = _bounds((cuts - origin) / unit)[classes.argsort()]
    task = _whole(breeder, nodes.NUMBER, bounds, _measure(breeder))
    winner = breeder.evolve(task._replace(unit=unit, origin=origin))
    return Solution([winner.polished(_by_range(cuts, classes)).delivered], classes, cuts)


def dynamic_range(breeder: Breeder) -> Solution:
    bounds = np.zeros((len(breeder.training.target.labels), 2))
    winner = breeder.evolve(_whole(breeder, nodes.NUMBER, bounds, judge.SLOT_ERRORS))
    winner = winner.polished(_by_range(*_slots(winner)))
    cuts, classes = _slots(winner)
    return Solution([winner.delivered], classes, cuts)


def class_enumeration(breeder: Breeder) -> Solution:
    cuts = np.arange(1, len(breeder.training.target.labels), dtype=float)
    task = _whole(breeder, nodes.CLASS, _bounds(cuts), judge.ERRORS)
    program = breeder.evolve(task).polished(lambda outputs: outputs[0].astype(np.int32)).delivered
    classes = program["index"][program["op"] == nodes.LABEL]
    return Solution([program], classes, np.arange(1.0, len(classes)))


def evidence_accumulation(breeder: Breeder) -> Solution:
    count = len(breeder.training.target.labels)
    # Where evidence stands for even odds. So a class with none is unlikely, at no cost in nodes.
    bounds = np.full((count, 2), np.log(count) + 1)
    winner = breeder.evolve(_whole(breeder, nodes.ACTION, bounds, _measure(breeder)))
    program = winner.polished(lambda evidence: evidence.argmax(axis=0)).delivered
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


def _peeling_order(breeder: Breeder) -> list[int]:
    counts = breeder.training.class_counts()
    rarest_first = [label for label in counts.argsort(kind="stable").tolist() if counts[label]]
    if len(rarest_first) <= 2:
        return rarest_first
    return chain.peeling_order(breeder.pool(ORDERING_ROWS), rarest_first)


def _whole(breeder: Breeder, root: int, bounds: Floats, measure: int) -> Task:
    pool = breeder.pool()
    return Task(pool, pool.labels, root, bounds, measure)


def _measure(breeder: Breeder) -> int:
    return judge.LOG_LOSS if breeder.params.fitness == "log_loss" else judge.ERRORS


def _bounds(cuts: Floats) -> Floats:
    return np.column_stack([np.append(-np.inf, cuts), np.append(cuts, np.inf)])


def _by_range(cuts: Floats, classes: Int32s) -> Callable[[Floats], Int32s]:
    return lambda outputs: classes[cuts.searchsorted(outputs[0], side="right")]


def _slots(winner: Winner) -> tuple[Floats, Int32s]:
    """As the search filled them, from half of the rows. Neighbours of one class are joined."""
    _, labels, weights, _ = winner.sample
    edges = np.arange(0.5 - losses.REACH, losses.REACH, dtype=float)
    half = slice((len(labels) + 1) // 2)
    slots = edges.searchsorted(winner.outputs()[half], side="right")
    counts, classes = np.zeros((losses.SLOTS, labels.max() + 1)), np.empty(losses.SLOTS, np.int64)
    np.add.at(counts, (slots, labels[half]), weights[half])
    losses.majorities(counts, classes)
    losses.fill_slots(classes)
    changes = np.flatnonzero(np.diff(classes))
    return edges[changes], classes[np.append(changes, -1)].astype(np.int32)
