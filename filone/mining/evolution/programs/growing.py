"""Random subtrees of a given type."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Bools, Floats, Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.nodes import Nodes, integer
from filone.mining.evolution.programs.tiles import TILE, Tiles

#: By type, its functions, each as often as it is likely.
FUNCTIONS = np.array(
    [
        [nodes.ADD] * 5 + [nodes.SUBTRACT, nodes.DIVIDE] + [nodes.MULTIPLY] * 2 + [nodes.IF] * 3,
        [nodes.AT_MOST] * 5 + [nodes.AT_LEAST] * 4 + [nodes.BETWEEN] * 2 + [nodes.EQUAL],
        [nodes.IF_CLASS] * 12,
        [nodes.BLOCK] * 5 + [nodes.IF_ACTION] * 7,
    ]
)
SPARE = 8  # nodes that growing may write beyond its limit


class Grammar(NamedTuple):
    root: int  # its type
    max_depth: int
    rows: Tiles  # thresholds and categories are drawn from them
    examples: Ints  # the rows to draw, each as often as it is listed
    columns: Ints  # those worth using
    is_category: Bools
    zeros: Floats  # by column, the offset that undoes its centring
    labels: Ints  # those that occur


@lean_kernel
def draw(random: Generator, count: int) -> int:
    return int(random.random() * count)


@lean_kernel
def write(program: Nodes, at: int, op: int, index: int, weight: float, offset: float) -> None:
    node = program[at]
    node["op"], node["index"], node["weight"], node["offset"] = op, index, weight, offset


@lean_kernel
def draw_value(grammar: Grammar, column: int, random: Generator) -> float:
    row = grammar.examples[draw(random, len(grammar.examples))]
    return np.float64(grammar.rows[row // TILE, column, row % TILE])


@lean_kernel
def draw_function(kind: int, random: Generator) -> int:
    return FUNCTIONS[kind, draw(random, FUNCTIONS.shape[1])]  # type: ignore[no-any-return]


@lean_kernel
def _plant(program: Nodes, at: int, kind: int, grammar: Grammar, random: Generator) -> int:
    """A terminal; but as a number has no boolean one, it is compared with values that it takes."""
    column = grammar.columns[draw(random, len(grammar.columns))]
    value, weight, chance = (
        draw_value(grammar, column, random),
        2 * random.random() - 1,
        random.random(),
    )
    if kind == nodes.CLASS or kind == nodes.ACTION:
        label = grammar.labels[draw(random, len(grammar.labels))]
        op = nodes.LABEL if kind == nodes.CLASS else nodes.ADD_TO
        write(program, at, op, label, weight if kind == nodes.ACTION else 0.0, 0.0)
    elif kind == nodes.NUMBER and chance < 0.25:
        write(program, at, nodes.CONSTANT, integer(0), weight, 0.0)
    elif grammar.is_category[column]:
        op = nodes.FLAG if kind == nodes.NUMBER else nodes.IS
        write(program, at, op, column, weight if kind == nodes.NUMBER else 1.0, value)
    elif kind == nodes.NUMBER:
        offset = 0.0 if chance < 0.7 else value if chance < 0.85 else grammar.zeros[column]
        write(program, at, nodes.COLUMN, column, weight, offset)
    else:
        op, other = draw_function(kind, random), draw_value(grammar, column, random)
        write(program, at, op, integer(0), 0.0, 0.0)
        write(program, at + 1, nodes.COLUMN, column, 1.0, 0.0)
        if op == nodes.BETWEEN:
            write(program, at + 3, nodes.CONSTANT, integer(0), max(value, other), 0.0)
            value = min(value, other)
        write(program, at + 2, nodes.CONSTANT, integer(0), value, 0.0)
        return at + 1 + nodes.ARITY[op]  # type: ignore[no-any-return]
    return at + 1


@lean_kernel
def grow(
    program: Nodes,
    at: int,
    kind: int,
    depth: int,
    branching: float,
    grammar: Grammar,
    pending: Ints,
    random: Generator,
) -> int:
    """Writes a subtree from `at`, and returns its end, which is too far if it has no room.

    Above `depth` a node is a function with the chance `branching`. `pending` is for scratch.
    """
    pending[0, 0], pending[0, 1], waiting = kind, depth, 1
    while waiting and at <= len(program) - SPARE:
        waiting -= 1
        kind, depth = pending[waiting, 0], pending[waiting, 1]
        # Most conditions test one column: those are easy to read, and seldom constant.
        if depth <= 0 or random.random() >= (branching / 4 if kind == nodes.BOOLEAN else branching):
            at = _plant(program, at, kind, grammar, random)
            continue
        op = draw_function(kind, random)
        write(program, at, op, integer(0), 0.0, 0.0)
        at += 1
        for child in range(nodes.ARITY[op] - 1, -1, -1):
            pending[waiting, 0], pending[waiting, 1] = nodes.TAKES[op, child], depth - 1
            waiting += 1
    return at
