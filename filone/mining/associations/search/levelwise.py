"""Apriori as Agrawal and Srikant gave it: join, prune and count, one length at a time."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from filone.arrays import Bools, Int32s, Ints
from filone.data.baskets import Baskets
from filone.mining.associations import nodes as tree
from filone.mining.associations.index import CountIndex, holds
from filone.mining.associations.itemsets import TOO_MANY_ITEMSETS
from filone.mining.associations.nodes import MAX_LENGTH, count_of, length_of, node_of
from filone.mining.associations.search import eclat
from filone.mining.associations.search.counting import count_in_place
from filone.mining.associations.search.projection import Database
from filone.mining.compiled.buffers import grown
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context

TASK_ROWS = 512
CANDIDATE_ALLOWANCE = 4  # how many times the limit on rows one pass may hold as candidates


class Level(NamedTuple):
    """The itemsets of one length, in order, each with its rarest item first."""

    rows: Int32s
    parents: Ints  # the row of the level above that each one extends
    counts: Ints

    def where(self, keep: Bools) -> "Level":
        return Level(self.rows[keep], self.parents[keep], self.counts[keep])


class Pass(NamedTuple):
    length: int
    candidates: int
    pruned: int  # candidates that were discarded without being counted
    frequent: int
    baskets: int  # what the pass had to read
    occurrences: int


class Levelwise:
    def __init__(self, baskets: Baskets, min_count: int, context: Context) -> None:
        self.passes: list[Pass] = []
        self._baskets, self._min_count, self._context = baskets, min_count, context
        self._quiet = context.for_part()

    @cached_property
    def _database(self) -> Database:
        return Database.of(self._baskets, self._min_count)

    def mine(self, max_length: int) -> Ints:
        """The same tree as Eclat's."""
        counts = self._baskets.counts
        items = np.flatnonzero(counts >= self._min_count)
        levels = [Level(items[:, None].astype(np.int32), np.zeros_like(items), counts[items])]
        self._record(levels[0], int(np.count_nonzero(counts)), 0)
        while len(levels) < min(max_length, MAX_LENGTH) and len(levels[-1].rows) > 1:
            length = len(levels) + 1
            self._context.progress(1 - 4 / (length + 3), f"Counting itemsets of {length} items")
            level, candidates, pruned = (
                self._pairs(items) if length == 2 else self._next(levels[-1])
            )
            if not candidates:
                break
            levels.append(level)
            self._record(level, candidates, pruned)
            found = sum(len(level.rows) for level in levels)
            self._context.check_rows(found, "frequent itemsets", TOO_MANY_ITEMSETS)
            self._after_pass(level)
        return _as_tree(levels)

    def _pairs(self, items: Ints) -> tuple[Level, int, int]:
        """Every pair of frequent items is a candidate, so they are tallied without being listed."""
        found = eclat.mine(self._baskets, self._min_count, 2, self._quiet)
        is_pair = tree.lengths(found) == 2
        parents, pairs = np.cumsum(~is_pair)[is_pair] - 1, found[is_pair]
        rows = np.column_stack([items[parents], tree.items(pairs)]).astype(np.int32)
        return Level(rows, parents, tree.counts(pairs)), len(items) * (len(items) - 1) // 2, 0

    def _after_pass(self, level: Level) -> None:
        pass

    def _next(self, level: Level) -> tuple[Level, int, int]:
        index = CountIndex.of_rows(level.rows, len(self._database.counts))
        room, sizes = CANDIDATE_ALLOWANCE * self._context.max_rows, [0]

        def extend(rows: tuple[int, int]) -> tuple[Level, int, int]:
            survivors, joined = _join_and_prune(level.rows, *rows, index, room - sum(sizes))
            sizes.append(len(survivors))
            self._context.check_rows(
                sum(sizes) / CANDIDATE_ALLOWANCE, "candidates", TOO_MANY_ITEMSETS
            )
            return self._frequent(level.rows, survivors), joined, joined - len(survivors)

        levels, joined, pruned = zip(*self._context.threads.map(extend, _tasks(level)), strict=True)
        return concatenated(levels), sum(joined), sum(pruned)

    def _frequent(self, shorter: Int32s, candidates: Ints) -> Level:
        """A candidate is a row of `shorter` over the item that extends it."""
        nodes = _as_nodes(shorter, candidates)
        count_in_place(self._database, nodes)
        return Level(*_survivors(shorter, candidates, nodes, self._min_count))

    def _record(self, level: Level, candidates: int, pruned: int) -> None:
        read = self._baskets.size, len(self._baskets.items)
        self.passes.append(Pass(level.rows.shape[1], candidates, pruned, len(level.rows), *read))


