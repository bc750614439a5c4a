"""The first generation, crossover and mutation. Every child is well typed and within its limits."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.growing import (
    SPARE,
    Grammar,
    draw,
    draw_function,
    grow,
    write,
)
from filone.mining.evolution.programs.nodes import Nodes, integer, link, sibling

ATTEMPTS = 4  # at an operator, before the child goes without it
INSERTION, NUDGE, DELETION = np.cumsum([0.4, 0.25, 0.15])  # the other mutations regrow a subtree


class Nursery(NamedTuple):
    graft: Nodes
    draft: Nodes
    stack: Ints

    @classmethod
    def of(cls, size: int) -> "Nursery":
        room = size + SPARE
        return cls(
            np.zeros(2 * room, nodes.NODE),
            np.zeros(room, nodes.NODE),
            np.zeros((4 * room + 1, 2), np.int64),
        )


@lean_kernel
def found(
    programs: Nodes, deepest: int, grammar: Grammar, nursery: Nursery, random: Generator
) -> None:
    """Ramped half and half: of every depth up to `deepest`, half of them full."""
    for number in range(len(programs)):
        program, depth = programs[number], 1 + number // 2 % deepest
        program[0]["span"], branching = 1, 1.0 if number % 2 else 0.7
        while True:
            start = integer(0)
            size = grow(
                nursery.graft, start, grammar.root, depth, branching, grammar, nursery.stack, random
            )
            if splice(program, start, nursery.graft[:size], grammar.max_depth, nursery):
                break
            depth -= 1


@lean_kernel
def breed(
    parents: Nodes,
    mothers: Ints,
    fathers: Ints,
    children: Nodes,
    mutation_rate: float,
    grammar: Grammar,
    nursery: Nursery,
    random: Generator,
) -> None:
    for number in range(len(children)):
        child, mother = children[number], parents[mothers[number]]
        _copy(mother[: mother[0]["span"]], child, integer(0))
        for _ in range(ATTEMPTS if fathers[number] >= 0 else 0):
            if _cross(child, parents[fathers[number]], grammar.max_depth, nursery, random):
                break
        for _ in range(ATTEMPTS if random.random() < mutation_rate else 0):
            if _mutate(child, grammar, nursery, random):
                break


def shortenings(program: Nodes, most: int) -> Nodes:
    """The programs that come of putting an argument in the place of its function."""
    shorter, count = np.zeros((min(len(program), most), len(program)), nodes.NODE), 0
    for at, (op, span, *_) in enumerate(program.tolist()):
        start = at + 1
        for kind in nodes.TAKES[op, : nodes.ARITY[op]]:
            stop = start + program[start]["span"]
            if kind == nodes.RETURNS[op] and count < most:
                size = _copy(program[:at], shorter[count], 0)
                size = _copy(program[start:stop], shorter[count], size)
                link(shorter[count], _copy(program[at + span :], shorter[count], size))
                count += 1
            start = stop
    return shorter[:count]


@lean_kernel
def _cross(
    child: Nodes, father: Nodes, max_depth: int, nursery: Nursery, random: Generator
) -> bool:
    """Puts a subtree of the father in the place of one of the same type."""
    at, size = draw(random, child[0]["span"]), father[0]["span"]
    for _ in range(size):
        start = draw(random, size)
        if nodes.RETURNS[father[start]["op"]] == nodes.RETURNS[child[at]["op"]]:
            return splice(child, at, father[start : sibling(father, start)], max_depth, nursery)
    return False


@lean_kernel
def _mutate(child: Nodes, grammar: Grammar, nursery: Nursery, random: Generator) -> bool:
    chance, at = random.random(), draw(random, child[0]["span"])
    graft, start = nursery.graft, integer(0)
    if chance < INSERTION:
        at = at if random.random() < 0.75 else start
        size = _wrap(child[at : sibling(child, at)], grammar, nursery, random)
    elif chance < NUDGE:
        return _nudge(child, random)
    elif chance < DELETION:
        size = _hoist(child[at : sibling(child, at)], graft, random)
    else:
        kind, depth = nodes.RETURNS[child[at]["op"]], draw(random, integer(3))
        size = grow(graft, start, kind, depth, 0.7, grammar, nursery.stack, random)
    return size > 0 and splice(child, at, graft[:size], grammar.max_depth, nursery)


@lean_kernel
def _wrap(subtree: Nodes, grammar: Grammar, nursery: Nursery, random: Generator) -> int:
    """Makes it an argument of a new function, in the graft. Returns the graft's size."""
    kind, size = nodes.RETURNS[subtree[0]["op"]], integer(0)
    if kind == nodes.BOOLEAN:
        return size
    op = draw_function(kind, random)
    write(nursery.graft, size, op, size, 0.0, 0.0)
    size, kept = size + 1, nodes.ARITY[op] - 1 - draw(random, integer(2))
    for child in range(nodes.ARITY[op]):
        if size > len(nursery.draft):
            return 0
        if child == kept:
            size = _copy(subtree, nursery.graft, size)
        else:
            kind, depth = nodes.TAKES[op, child], integer(1)
            branching = 0.8 if op == nodes.BLOCK else 0.4  # a bare action would only be a bias
            size = grow(nursery.graft, size, kind, depth, branching, grammar, nursery.stack, random)
    return size


@lean_kernel
def _hoist(subtree: Nodes, graft: Nodes, random: Generator) -> int:
    """Puts one of its last two arguments in the graft, if of its type. Returns the graft's size."""
    op, at = subtree[0]["op"], integer(1)
    if op < nodes.ADD or nodes.RETURNS[op] == nodes.BOOLEAN:
        return 0
    for _ in range(nodes.ARITY[op] - 1 - draw(random, integer(2))):
        at = sibling(subtree, at)
    return _copy(subtree[at : sibling(subtree, at)], graft, integer(0))


@lean_kernel
def _nudge(program: Nodes, random: Generator) -> bool:
    """Moves a constant by a step of any order of magnitude. Thresholds get most of the turns."""
    size = program[0]["span"]
    for _ in range(size):
        node = program[draw(random, size)]
        op = node["op"]
        is_weighted = op == nodes.COLUMN or op == nodes.FLAG or op == nodes.ADD_TO
        if op == nodes.CONSTANT or (is_weighted and random.random() < 0.3):
            step = (2 * random.random() - 1) * math.exp(1 - 5 * random.random())
            node["weight"] += step
            return True
    return False


@lean_kernel
def splice(program: Nodes, at: int, graft: Nodes, max_depth: int, nursery: Nursery) -> bool:
    """Puts the graft in the place of a subtree, unless that would pass a limit."""
    old_size, end, draft = program[0]["span"], sibling(program, at), nursery.draft
    size = at + len(graft) + old_size - end
    if size > len(program):
        return False
    _copy(program[end:old_size], draft, _copy(graft, draft, _copy(program[:at], draft, integer(0))))
    link(draft, size)
    ends, depth = nursery.stack, 0
    for place in range(size):
        while depth and ends[depth - 1, 0] <= place:
            depth -= 1
        if depth > max_depth:
            return False
        ends[depth, 0] = sibling(draft, place)
        depth += 1
    _copy(draft[:size], program, integer(0))
    return True


@lean_kernel
def _copy(source: Nodes, target: Nodes, at: int) -> int:
    for place in range(len(source)):
        target[at + place] = source[place]
    return at + len(source)
