"""Fits a program's constants to rows, since evolution finds shapes far sooner than numbers."""

import math
from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.compiled.vectors import total, where
from filone.mining.evolution.programs import losses, nodes
from filone.mining.evolution.programs.interpreter import Registers, run, trace
from filone.mining.evolution.programs.nodes import Nodes, integer, sibling
from filone.mining.evolution.programs.rows import WEIGHT, Rows
from filone.mining.evolution.programs.tiles import Tiles, aligned, load, store

LARGEST = 1e6  # constant
PULL, USUAL = 0.1, 10.0  # a constant c costs PULL × log(1 + c² / USUAL)
SETTLED = 0.2  # a step that promises to save less loss than this is the last
SHORTENINGS = 3


class Newton(NamedTuple):
    """Room for one step. All but `bends` are by tuned constant."""

    places: Ints  # twice its node's, plus 1 for an offset
    before: Floats
    step: Floats  # at first the gradient
    curvature: Floats
    slopes: Tiles  # how the output changes with it
    bends: Tiles  # the loss's first and second derivatives, for each output

    @classmethod
    def of(cls, size: int, outputs: int) -> "Newton":
        most = size + 2
        vectors = np.zeros(most, np.int64), np.zeros(most), np.zeros(most)
        return cls(*vectors, np.empty((most, most)), aligned(most), aligned(2 * outputs))


@lean_kernel
def find_constants(program: Nodes, places: Ints) -> int:
    """Lists those to tune, and counts them. None is in a condition.

    They are the terminals' weights, and the offsets of factors. Any other offset only shifts a
    sum, and one of those is enough.
    """
    at, count, has_shift = integer(0), 0, False
    while at < program[0]["span"]:
        op = program[at]["op"]
        if op < nodes.ADD:
            places[count] = 2 * at
            count += 1
        elif op == nodes.MULTIPLY or op == nodes.DIVIDE:
            for factor in (at + 1, sibling(program, at + 1)):
                if program[factor]["op"] == nodes.COLUMN:
                    places[count] = 2 * factor + 1
                    count += 1
        if op == nodes.COLUMN and not has_shift and not _lists(places[:count], 2 * at + 1):
            places[count], has_shift = 2 * at + 1, True
            count += 1
        at = sibling(program, at + 1) if op >= nodes.IF else at + 1
    return count


@lean_kernel
def _lists(places: Ints, place: int) -> bool:
    is_listed = False
    for listed in places:
        is_listed |= listed == place
    return is_listed