def concatenated(levels: tuple[Level, ...] | list[Level]) -> Level:
    return Level(*map(np.concatenate, zip(*levels, strict=True)))


def _tasks(level: Level) -> list[tuple[int, int]]:
    """Ranges of rows that keep siblings together."""
    parents = level.parents
    starts = np.unique(parents.searchsorted(parents[:: max(TASK_ROWS, len(parents) // 16)]))
    return list(pairwise([*starts.tolist(), len(parents)]))


def _as_tree(levels: list[Level]) -> Ints:
    sizes = [np.ones(len(level.rows), np.int64) for level in levels]  # of each one's subtree
    for depth in range(len(levels) - 1, 0, -1):
        np.add.at(sizes[depth - 1], levels[depth].parents, sizes[depth])
    nodes, places = np.empty(sizes[0].sum(), np.int64), np.array([-1])
    for depth, (rows, parents, counts) in enumerate(levels):
        places = _place(nodes, rows, parents, counts, sizes[depth], places)
    return nodes


@kernel
def _place(
    nodes: Ints, rows: Int32s, parents: Ints, counts: Ints, sizes: Ints, above: Ints
) -> Ints:
    """Writes one level's nodes, each after its parent and its earlier siblings' subtrees."""
    places = np.empty(len(rows), np.int64)
    for row in range(len(rows)):
        follows_sibling = row and parents[row] == parents[row - 1]
        places[row] = (
            places[row - 1] + sizes[row - 1] if follows_sibling else above[parents[row]] + 1
        )
        nodes[places[row]] = node_of(counts[row], rows[row, -1], rows.shape[1])
    return places


@kernel
def _join_and_prune(
    rows: Int32s, first: int, stop: int, index: CountIndex, room: int
) -> tuple[Ints, int]:
    """Joins rows that differ only in their last item, and keeps those with no infrequent subset."""
    tokens, keys, _ = index
    survivors, size, joined = np.empty(1024, np.int64), 0, 0
    last, siblings = rows.shape[1] - 1, first
    for row in range(first, stop):
        key = tokens[rows[row, last]]
        for place in range(last):
            key ^= tokens[rows[row, place]]
            if rows[row, place] != rows[siblings, place]:
                siblings = row
        joined += row - siblings
        while size + row - siblings > len(survivors):
            survivors = grown(survivors, size)
        for sibling in range(siblings, row):
            whole = key ^ tokens[rows[sibling, last]]
            for place in range(last):
                if not holds(keys, whole ^ tokens[np.uint32(rows[row, place])]):
                    break
            else:
                survivors[size] = row << 32 | rows[sibling, last]
                size += 1
        if size > room:
            break
    return survivors[:size], joined


@kernel
def _as_nodes(shorter: Int32s, candidates: Ints) -> Ints:
    """The candidates as the leaves of a prefix tree."""
    length = shorter.shape[1]
    nodes, size, previous = np.empty(len(candidates) * (length + 1), np.int64), 0, -1
    for candidate in candidates:
        row, shared = candidate >> 32, 0
        if row != previous:
            while previous >= 0 and shorter[row, shared] == shorter[previous, shared]:
                shared += 1
            for place in range(shared, length):
                nodes[size] = node_of(0, shorter[row, place], place + 1)
                size += 1
        nodes[size], previous = node_of(0, candidate & 0xFFFFFFFF, length + 1), row
        size += 1
    return nodes[:size]


@kernel
def _survivors(
    shorter: Int32s, candidates: Ints, nodes: Ints, min_count: int
) -> tuple[Int32s, Ints, Ints]:
    length = shorter.shape[1]
    rows = np.empty((len(candidates), length + 1), np.int32)
    parents, counts = np.empty(len(candidates), np.int64), np.empty(len(candidates), np.int64)
    size = leaf = 0
    for node in nodes:
        if length_of(node) > length:
            if count_of(node) >= min_count:
                parents[size], counts[size] = candidates[leaf] >> 32, count_of(node)
                for place in range(length):
                    rows[size, place] = shorter[parents[size], place]
                rows[size, length] = candidates[leaf] & 0xFFFFFFFF
                size += 1
            leaf += 1
    return rows[:size], parents[:size], counts[:size]
