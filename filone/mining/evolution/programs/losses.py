"""How badly a program does on training rows, in three measures."""

import math
from typing import Any

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import inlined_kernel, lean_kernel
from filone.mining.compiled.vectors import absolute, add_product, total, where
from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.interpreter import Registers, compute, run
from filone.mining.evolution.programs.nodes import Nodes, integer
from filone.mining.evolution.programs.rows import HIGH, LABEL, LOW, WEIGHT, Rows
from filone.mining.evolution.programs.tiles import TILE, Tiles, load, splat, store

REACH = 250  # of dynamic range's slots, on each side of zero
SLOTS = 2 * REACH + 1

# log(1 + exp(miss)) is, to within 0.02 and with no exponential, max(miss, 0) + log(2) × fade⁸,
# where fade falls in a line from 1 at no miss to 0 at FADED on either side.
FADED = 16 * math.log(2)


@inlined_kernel
def miss(value: Any, targets: Tiles) -> Any:
    """How far a number is past the nearest edge of its range; and 1 if upward, or else −1."""
    under, over = load(targets, LOW) - value, value - load(targets, HIGH)
    return where(over > under, over, under), where(over > under, 1.0, -1.0)


@inlined_kernel
def evidence_miss(outputs: Tiles, label: int, targets: Tiles) -> Any:
    """Evidence should be above an edge for the row's class, and below it for the rest."""
    direction = where(load(targets, LABEL) == label, -1.0, 1.0)
    return (load(outputs, label) - load(targets, LOW)) * direction, direction


@inlined_kernel
def fading(distance: Any) -> Any:
    fade = add_product(absolute(distance), -1 / FADED, 1.0)
    return where(fade > 0.0, fade, 0.0)


@inlined_kernel
def _row_losses(distance: Any, rows: Rows) -> Any:
    square, is_right = fading(distance) * fading(distance), distance < 0.0
    power = square * square
    loss = distance * where(is_right, -rows.caution, 1 - rows.caution)
    loss = add_product(power * power, math.log(2), loss)
    # Doubt levels off, or a step would beat the smooth formula that it tests.
    doubt = rows.doubt * FADED / 2
    return add_product(square - 1.0, where(is_right, -doubt, doubt), loss)


@lean_kernel
def log_loss(program: Nodes, rows: Rows, registers: Registers) -> float:
    """Takes the miss for the log-odds of an error. NaN if the program overflows."""
    sums = splat(rows.targets, 0.0)
    for tile in range(len(rows.columns)):
        columns, targets = rows.columns[tile], rows.targets[tile]
        if nodes.RETURNS[program[0]["op"]] == nodes.ACTION:
            run(program, columns, registers)
            for label in range(len(registers.outputs)):
                distance, _ = evidence_miss(registers.outputs, label, targets)
                sums = add_product(_row_losses(distance, rows), load(targets, WEIGHT), sums)
        else:
            distance, _ = miss(compute(program, columns, registers.values, False), targets)
            sums = add_product(_row_losses(distance, rows), load(targets, WEIGHT), sums)
    return total(sums)  # type: ignore[no-any-return]


@lean_kernel
def errors(program: Nodes, rows: Rows, registers: Registers) -> float:
    sums, outputs = splat(rows.targets, 0.0), registers.outputs
    for tile in range(len(rows.columns)):
        run(program, rows.columns[tile], registers)
        targets, value = rows.targets[tile], load(outputs, 0)
        weights = load(targets, WEIGHT)
        if nodes.RETURNS[program[0]["op"]] == nodes.ACTION:
            winner = splat(outputs, 0.0)
            for label in range(1, len(outputs)):
                leads = load(outputs, label) > value
                winner, value = (
                    where(leads, label, winner),
                    where(leads, load(outputs, label), value),
                )
            sums = sums + where(winner == load(targets, LABEL), 0.0, weights)
        else:
            if_above = where(value < load(targets, HIGH), 0.0, weights)
            sums = sums + where(value >= load(targets, LOW), if_above, weights)
    return total(sums)  # type: ignore[no-any-return]


@lean_kernel
def tally(
    program: Nodes, rows: Rows, start: int, stop: int, registers: Registers, counts: Floats
) -> None:
    """Adds some of the rows to `counts`, by slot and label."""
    outputs = registers.outputs
    for tile in range(start // TILE, -(-stop // TILE)):
        run(program, rows.columns[tile], registers)
        slots = load(outputs, 0) + (REACH + 0.5)
        slots = where(slots < len(counts) - 1, slots, len(counts) - 1)
        store(outputs, 0, where(slots > 0.0, slots, 0.0))
        targets = rows.targets[tile]
        for lane in range(max(start - tile * TILE, 0), min(stop - tile * TILE, TILE)):
            slot, label = np.uint32(outputs[0, lane]), np.uint32(targets[LABEL, lane])
            counts[slot, label] += targets[WEIGHT, lane]


@lean_kernel
def majorities(counts: Floats, labels: Ints) -> None:
    """By slot; −1 for one that is empty."""
    for slot in range(len(counts)):
        labels[slot], most = -1, 0.0
        for label in range(counts.shape[1]):
            if counts[slot, label] > most:
                labels[slot], most = label, counts[slot, label]


@lean_kernel
def fill_slots(labels: Ints) -> None:
    """An empty slot copies the nearest that is not; of two as near, the lower."""
    last = -1
    for slot in range(len(labels) + 1):
        if slot == len(labels) or labels[slot] >= 0:
            for empty in range(last + 1, slot):
                goes_down = slot == len(labels) or (last >= 0 and empty - last <= slot - empty)
                labels[empty] = labels[last if goes_down else slot]
            last = slot


@lean_kernel
def slot_errors(
    program: Nodes, rows: Rows, registers: Registers, counts: Floats, labels: Ints
) -> float:
    """Half of the rows give the slots their classes, and the others are scored.

    Each change of class between slots is one more rule to read, and counts as an error.
    """
    half = (rows.number + 1) // 2
    counts.fill(0.0)
    tally(program, rows, integer(0), half, registers, counts)
    majorities(counts, labels)
    fill_slots(labels)
    counts.fill(0.0)
    tally(program, rows, half, rows.number, registers, counts)
    wrong = 0.0
    for slot in range(SLOTS):
        counts[slot, labels[slot]] = 0.0
        in_slot = 0.5 * (slot > 0 and labels[slot] != labels[slot - 1])
        for label in range(counts.shape[1]):
            in_slot += counts[slot, label]
        wrong += in_slot
    return 2 * wrong
