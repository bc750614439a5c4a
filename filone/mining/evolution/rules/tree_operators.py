"""What `gp_rules` does to a tree. Each operator leaves it in disjunctive normal form."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.mining.compiled.bits import count_bits, popcount
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.evolution.rules.covers import (
    COVER,
    GOOD,
    LEFT,
    NO_ROW,
    SPARE,
    Bench,
    any_row,
    copy,
    count_class,
    cover,
    narrow,
    strike,
    take_highest,
    take_sides,
)
from filone.mining.evolution.rules.fitness import Criteria, disorder
from filone.mining.evolution.rules.genes import (
    EMPTY,
    OUTSIDE,
    any_column,
    around,
    below,
    negated,
)
from filone.mining.evolution.rules.grid import Grid
from filone.mining.evolution.rules.trees import (
    AND,
    END,
    GENE,
    KIND,
    NOT,
    OR,
    end_of,
    gene_at,
    literal_at,
    may_bear,
    parent_of,
    read_rules,
    remove,
    repeats_a_column,
    size_of,
    splice,
)
from filone.mining.evolution.rules.tuning import Stakes, grow, seed, tune

ATTEMPTS = 8  # at a legal crossover


class Nursery(NamedTuple):
    """Scratch space for one kernel call."""

    rules: Ints
    tops: Ints  # by rule, like the next two
    hits: Ints
    covered: Ints
    graft: Ints
    ranks: Floats  # by node or by rule

    @classmethod
    def of(cls, grid: Grid, nodes: int) -> "Nursery":
        most_rules, width = nodes // 2 + 1, len(grid.columns) + 1
        graft = np.zeros((3 * width + 1, 2), np.int64)
        rules = np.empty((most_rules, width), np.int64)
        tops, hits, covered = np.empty((3, most_rules), np.int64)
        return cls(rules, tops, hits, covered, graft, np.empty(nodes))


@lean_kernel
def cross(mother: Ints, father: Ints, child: Ints, random: Generator) -> None:
    """`child` starts as the mother, and stays so if no legal graft is found."""
    for _ in range(ATTEMPTS):
        node = 1 + below(size_of(mother) - 1, random)
        donor = 1 + below(size_of(father) - 1, random)
        if may_bear(mother[parent_of(mother, node), KIND], father[donor, KIND]):
            fits = splice(child, node, end_of(mother, node), father[donor : end_of(father, donor)])
            if fits and not repeats_a_column(child):
                return
            for place in range(len(mother)):
                copy(mother[place], child[place])


@lean_kernel
def plant(grid: Grid, tree: Ints, label: int, bench: Bench, random: Generator) -> None:
    """The smallest tree: one condition that an example meets."""
    take_sides(grid, label, grid.everyone, bench)
    place, row = any_column(grid, random), any_row(bench.sets[GOOD], random)
    tree[0, KIND], tree[1, KIND], tree[2, KIND] = OR, place, END
    tree[1, GENE] = around(grid, place, row, random)


@lean_kernel
def regrow(
    grid: Grid,
    tree: Ints,
    label: int,
    tunes: bool,
    stakes: Stakes,
    bench: Bench,
    nursery: Nursery,
    random: Generator,
) -> None:
    """A new rule from an uncovered example, beside the others or in place of one; or else a new
    condition in place of part of a rule."""
    rules = read_rules(grid, tree, nursery.rules, nursery.tops)
    chosen, draw = below(rules, random), random.random()
    top, rule, adds = nursery.tops[chosen], nursery.rules[rules], draw < 0.6
    absent = rules if draw < 0.3 else chosen
    _take_sides_without(grid, nursery.rules[:rules], absent, label, bench)
    row = any_row(bench.sets[GOOD], random)
    if row == NO_ROW:
        return
    if draw < 0.8:
        seed(grid, rule, row, random)
        if tunes:
            grow(grid, rule, stakes, bench, random)
        _write_rule(grid, tree, top, top if adds else end_of(tree, top), rule, nursery.graft)
        return
    node, place = top + below(end_of(tree, top) - top, random), any_column(grid, random)
    for other in range(top, end_of(tree, top)):
        if tree[other, KIND] == place and not node <= other < end_of(tree, node):
            return
    gene = around(grid, place, row, random)
    nursery.graft[0, KIND] = NOT
    nursery.graft[1, KIND], nursery.graft[1, GENE] = place, gene
    splice(tree, node, end_of(tree, node), nursery.graft[int(random.random() < 0.7) : 2])


@lean_kernel
def retune(
    grid: Grid,
    tree: Ints,
    label: int,
    stakes: Stakes,
    bench: Bench,
    nursery: Nursery,
    random: Generator,
) -> None:
    """Adds, changes or drops one condition of one rule, as suits the rows that no other covers."""
    rules = read_rules(grid, tree, nursery.rules, nursery.tops)
    chosen = below(rules, random)
    top, rule = nursery.tops[chosen], nursery.rules[chosen]
    _take_sides_without(grid, nursery.rules[:rules], chosen, label, bench)
    tune(grid, rule, stakes, bench, random)
    _write_rule(grid, tree, top, end_of(tree, top), rule, nursery.graft)


@lean_kernel
def prune(
    grid: Grid,
    criteria: Criteria,
    tree: Ints,
    label: int,
    bench: Bench,
    ranks: Floats,
    random: Generator,
) -> None:
    """Removes a condition, by roulette on rank: of n, the least informative has n shares."""
    size, conditions = size_of(tree), 0
    for node in range(size):
        ranks[node] = -np.inf
        if tree[node, KIND] >= 0:
            gene = gene_at(grid, tree, node)
            ranks[node] = _disorder_after(grid, criteria, tree[node, KIND], gene, label, bench)
            conditions += 1
    draw = below(conditions * (conditions + 1) // 2, random)
    for shares in range(conditions, 0, -1):
        terminal, draw = take_highest(ranks[:size]), draw - shares
        if draw < 0:
            remove(tree, literal_at(tree, terminal))
            return


@lean_kernel
def _disorder_after(
    grid: Grid, criteria: Criteria, place: int, gene: int, label: int, bench: Bench
) -> float:
    """The bits that a condition leaves untold of one class: the more, the less it gains."""
    rows = bench.sets[COVER]
    copy(grid.everyone, rows)
    narrow(grid, place, gene, rows, bench.sets[SPARE])
    hits, covered = count_class(grid, label, rows), count_bits(rows)
    misses = criteria.class_rows[label] - hits
    return disorder(hits, covered) + disorder(misses, criteria.rows - covered)


@lean_kernel
def _take_sides_without(grid: Grid, rules: Ints, absent: int, label: int, bench: Bench) -> None:
    left, rows = bench.sets[LEFT], bench.sets[COVER]
    copy(grid.everyone, left)
    for index in range(len(rules)):
        if index != absent:
            cover(grid, rules[index], left, rows, bench.sets[SPARE])
            strike(rows, left)
    take_sides(grid, label, left, bench)


@lean_kernel
def _write_rule(grid: Grid, tree: Ints, start: int, stop: int, rule: Ints, graft: Ints) -> None:
    """In place of those nodes; if they are none, under a new OR beside the rule at `start`."""
    graft[0, KIND], size, conditions = OR, int(start == stop), 0
    for place in range(len(grid.columns)):
        conditions += rule[place] != EMPTY
    if not conditions:
        return
    for place in range(len(grid.columns)):
        gene, column = rule[place], grid.columns[place]
        if gene == EMPTY:
            continue
        conditions -= 1
        if conditions:
            graft[size, KIND], size = AND, size + 1
        if gene & OUTSIDE if column["ordered"] else popcount(gene) > 1:
            graft[size, KIND], size, gene = NOT, size + 1, negated(column, gene)
        graft[size, KIND], graft[size, GENE], size = place, gene, size + 1
    splice(tree, start, stop, graft[:size])