@lean_kernel
def _constant(program: Nodes, place: int) -> float:
    node = program[place // 2]
    return node["offset"] if place % 2 else node["weight"]  # type: ignore[no-any-return]


@lean_kernel
def penalised_loss(program: Nodes, rows: Rows, registers: Registers, places: Ints) -> float:
    """The log loss, and a slight pull toward zero that settles constants which the rows do not."""
    loss = losses.log_loss(program, rows, registers)
    for place in places[: find_constants(program, places)]:
        value = _constant(program, place)
        loss += PULL * math.log(1 + value * value / USUAL)
    return loss


@lean_kernel
def tune(program: Nodes, rows: Rows, registers: Registers, newton: Newton, steps: int) -> None:
    """Gauss-Newton steps on the penalised loss, each shortened until it helps."""
    places, before, step, curvature, _, _ = newton
    count = find_constants(program, places)
    loss = penalised_loss(program, rows, registers, places)
    for _step in range(steps):
        for i in range(count):
            before[i] = _constant(program, places[i])
            pull = 2 * PULL / (USUAL + before[i] * before[i])
            step[i], curvature[i, :i], curvature[i, i] = pull * before[i], 0.0, pull
        for tile in range(len(rows.columns)):
            run(program, rows.columns[tile], registers)
            _find_bends(program, rows, tile, registers.outputs, newton.bends)
            _add_derivatives(program, rows.columns[tile], registers, newton, count)
        promise = _solve(curvature, step, count)
        if not promise < np.inf:
            return
        for attempt in range(SHORTENINGS):
            _move(program, newton, count, 0.25**attempt)
            reached = penalised_loss(program, rows, registers, places)
            if reached < loss:
                loss = reached
                break
        else:
            _move(program, newton, count, 0.0)
            return
        if promise < SETTLED:
            return


@lean_kernel
def _move(program: Nodes, newton: Newton, count: int, length: float) -> None:
    for i in range(count):
        value = min(max(newton.before[i] - length * newton.step[i], -LARGEST), LARGEST)
        if newton.places[i] % 2:
            program[newton.places[i] // 2]["offset"] = value
        else:
            program[newton.places[i] // 2]["weight"] = value


@lean_kernel
def _find_bends(program: Nodes, rows: Rows, tile: int, outputs: Tiles, bends: Tiles) -> None:
    targets = rows.targets[tile]
    for output in range(len(outputs)):
        distance, direction = losses.miss(program, targets, outputs, output)
        fade = losses.fading(distance)
        sixth = fade * fade * fade
        sixth = sixth * sixth
        first = where(distance > 0.0, sixth * fade * -0.5 + 1.0, sixth * fade * 0.5)
        second = sixth * (3.5 / losses.FADED)
        # Far on the wrong side the loss is straight, and its true curvature would overshoot.
        second = where(second > first * 0.05, second, first * 0.05)
        store(
            bends,
            2 * output,
            (first - fade * rows.doubt - rows.caution) * direction * load(targets, WEIGHT),
        )
        store(bends, 2 * output + 1, second * load(targets, WEIGHT))


@lean_kernel
def _add_derivatives(
    program: Nodes, columns: Tiles, registers: Registers, newton: Newton, count: int
) -> None:
    """Those of the tile that was just run."""
    places, _, gradient, curvature, slopes, bends = newton
    is_action = nodes.RETURNS[program[0]["op"]] == nodes.ACTION
    if not is_action:
        trace(program, registers.values, registers.slopes)
    for i in range(count):
        node, slope = program[places[i] // 2], load(registers.slopes, places[i] // 2)
        if places[i] % 2:
            slope = slope * -node["weight"]
        elif node["op"] == nodes.COLUMN:
            slope = slope * (load(columns, node["index"]) - node["offset"])
        elif node["op"] == nodes.FLAG:
            slope = where(load(columns, node["index"]) == node["offset"], slope, 0.0)
        store(slopes, i, slope)
        output = node["index"] if is_action else 0
        gradient[i] += total(slope * load(bends, 2 * output))
        bent = slope * load(bends, 2 * output + 1)
        for j in range(i + 1):
            if not is_action or program[places[j] // 2]["index"] == output:
                curvature[i, j] += total(bent * load(slopes, j))


@lean_kernel
def _solve(lower: Floats, vector: Floats, count: int) -> float:
    """By Cholesky, in place. Returns the loss that the step should save, were it quadratic."""
    promise = 0.0
    for i in range(count):
        lower[i, i] *= 1.00001  # float32 sums can leave twin terminals just short of definite
        for j in range(i + 1):
            rest = lower[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            lower[i, j] = rest / lower[j, j] if j < i else math.sqrt(rest)
        for k in range(i):
            vector[i] -= lower[i, k] * vector[k]
        vector[i] /= lower[i, i]
        promise += vector[i] * vector[i] / 2
    for i in range(count - 1, -1, -1):
        for k in range(i + 1, count):
            vector[i] -= lower[k, i] * vector[k]
        vector[i] /= lower[i, i]
    return promise


@lean_kernel
def relabel(program: Nodes, rows: Rows, registers: Registers, counts: Floats, labels: Ints) -> None:
    """Gives each class terminal the commonest class of the rows that reach it."""
    size = program[0]["span"]
    for at in range(size):
        if program[at]["op"] == nodes.LABEL:
            # For now it returns the slot of its own place, and its weight keeps its class.
            program[at]["weight"], program[at]["index"] = program[at]["index"], at - losses.REACH
    counts[:size].fill(0.0)
    losses.tally(program, rows, integer(0), rows.number, registers, counts)
    losses.majorities(counts[:size], labels)
    for at in range(size):
        if program[at]["op"] == nodes.LABEL:
            program[at]["index"] = labels[at] if labels[at] >= 0 else program[at]["weight"]
            program[at]["weight"] = 0.0
