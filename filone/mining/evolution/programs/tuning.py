"""Fits a program's constants to rows, since evolution finds shapes far sooner than numbers."""

import math
from typing import Any

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import inlined_kernel, lean_kernel
from filone.mining.compiled.vectors import root, total, where
from filone.mining.evolution.programs import losses, nodes
from filone.mining.evolution.programs.interpreter import Registers, run, trace
from filone.mining.evolution.programs.newton import STRIP, Newton, add_curvature, solve
from filone.mining.evolution.programs.nodes import Nodes, integer, sibling
from filone.mining.evolution.programs.rows import WEIGHT, Rows
from filone.mining.evolution.programs.tiles import Tiles, load, store

LARGEST = 1e6  # constant
PULL, USUAL = 0.1, 10.0  # a constant c costs PULL × log(1 + c² / USUAL)
SETTLED = 0.2  # a step that promises to save less loss than this is the last
NOTHING = 0.01  # and one that promises less than this is not taken
SHORTENINGS = 3


@lean_kernel
def find_constants(program: Nodes, places: Ints) -> int:
    """Lists those to tune, and counts them. None is in a condition.

    They are the terminals' weights, and the offsets of factors. Any other offset only shifts a
    sum, and one of those is enough; so is one weight for a product of two terminals.
    """
    at, count, has_shift, unweighted = integer(0), 0, False, -1
    while at < program[0]["span"]:
        op = program[at]["op"]
        if op < nodes.ADD and at != unweighted:
            places[count] = 2 * at
            count += 1
        elif op == nodes.MULTIPLY or op == nodes.DIVIDE:
            unweighted = at + 2 if program[at + 1]["op"] < nodes.ADD else unweighted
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
def tune(program: Nodes, rows: Rows, registers: Registers, newton: Newton, steps: int) -> float:
    """Gauss-Newton steps, each shortened until it helps. Returns the penalised loss."""
    places, before, step, curvature, _, _ = newton
    count = find_constants(program, places)
    loss = penalised_loss(program, rows, registers, places)
    for _step in range(steps):
        for i in range(count):
            before[i] = _constant(program, places[i])
            pull = 2 * PULL / (USUAL + before[i] * before[i])
            step[i], curvature[i], curvature[i, i] = pull * before[i], 0.0, pull
        _add_derivatives(program, rows, registers, newton, count)
        promise = solve(curvature, step, count)
        if not NOTHING < promise < np.inf:
            break
        for attempt in range(SHORTENINGS):
            _move(program, newton, count, 0.25**attempt)
            reached = penalised_loss(program, rows, registers, places)
            if reached < loss:
                loss = reached
                break
        else:
            _move(program, newton, count, 0.0)
            break
        if promise < SETTLED:
            break
    return loss


@lean_kernel
def _move(program: Nodes, newton: Newton, count: int, length: float) -> None:
    for i in range(count):
        value = min(max(newton.before[i] - length * newton.step[i], -LARGEST), LARGEST)
        if newton.places[i] % 2:
            program[newton.places[i] // 2]["offset"] = value
        else:
            program[newton.places[i] // 2]["weight"] = value


@lean_kernel
def find_bends(program: Nodes, rows: Rows, tile: int, outputs: Tiles, bends: Tiles) -> None:
    targets = rows.targets[tile]
    for output in range(len(outputs)):
        if nodes.RETURNS[program[0]["op"]] == nodes.ACTION:
            distance, direction = losses.evidence_miss(outputs, output, targets)
        else:
            distance, direction = losses.miss(load(outputs, 0), targets)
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
        store(bends, 2 * output + 1, root(second * load(targets, WEIGHT)))


@lean_kernel
def _add_derivatives(
    program: Nodes, rows: Rows, registers: Registers, newton: Newton, count: int
) -> None:
    places, _, gradient, curvature, slopes, bends = newton
    is_action, tiles = nodes.RETURNS[program[0]["op"]] == nodes.ACTION, len(rows.columns)
    for tile in range(tiles):
        columns = rows.columns[tile]
        run(program, columns, registers)
        find_bends(program, rows, tile, registers.outputs, bends)
        if not is_action:
            trace(program, registers.values, registers.slopes)
        for i in range(count):
            output = program[places[i] // 2]["index"] if is_action else 0
            slope = _slope(program, places[i], columns, registers.slopes)
            gradient[i] += total(slope * load(bends, 2 * output))
            store(slopes[i], tile % STRIP, slope * load(bends, 2 * output + 1))
        if (tile + 1) % STRIP == 0 or tile + 1 == tiles:
            add_curvature(slopes, count, tile % STRIP + 1, curvature)
    # Evidence for one class has no bearing on the loss of another.
    for i in range(count if is_action else 0):
        for j in range(i + 1, count):
            if program[places[i] // 2]["index"] != program[places[j] // 2]["index"]:
                curvature[i, j] = 0.0


@inlined_kernel
def _slope(program: Nodes, place: int, columns: Tiles, slopes: Tiles) -> Any:
    """How the output changes with a constant."""
    node, slope = program[place // 2], load(slopes, place // 2)
    if place % 2:
        slope = slope * -node["weight"]
    elif node["op"] == nodes.COLUMN:
        slope = slope * (load(columns, node["index"]) - node["offset"])
    elif node["op"] == nodes.FLAG:
        slope = where(load(columns, node["index"]) == node["offset"], slope, 0.0)
    return slope


@lean_kernel
def relabel(
    program: Nodes, rows: Rows, most: int, registers: Registers, counts: Floats, labels: Ints
) -> None:
    """Gives each class terminal the commonest class of the first rows that reach it."""
    size = program[0]["span"]
    for at in range(size):
        if program[at]["op"] == nodes.LABEL:
            # For now it returns the slot of its own place, and its weight keeps its class.
            program[at]["weight"], program[at]["index"] = program[at]["index"], at - losses.REACH
    counts[:size].fill(0.0)
    losses.tally(program, rows, integer(0), min(most, rows.number), registers, counts)
    losses.majorities(counts[:size], labels)
    for at in range(size):
        if program[at]["op"] == nodes.LABEL:
            program[at]["index"] = labels[at] if labels[at] >= 0 else program[at]["weight"]
            program[at]["weight"] = 0.0
