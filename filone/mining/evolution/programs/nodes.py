"""A program is an array of typed nodes in prefix order, so that a subtree is a slice."""

from collections.abc import Callable
from typing import cast

import numpy as np
from numpy.typing import NDArray

from filone.arrays import Bools, Ints
from filone.mining.compiled.kernel import lean_kernel

NODE = np.dtype(
    [("op", "i2"), ("span", "i2"), ("index", "i4"), ("weight", "f8"), ("offset", "f8")], align=True
)

#: One program, or one a row. A root's `span` is its program's size; what follows is padding.
Nodes = NDArray[np.void]

#: Numba compiles a kernel anew for each Python literal that is passed in, but not for these.
integer = cast(Callable[[int], int], np.int64)

NUMBER, BOOLEAN, CLASS, ACTION = map(integer, range(4))

(
    CONSTANT,  # weight
    COLUMN,  # weight × (column[index] − offset)
    FLAG,  # weight if column[index] is the category offset, or else 0
    IS,  # whether column[index] is the category offset; its weight is 1
    LABEL,  # the class index
    ADD_TO,  # adds weight to the evidence for the class index
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    BLOCK,
    AT_MOST,
    AT_LEAST,
    EQUAL,
    BETWEEN,
    IF,
    IF_CLASS,
    IF_ACTION,
) = map(integer, range(18))

#: What each operation returns, and then what it takes.
SIGNATURES = {
    **dict.fromkeys((CONSTANT, COLUMN, FLAG), (NUMBER,)),
    IS: (BOOLEAN,),
    LABEL: (CLASS,),
    ADD_TO: (ACTION,),
    **dict.fromkeys((ADD, SUBTRACT, MULTIPLY, DIVIDE), (NUMBER, NUMBER, NUMBER)),
    BLOCK: (ACTION, ACTION, ACTION),
    **dict.fromkeys((AT_MOST, AT_LEAST, EQUAL), (BOOLEAN, NUMBER, NUMBER)),
    BETWEEN: (BOOLEAN, NUMBER, NUMBER, NUMBER),
    IF: (NUMBER, BOOLEAN, NUMBER, NUMBER),
    IF_CLASS: (CLASS, BOOLEAN, CLASS, CLASS),
    IF_ACTION: (ACTION, BOOLEAN, ACTION, ACTION),
}

RETURNS = np.array([signature[0] for signature in SIGNATURES.values()])
ARITY = np.array([len(signature) - 1 for signature in SIGNATURES.values()])
TAKES = np.array([(*signature[1:], -1, -1, -1)[:3] for signature in SIGNATURES.values()])


@lean_kernel
def sibling(program: Nodes, at: int) -> int:
    """Where the subtree at `at` ends. A node's first child is the next node."""
    return at + integer(program[np.uint64(at)]["span"])  # unsigned, so not checked for a wrap


@lean_kernel
def link(program: Nodes, size: int) -> None:
    """Works out every node's span."""
    for at in range(size - 1, -1, -1):
        end = at + 1
        for _ in range(ARITY[program[at]["op"]]):
            end = sibling(program, end)
        program[at]["span"] = end - at


def trimmed(program: Nodes) -> Nodes:
    return program[: program[0]["span"]].copy()


def columns_read(program: Nodes) -> Ints:
    return np.unique(program["index"][_reads(program)]).astype(np.int64)


def narrowed(program: Nodes, columns: Ints) -> Nodes:
    """For rows that have only those columns."""
    program, reads = program.copy(), _reads(program)
    program["index"][reads] = columns.searchsorted(program["index"][reads])
    return program


def widened(program: Nodes, columns: Ints) -> Nodes:
    program, reads = program.copy(), _reads(program)
    program["index"][reads] = columns[program["index"][reads]]
    return program


def _reads(program: Nodes) -> Bools:
    return (program["op"] >= COLUMN) & (program["op"] <= IS)
