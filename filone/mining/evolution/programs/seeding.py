"""Sums built a term at a time, for the first generation to start from.

Blind search spends most of its generations on finding such a sum. Here the slope of the loss picks
each term, from hundreds drawn at random.
"""

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.compiled.vectors import total
from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.breeding import Nursery, splice
from filone.mining.evolution.programs.growing import SPARE, Grammar, grow, write
from filone.mining.evolution.programs.interpreter import Registers, compute
from filone.mining.evolution.programs.judge import Judge
from filone.mining.evolution.programs.nodes import Nodes, integer, link
from filone.mining.evolution.programs.tiles import Tiles, load, splat

DRAWN, TRIED = 600, 4  # terms for each rung
STEPS = 3  # of tuning
LUCK = 4.0  # about the loss that the best of so many useless terms saves
PATIENCE = 2  # rungs that may fail
TERM_SIZE = 7 + SPARE


def first_rung(max_size: int) -> Nodes:
    """A program that always says zero."""
    seeds = np.zeros((1, max_size), nodes.NODE)
    seeds[0, 0] = nodes.CONSTANT, 1, 0, 0, 0
    return seeds


def climb(seeds: Nodes, size: int, judge: Judge, grammar: Grammar, random: Generator) -> Nodes:
    """Adds terms to the first seed, up to `size` nodes. Returns the best sum, then all others."""
    best, tried, failures = seeds[:1].copy(), [seeds], 0
    nursery, cost = Nursery.of(seeds.shape[1]), judge.costs(best, 4 * STEPS)[0]
    luck = LUCK * min(judge.price, 1)  # where nodes are free, so is luck
    while failures < PATIENCE and (room := size - best[0, 0]["span"]) > 1:
        terms = _promising(best[0], room - 1, judge, grammar, nursery.stack, random)
        sums = _sums(best[0], terms, grammar.max_depth, nursery)
        costs = judge.costs(sums, STEPS)
        savings = (cost - costs - luck) / (sums["span"][:, 0] - best[0, 0]["span"])
        tried.append(sums)
        if savings.max(initial=0) > 0:
            best = sums[[savings.argmax()]]
            cost = judge.costs(best, STEPS)[0]
        else:
            failures += 1
    return np.concatenate([best, *tried[::-1]])


def _promising(
    program: Nodes, room: int, judge: Judge, grammar: Grammar, stack: Ints, random: Generator
) -> Nodes:
    """The terms that should save most loss for their nodes."""
    terms, gains = np.zeros((DRAWN, TERM_SIZE), nodes.NODE), np.zeros(DRAWN)
    _draw_terms(terms, grammar, stack, random)
    values = Registers.of(TERM_SIZE, 1, np.float32).values
    _foresee(terms, judge.rows.columns, judge.bends(program), values, gains)
    sizes = terms["span"][:, 0]
    useful = np.flatnonzero((sizes <= room) & (gains > 0) & (gains < np.inf))
    # Terms that differ only in weights or offsets gain the same: the shortest stands for them.
    useful = useful[sizes[useful].argsort(kind="stable")]
    useful = useful[np.unique(np.log(gains[useful]).round(2), return_index=True)[1]]
    best: Ints = useful[((sizes[useful] + 1) / gains[useful]).argsort(kind="stable")[:TRIED]]
    return terms[best]


def _sums(program: Nodes, terms: Nodes, max_depth: int, nursery: Nursery) -> Nodes:
    """Each term joins the smallest branch of the sum, which keeps it shallow."""
    at, spans = 0, program["span"].tolist()
    while program[at]["op"] == nodes.ADD:
        at = min(at + 1, at + 1 + spans[at + 1], key=spans.__getitem__)
    sums: Nodes = np.tile(program, (len(terms), 1))
    graft = nursery.graft
    graft[0], fits = (nodes.ADD, 0, 0, 0, 0), []
    for term, each in zip(map(nodes.trimmed, terms), sums, strict=True):
        # It starts out silent, so tuning can only gain on the program.
        term["weight"][{nodes.IF: -2, nodes.MULTIPLY: 1}.get(term[0]["op"], 0)] = 0
        size = 1 + len(term) + spans[at]
        graft[1 : 1 + len(term)], graft[1 + len(term) : size] = term, program[at : at + spans[at]]
        fits.append(splice(each, at, graft[:size], max_depth, nursery))
    return sums.compress(fits, axis=0)


@lean_kernel
def _draw_terms(terms: Nodes, grammar: Grammar, stack: Ints, random: Generator) -> None:
    """In turn a terminal, a product of two, and a step at a test."""
    zero = integer(0)
    for number in range(len(terms)):
        term, shape = terms[number], number % 3
        kind, size = nodes.BOOLEAN if shape == 2 else nodes.NUMBER, integer(shape > 0)
        write(term, zero, nodes.IF if shape == 2 else nodes.MULTIPLY, zero, 0.0, 0.0)
        for _ in range(2 if shape == 1 else 1):
            size = grow(term, size, kind, zero, 0.0, grammar, stack, random)
        if shape == 2:
            write(term, size, nodes.CONSTANT, zero, 1.0, 0.0)
            write(term, size + 1, nodes.CONSTANT, zero, 0.0, 0.0)
            size += 2
        link(term, size)


@lean_kernel
def _foresee(terms: Nodes, columns: Tiles, bends: Tiles, values: Tiles, gains: Floats) -> None:
    """What one Newton step on each term's weight and a constant would save."""
    all_first = all_second = 0.0
    for tile in range(len(bends)):
        all_first += total(load(bends[tile], 0))
        all_second += total(load(bends[tile], 1) * load(bends[tile], 1))
    for number in range(len(terms)):
        first = second = square = splat(values, 0.0)
        for tile in range(len(bends)):
            value = compute(terms[number], columns[tile], values, False)
            bent = value * load(bends[tile], 1) * load(bends[tile], 1)
            first = first + value * load(bends[tile], 0)
            second, square = second + bent, square + bent * value
        mean = total(second) / all_second
        # The last part keeps a constant term, whose variance is only rounding, from winning.
        variance = total(square) * 1.001 - mean * total(second)
        gains[number] = (total(first) - mean * all_first) ** 2 / variance / 2
