"""BIRCH's tree of clustering features (Zhang, Ramakrishnan and Livny 1996).

A feature is kept as its count, mean and squared deviations. That says what the textbook's N, LS and
SS do, without losing every digit far from the origin.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from filone.arrays import Bools, Floats, Ints
from filone.mining.clustering.distances import Metric, first_least, measure_from
from filone.mining.compiled.kernel import inlined_kernel, kernel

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

    @classmethod
    def unpacked(cls, arrays: Mapping[str, Any]) -> "Tree":
        tree = cls(*(arrays[f"tree_{name}"] for name in cls._fields))
        if tree.means.ndim == 3:  # older models hold the vacant places too
            return tree
        nodes, places = tree.counts.shape
        means = np.zeros((nodes, tree.means.shape[1], places))
        means.swapaxes(1, 2)[tree._is_entry()] = tree.means
        return tree._replace(means=means)

    def packed(self) -> dict[str, Any]:
        """To be stored: without unused nodes, nor the means of vacant places, which are half."""
        used = Tree._make([*(part[: self.state[NODES]] for part in self[:-1]), self.state])
        used = used._replace(means=used.means.swapaxes(1, 2)[used._is_entry()])
        return {f"tree_{name}": part for name, part in used._asdict().items()}

    def leaves(self) -> Features:
        at = nodes, places = np.nonzero(self._is_entry() & (self.children == LEAF))
        return Features(self.counts[at], self.means[nodes, :, places].copy(), self.squares[at])

    def _is_entry(self) -> Bools:
        is_used = np.arange(len(self.sizes)) < self.state[NODES]
        is_entry: Bools = np.arange(self.counts.shape[1]) < (self.sizes * is_used)[:, None]
        return is_entry


@kernel
def insert(
    tree: Tree, new: Features, first: int, threshold: float, most_entries: int, metric: Metric
) -> int:
    """Inserts from `first` on, until entries or nodes run out. Returns the first left out."""
    counts, means, squares, children, sizes, state = tree
    path, gaps = np.empty((len(sizes), 2), np.int64), np.empty(counts.shape[1])
    for feature in range(first, len(new.counts)):
        count, square, node, depth = new.counts[feature], new.squares[feature], state[ROOT], 0
        if state[ENTRIES] > most_entries:
            return feature
        while True:
            size = sizes[node]
            place, least = _nearest_entry(means, node, size, new.means, feature, metric, gaps)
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
            _split_upwards(tree, path, depth, metric)
    return len(new.counts)


@inlined_kernel
def _nearest_entry(
    means: Floats, node: int, size: int, points: Floats, row: int, metric: Metric, gaps: Floats
) -> tuple[int, float]:
    if not size:
        return 0, 0.0
    measure_from(points[row], means[node], 0, metric, gaps[:size])
    place = first_least(gaps[:size])
    return place, gaps[place]


@kernel
def _clear(counts: Floats, means: Floats, squares: Floats, node: int, place: int) -> None:
    counts[node, place] = squares[node, place] = 0
    for column in range(means.shape[1]):
        means[node, column, place] = 0


@kernel
def _split_upwards(tree: Tree, path: Ints, depth: int, metric: Metric) -> None:
    sizes, state = tree.sizes, tree.state
    while depth and sizes[path[depth - 1, 0]] == tree.counts.shape[1]:
        depth -= 1
        node, sibling = path[depth, 0], state[NODES]
        state[NODES] += 1
        _divide(tree, node, sibling, metric)
        if depth:
            parent, place = path[depth - 1, 0], path[depth - 1, 1]
        else:
            parent, place = state[NODES], 0
            state[ROOT], state[NODES], sizes[parent] = parent, parent + 1, 1
        _summarise(tree, node, parent, place)
        _summarise(tree, sibling, parent, sizes[parent])
        sizes[parent] += 1


@kernel
def _gaps_within(tree: Tree, node: int, metric: Metric) -> Floats:
    """Between each two of its entries."""
    means, gaps = tree.means[node], np.empty((tree.sizes[node], tree.sizes[node]))
    for place in range(len(gaps)):
        measure_from(means[:, place], means, 0, metric, gaps[place])
    return gaps


@kernel
def _divide(tree: Tree, node: int, sibling: int, metric: Metric) -> None:
    """The two farthest entries part, and each other one follows the nearer."""
    counts, means, squares, children, sizes, _ = tree
    gaps, widest, stays, leaves = _gaps_within(tree, node, metric), -1.0, 0, 0
    for a in range(len(gaps)):
        for b in range(a):
            if gaps[a, b] > widest:
                widest, stays, leaves = gaps[a, b], b, a
    sizes[node] = sizes[sibling] = 0
    for place in range(len(gaps)):
        home = sibling if gaps[place, leaves] < gaps[place, stays] or place == leaves else node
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
def merged_diameters(tree: Tree, metric: Metric) -> Floats:
    """For each leaf entry, the least diameter that it would have with another in its node."""
    counts, _, squares, children, _, state = tree
    diameters, found = np.full(state[ENTRIES], np.inf), 0
    for node in range(state[NODES]):
        if children[node, 0] != LEAF:
            continue
        gaps = _gaps_within(tree, node, metric)
        for a in range(len(gaps)):
            for b in range(len(gaps)):
                joined = counts[node, a] + counts[node, b]
                between = gaps[a, b] * counts[node, a] * counts[node, b] / joined
                spread = squares[node, a] + squares[node, b] + between
                if a != b:
                    diameters[found] = min(diameters[found], np.sqrt(2 * spread / (joined - 1)))
            found += 1
    return diameters
