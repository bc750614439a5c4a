"""BIRCH's tree of clustering features (Zhang, Ramakrishnan and Livny 1996).

A feature is kept as its count, mean and squared deviations. That says what the textbook's N, LS and
SS do, without losing every digit far from the origin.
"""

from typing import Any, NamedTuple

import numpy as np

from filone.arrays import Floats, Ints
from filone.mining.compiled.kernel import kernel

LEAF = -1
ROOT, NODES, ENTRIES = range(3)


class Features(NamedTuple):
    counts: Floats
    means: Floats
    squares: Floats  # the sum of squared distances from the mean


class Tree(NamedTuple):
    """By node and place. A node has one spare place, for the entry that makes it split."""

    counts: Floats
    means: Floats  # by node, column and place
    squares: Floats
    children: Ints  # LEAF for an entry of a leaf
    sizes: Ints  # by node
    state: Ints  # the root, and how many nodes and leaf entries there are

    @classmethod
    def empty(cls, branching: int, columns: int) -> "Tree":
        shape = 16, branching + 1
        means, sizes = np.zeros((16, columns, branching + 1)), np.zeros(16, np.int64)
        return cls(
            np.zeros(shape),
            means,
            np.zeros(shape),
            np.full(shape, LEAF),
            sizes,
            np.array([0, 1, 0]),
        )

    def enlarged(self) -> "Tree":
        doubled: list[Any] = [np.concatenate([part, part]) for part in self[:-1]]
        return Tree._make([*doubled, self.state])

    def trimmed(self) -> "Tree":
        used: list[Any] = [part[: self.state[NODES]] for part in self[:-1]]
        return Tree._make([*used, self.state])

    def leaves(self) -> Features:
        used = self.state[NODES]
        is_entry = np.arange(self.counts.shape[1]) < self.sizes[:used, None]
        at = nodes, places = np.nonzero(is_entry & (self.children[:used] == LEAF))
        return Features(self.counts[at], self.means[nodes, :, places].copy(), self.squares[at])


@kernel
def insert(tree: Tree, new: Features, first: int, threshold: float, most_entries: int) -> int:
    """Inserts from `first` on, until entries or nodes run out. Returns the first left out."""
    counts, means, squares, children, sizes, state = tree
    path, gaps = np.empty((len(sizes), 2), np.int64), np.empty(counts.shape[1])
    for feature in range(first, len(new.counts)):
        count, square, node, depth = new.counts[feature], new.squares[feature], state[ROOT], 0
        if state[ENTRIES] > most_entries:
            return feature
        while True:
            size, place = sizes[node], 0
            for other in range(size):
                gaps[other] = 0
            for column in range(means.shape[1]):
                own = new.means[feature, column]
                for other in range(size):
                    gaps[other] += (means[node, column, other] - own) ** 2
            least = gaps[0]
            for other in range(size):
                place = other if gaps[other] < least else place
                least = min(least, gaps[other])
            path[depth, 0], path[depth, 1] = node, place
            depth += 1
            if not size or children[node, place] == LEAF:
                break
            node = children[node, place]
        if state[NODES] + depth + 1 > len(sizes):
            return feature

        joined = counts[node, place] + count
        spread = squares[node, place] + square + least * counts[node, place] * count / joined
        if not size or 2 * spread > threshold**2 * (joined - 1):
            _clear(counts, means, squares, node, size)
            path[depth - 1, 1], children[node, size], sizes[node] = size, LEAF, size + 1
            state[ENTRIES] += 1
        for level in range(depth):
            node, place = path[level, 0], path[level, 1]
            share, gap = count / (counts[node, place] + count), 0.0
            for column in range(means.shape[1]):
                offset = new.means[feature, column] - means[node, column, place]
                means[node, column, place] += offset * share
                gap += offset**2
            squares[node, place] += square + gap * counts[node, place] * share
            counts[node, place] += count
        if sizes[node] == counts.shape[1]:
            _split_upwards(tree, path, depth)
    return len(new.counts)


@kernel
def _clear(counts: Floats, means: Floats, squares: Floats, node: int, place: int) -> None:
    counts[node, place] = squares[node, place] = 0
    for column in range(means.shape[1]):
        means[node, column, place] = 0


@kernel
def _split_upwards(tree: Tree, path: Ints, depth: int) -> None:
    sizes, state = tree.sizes, tree.state
    while depth and sizes[path[depth - 1, 0]] == tree.counts.shape[1]:
        depth -= 1
        node, sibling = path[depth, 0], state[NODES]
        state[NODES] += 1
        _divide(tree, node, sibling)
        if depth:
            parent, place = path[depth - 1, 0], path[depth - 1, 1]
        else:
            parent, place = state[NODES], 0
            state[ROOT], state[NODES], sizes[parent] = parent, parent + 1, 1
        _summarise(tree, node, parent, place)
        _summarise(tree, sibling, parent, sizes[parent])
        sizes[parent] += 1


@kernel
def gap_between(means: Floats, node: int, a: int, b: int) -> float:
    gap = 0.0
    for column in range(means.shape[1]):
        gap += (means[node, column, a] - means[node, column, b]) ** 2
    return gap


@kernel
def _divide(tree: Tree, node: int, sibling: int) -> None:
    """The two farthest entries part, and each other one follows the nearer."""
    counts, means, squares, children, sizes, _ = tree
    size, widest, stays, leaves = sizes[node], -1.0, 0, 0
    for a in range(size):
        for b in range(a):
            gap = gap_between(means, node, a, b)
            if gap > widest:
                widest, stays, leaves = gap, b, a
    homes = np.empty(size, np.int64)
    for place in range(size):
        is_nearer = gap_between(means, node, place, leaves) < gap_between(means, node, place, stays)
        homes[place] = sibling if is_nearer or place == leaves else node
    sizes[node] = sizes[sibling] = 0
    for place, home in enumerate(homes):
        at = sizes[home]
        counts[home, at], squares[home, at] = counts[node, place], squares[node, place]
        children[home, at], sizes[home] = children[node, place], at + 1
        for column in range(means.shape[1]):
            means[home, column, at] = means[node, column, place]


@kernel
def _summarise(tree: Tree, node: int, parent: int, place: int) -> None:
    counts, means, squares, children, sizes, _ = tree
    total = spread = 0.0
    for entry in range(sizes[node]):
        total += counts[node, entry]
        spread += squares[node, entry]
    for column in range(means.shape[1]):
        origin, offset = means[node, column, 0], 0.0
        for entry in range(sizes[node]):
            offset += counts[node, entry] * (means[node, column, entry] - origin) / total
        for entry in range(sizes[node]):
            spread += counts[node, entry] * (means[node, column, entry] - origin - offset) ** 2
        means[parent, column, place] = origin + offset
    counts[parent, place], squares[parent, place], children[parent, place] = total, spread, node


@kernel
def merged_diameters(tree: Tree) -> Floats:
    """For each leaf entry, the least diameter that it would have with another in its node."""
    counts, means, squares, children, sizes, state = tree
    diameters, found = np.full(state[ENTRIES], np.inf), 0
    for node in range(state[NODES]):
        for a in range(sizes[node] if children[node, 0] == LEAF else 0):
            for b in range(sizes[node]):
                joined = counts[node, a] + counts[node, b]
                between = (
                    gap_between(means, node, a, b) * counts[node, a] * counts[node, b] / joined
                )
                spread = squares[node, a] + squares[node, b] + between
                if a != b:
                    diameters[found] = min(diameters[found], np.sqrt(2 * spread / (joined - 1)))
            found += 1
    return diameters
