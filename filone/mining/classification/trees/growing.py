"""Grows a tree on threads: large nodes column by column, then the subtrees beneath them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from filone.arrays import Ints
from filone.mining.classification.trees.search.best import CANDIDATE, Records, search
from filone.mining.classification.trees.search.entries import ROW_MASK
from filone.mining.classification.trees.search.groups import Histogram
from filone.mining.classification.trees.search.impurity import Tally
from filone.mining.classification.trees.splitting import (
    NODE,
    Bench,
    Growth,
    Marks,
    assess,
    grow_subtree,
    partition,
    split,
)
from filone.mining.context import Context

SUBTREE_CELLS = 100_000  # a smaller node is split faster than threads can share it out
SUBTREES_A_THREAD = 4


class Grown(NamedTuple):
    nodes: Records  # in pre-order
    rows: Ints  # in such an order that each node's `start` and `stop` enclose its own


def grow(growth: Growth, context: Context) -> Grown:
    """Reorders the entries. Where the work is divided has no effect on the tree."""
    entries = growth.columns.entries
    columns, rows = entries.shape
    subtree_rows = max(
        SUBTREE_CELLS // columns, rows // (SUBTREES_A_THREAD * context.threads.count)
    )
    root = np.array([(0, rows, 0, -1, np.nan, 0, 0, False, False)], NODE)
    if rows <= subtree_rows:  # as in each of a small job's hundred validation trees
        return Grown(_subtree(growth, _bench(growth), root, _room(rows)), entries[0] & ROW_MASK)
    benches = [_bench(growth) for _ in range(context.threads.count)]
    pieces: list[Records] = []
    subtrees: dict[int, int] = {}  # rows, by place among the pieces
    waiting, done = [root], 0
    while waiting:
        pieces.append(piece := waiting.pop())
        size = int(piece[0]["stop"] - piece[0]["start"])
        if size <= subtree_rows:
            subtrees[len(pieces) - 1] = size
            done += size
        else:
            context.progress(0.3 * done / rows, "Growing the tree")
            waiting += list(_split_together(growth, benches, piece, context)[:, None])

    def finish(places: list[int]) -> None:
        bench, room = benches.pop(), _room(max(subtrees[place] for place in places))
        for place in places:
            pieces[place] = _subtree(growth, bench, pieces[place], room).copy()
        benches.append(bench)

    context.stage(0.3, 1).map(finish, _batches(subtrees, subtree_rows // 4), "Growing the tree")
    nodes = np.concatenate([piece.view(np.uint8) for piece in pieces]).view(NODE)  # a plain copy
    return Grown(nodes, entries[0] & ROW_MASK)


def _room(rows: int) -> Records:
    """For a stack of nodes and for the grown ones, among which empty leaves count too."""
    return np.empty((2, 3 * rows + 1), NODE)


def _subtree(growth: Growth, bench: Bench, root: Records, room: Records) -> Records:
    """A view of the room."""
    stack, grown = room
    stack[:1] = root
    nodes: Records = grown[: grow_subtree(growth, bench, (0, len(bench.candidates)), stack, grown)]
    return nodes


def _batches(sizes: dict[int, int], least: int) -> list[list[int]]:
    """Largest first, so that the threads end together, and the small ones several at a time."""
    batches: list[list[int]] = []
    filled = least
    for place in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if filled >= least:
            batches.append([])
            filled = 0
        batches[-1].append(place)
        filled += sizes[place]
    return batches


def _split_together(
    growth: Growth, benches: list[Bench], piece: Records, context: Context
) -> Records:
    """Splits one node, each thread taking some columns. Returns its children, last first."""
    node, lead, columns = piece[0], benches[0], growth.columns
    stretch = int(node["start"]), int(node["stop"])
    classes = assess(growth, lead.tally, node)
    if not classes:
        return piece[:0]
    tally = lead.tally._replace(present=lead.tally.present[:classes])
    edges = [len(columns.ways) * number // len(benches) for number in range(len(benches) + 1)]
    shares = list(zip(benches, pairwise(edges), strict=True))

    def search_share(share: tuple[Bench, tuple[int, int]]) -> None:
        bench, which = share
        own = tally._replace(left=bench.tally.left)
        search(columns, growth.scoring, own, bench.histogram, stretch, which, lead.candidates)

    def partition_share(share: tuple[Bench, tuple[int, int]]) -> None:
        bench, which = share
        partition(columns.entries, stretch, which, lead.marks, branches, bench.spare)

    context.threads.map(search_share, shares)
    children = np.empty(stretch[1] - stretch[0] + 1, NODE)
    if branches := split(growth, tally, lead, node, children):
        context.threads.map(partition_share, shares)
    return children[:branches].copy()


def _bench(growth: Growth) -> Bench:
    """Sized for the worst case: memory that is never touched costs nothing."""
    columns, rows = growth.columns.values.shape
    classes = len(growth.scoring.weights) + 16  # keeps two threads' counts off one cache line
    marked, *histogram = np.empty((1 + len(Histogram._fields), rows + 2), np.int64)
    return Bench(
        Tally(*np.zeros((3, classes), np.int64)),
        Histogram(*histogram),
        Marks(np.empty(rows, np.int32), marked),
        np.empty(columns, CANDIDATE),
        np.empty(2 * rows + 2, np.int64),
    )
