"""Runs a program over one tile of rows at a time: in float32 to search, in float64 to predict."""

from typing import Any, NamedTuple

import numpy as np

from filone.arrays import Floats
from filone.mining.compiled.buffers import aligned_zeros
from filone.mining.compiled.kernel import inlined_kernel, lean_kernel
from filone.mining.compiled.vectors import where
from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.nodes import Nodes, integer, sibling
from filone.mining.evolution.programs.tiles import TILE, Tiles, load, splat, store


class Registers(NamedTuple):
    values: Tiles  # by node, if it had to leave the registers; a truth is 1 or 0
    slopes: Tiles  # by node: how the root changes with it
    outputs: Tiles  # the root's value, or for an action the evidence by class

    @classmethod
    def of(cls, size: int, outputs: int, dtype: type) -> "Registers":
        tiles = aligned_zeros((2 * size + 1 + outputs, TILE), dtype)
        return cls(tiles[: size + 1], tiles[size + 1 : -outputs], tiles[-outputs:])


def evaluate(programs: Nodes, tiles: Tiles, rows: int, outputs: int = 1) -> Floats:
    """By output and row. Numeric programs may come end to end, and give one output each."""
    results = np.empty((outputs, *tiles.shape[::2]))
    each = outputs if (nodes.RETURNS[programs["op"][:1]] == nodes.ACTION).any() else 1
    registers = Registers.of(int(programs["span"].max(initial=0)), each, np.float64)
    _run_all(programs, tiles, registers, results)
    return results.reshape(outputs, len(tiles) * TILE)[:, :rows]


@lean_kernel
def _run_all(programs: Nodes, tiles: Tiles, registers: Registers, results: Tiles) -> None:
    at, each = integer(0), len(registers.outputs)
    for first in range(0, len(results), each):
        for tile in range(len(tiles)):
            run(programs[at:], tiles[tile], registers)
            for output in range(each):
                store(results[first + output], tile, load(registers.outputs, output))
        at = sibling(programs, at)


@lean_kernel
def run(program: Nodes, columns: Tiles, registers: Registers) -> None:
    values, slopes, outputs = registers
    store(outputs, 0, compute(program, columns, values, True))
    if nodes.RETURNS[program[0]["op"]] != nodes.ACTION:
        return
    # With a block read as a sum, an action's slope is 1 for the rows that reach it, and else 0.
    trace(program, values, slopes)
    for label in range(len(outputs)):
        store(outputs, label, splat(outputs, 0.0))
    for at in range(program[0]["span"]):
        node = program[at]
        if node["op"] == nodes.ADD_TO:
            added = load(slopes, at) * node["weight"]
            store(outputs, node["index"], load(outputs, node["index"]) + added)


@inlined_kernel
def compute(program: Nodes, columns: Tiles, values: Tiles, is_traced: bool) -> Any:
    """From the last node to the first, so that a node's first child is still in registers.

    Storing costs more than arithmetic. So a value is stored only when a terminal takes its place,
    or if `trace` will ask for it.
    """
    value, second = splat(values, 0.0), integer(0)
    for at in range(program[0]["span"] - 1, -1, -1):
        node = program[np.uint64(at)]
        op = node["op"]
        if is_traced and (op == nodes.MULTIPLY or op == nodes.DIVIDE or op >= nodes.IF):
            store(values, at + 1, value)
        # Only tests of equality, which compile to one jump.
        if op == nodes.COLUMN:
            store(values, at + 1, value)
            value = (load(columns, node["index"]) - node["offset"]) * node["weight"]
        elif op == nodes.FLAG or op == nodes.IS:
            store(values, at + 1, value)
            value = where(load(columns, node["index"]) == node["offset"], node["weight"], 0.0)
        elif op == nodes.CONSTANT or op == nodes.ADD_TO:
            store(values, at + 1, value)
            value = splat(values, node["weight"])
        elif op == nodes.LABEL:
            store(values, at + 1, value)
            value = splat(values, node["index"])
        elif op == nodes.ADD or op == nodes.BLOCK:
            value = value + load(values, second)
        elif op == nodes.SUBTRACT:
            value = value - load(values, second)
        elif op == nodes.MULTIPLY:
            value = value * load(values, second)
        elif op == nodes.DIVIDE:
            value = where(load(values, second) == 0.0, 0.0, value / load(values, second))
        elif op == nodes.AT_MOST:
            value = where(value <= load(values, second), 1.0, 0.0)
        elif op == nodes.AT_LEAST:
            value = where(value >= load(values, second), 1.0, 0.0)
        elif op == nodes.EQUAL:
            value = where(value == load(values, second), 1.0, 0.0)
        elif op == nodes.BETWEEN:
            is_below = where(value <= load(values, sibling(program, second)), 1.0, 0.0)
            value = where(value >= load(values, second), is_below, 0.0)
        else:
            third = sibling(program, second)
            value = where(value == 0.0, load(values, third), load(values, second))
        second = sibling(program, at)
    return value


@lean_kernel
def trace(program: Nodes, values: Tiles, slopes: Tiles) -> None:
    """The chain rule, from the root down. Conditions have no slope, and are passed over."""
    store(slopes, 0, splat(slopes, 1.0))
    at = integer(0)
    while at < program[0]["span"]:
        op, first = program[at]["op"], at + 1
        if op >= nodes.ADD:
            slope, second = load(slopes, at), sibling(program, first)
            if op >= nodes.IF:
                fails = load(values, first) == 0.0
                first, second = second, sibling(program, second)
                left, right = where(fails, 0.0, slope), where(fails, slope, 0.0)
            elif op == nodes.MULTIPLY:
                left, right = slope * load(values, second), slope * load(values, first)
            elif op == nodes.DIVIDE:
                divisor = load(values, second)
                is_void = divisor == 0.0
                left = where(is_void, 0.0, slope / divisor)
                right = where(is_void, 0.0, left * (load(values, first) / divisor) * -1.0)
            else:
                left, right = slope, slope * (-1.0 if op == nodes.SUBTRACT else 1.0)
            store(slopes, first, left)
            store(slopes, second, right)
        at = first
