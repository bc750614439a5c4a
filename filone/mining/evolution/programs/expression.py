"""A program as nested tuples, which are easier than an array to rewrite and to print."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.nodes import Nodes


class Expression(NamedTuple):
    """A sum or a block has any number of parts, taken from left to right."""

    op: int
    parts: tuple["Expression", ...] = ()
    source: int = 0  # a node's index: its column or class
    weight: float = 0.0
    offset: float = 0.0


def constant(value: float) -> Expression:
    return Expression(nodes.CONSTANT, weight=value + 0.0)  # −0 is 0


def parsed(program: Nodes) -> Expression:
    stack: list[Expression] = []
    for op, _, *fields in reversed(nodes.trimmed(program).tolist()):
        parts = tuple(stack.pop() for _ in range(nodes.ARITY[op]))
        if op in (nodes.ADD, nodes.BLOCK) and parts[0].op == op:
            parts = (*parts[0].parts, parts[1])
        stack.append(Expression(op, parts, *fields))
    return stack[0]


def flattened(expression: Expression) -> Nodes:
    program = np.array(list(_records(expression)), nodes.NODE)
    nodes.link(program, len(program))
    return program


def _records(expression: Expression) -> Iterator[tuple[int, int, int, float, float]]:
    op, parts = expression.op, expression.parts
    repeats = len(parts) - 1 if op in (nodes.ADD, nodes.BLOCK) else 1
    yield from [(op, 0, expression.source, expression.weight, expression.offset)] * repeats
    for part in parts:
        yield from _records(part)
