"""Fits a program's constants to rows, since evolution finds shapes far sooner than numbers."""

import math
from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.programs import losses, nodes
from filone.mining.evolution.programs.interpreter import Registers, run, trace
from filone.mining.evolution.programs.nodes import Nodes, sibling
from filone.mining.evolution.programs.rows import WEIGHT, Rows
from filone.mining.evolution.programs.tiles import Tiles, aligned, load, store, total, where

HEAVIEST = 1e6  # weight
SETTLED = 0.2  # a step that promises to save less loss than this is the last
SHORTENINGS = 3


class Newton(NamedTuple):
    """Room for one step. All but `bends` are by tuned terminal."""

    places: Ints
    before: Floats
    step: Floats  # at first the gradient
    curvature: Floats
    bends: Tiles  # the loss's first and second derivatives, for each output

    @classmethod
    def of(cls, size: int, outputs: int) -> "Newton":
        vectors = np.zeros(size, np.int64), np.zeros(size), np.zeros(size)
        return cls(*vectors, np.zeros((size, size)), aligned(2 * outputs))


@lean_kernel
def find_weights(program: Nodes, places: Ints) -> int:
    """Lists the terminals that are in no condition, and counts them."""
    at, count = np.int64(0), 0
    while at < program[0]["span"]:
        if program[at]["op"] < nodes.ADD:
            places[count] = at
            count += 1
        at = sibling(program, at + 1) if program[at]["op"] >= nodes.IF else at + 1
    return count


@lean_kernel
def ridged_loss(
    program: Nodes, rows: Rows, registers: Registers, places: Ints, ridge: float
) -> float:
    squares = 0.0
    for place in places[: find_weights(program, places)]:
        squares += program[place]["weight"] * program[place]["weight"]
    return losses.log_loss(program, rows, registers) + ridge / 2 * squares


@lean_kernel
def tune(
    program: Nodes, rows: Rows, registers: Registers, newton: Newton, ridge: float, steps: int
) -> None:
    """Gauss-Newton steps on the ridged log loss, each shortened until it helps."""
    places, before, step, curvature, _ = newton
    count = find_weights(program, places)
    loss = ridged_loss(program, rows, registers, places, ridge)
    for _step in range(steps):
        for i in range(count):
            before[i] = program[places[i]]["weight"]
            step[i] = ridge * before[i]
            curvature[i, :i], curvature[i, i] = 0.0, ridge
        for tile in range(len(rows.columns)):
            _add_derivatives(
                program, rows.columns[tile], rows.targets[tile], registers, newton, count
            )
        promise = _solve(curvature, step, count)
        if not promise < np.inf:
            return
        for attempt in range(SHORTENINGS + 1):
            length = 0.25**attempt if attempt < SHORTENINGS else 0.0
            for i in range(count):
                weight = before[i] - length * step[i]
                program[places[i]]["weight"] = min(max(weight, -HEAVIEST), HEAVIEST)
            if length == 0.0:
                return
            reached = ridged_loss(program, rows, registers, places, ridge)
            if reached < loss:
                loss = reached
                break
        if promise < SETTLED:
            return


@lean_kernel
def _add_derivatives(
    program: Nodes, columns: Tiles, targets: Tiles, registers: Registers, newton: Newton, count: int
) -> None:
    values, slopes, outputs = registers
    places, _, gradient, curvature, bends = newton
    run(program, columns, registers)
    is_action = nodes.RETURNS[program[0]["op"]] == nodes.ACTION
    if not is_action:
        trace(program, values, slopes)
    for output in range(len(outputs)):
        distance, direction = losses.miss(program, targets, outputs, output)
        fade = losses.fading(distance)
        sixth = fade * fade * fade
        sixth = sixth * sixth
        first = where(distance > 0.0, sixth * fade * -0.5 + 1.0, sixth * fade * 0.5)
        second = sixth * (3.5 / losses.FADED)
        # Far on the wrong side the loss is straight, and an honest curvature would overshoot.
        second = where(second > first * 0.05, second, first * 0.05)
        store(bends, 2 * output, first * direction * load(targets, WEIGHT))
        store(bends, 2 * output + 1, second * load(targets, WEIGHT))
    for i in range(count):
        node, slope = program[places[i]], load(slopes, places[i])
        if node["op"] == nodes.COLUMN:
            slope = slope * (load(columns, node["index"]) - node["offset"])
        elif node["op"] == nodes.FLAG:
            slope = where(load(columns, node["index"]) == node["offset"], slope, 0.0)
        store(slopes, places[i], slope)
        output = node["index"] if is_action else 0
        gradient[i] += total(slope * load(bends, 2 * output))
        bent = slope * load(bends, 2 * output + 1)
        for j in range(i + 1):
            if not is_action or program[places[j]]["index"] == output:
                curvature[i, j] += total(bent * load(slopes, places[j]))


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
    losses.tally(program, rows, np.int64(0), rows.number, registers, counts)
    losses.majorities(counts[:size], labels)
    for at in range(size):
        if program[at]["op"] == nodes.LABEL:
            program[at]["index"] = labels[at] if labels[at] >= 0 else program[at]["weight"]
            program[at]["weight"] = 0.0
