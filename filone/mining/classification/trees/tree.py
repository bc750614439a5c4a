"""A tree as parallel arrays in pre-order, and the way that rows take through it."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.data.labelled import Labelled
from filone.mining.classification.trees.growing import Grown
from filone.mining.classification.trees.search.best import Records
from filone.mining.classification.trees.sorting import heapsort
from filone.mining.compiled.buffers import grown as enlarged
from filone.mining.compiled.kernel import kernel, lean_kernel

BELOW, ABOVE, GAP = range(3)  # a node's ways onward
_LANES = 64  # rows that descend side by side, so that their waits for memory overlap


class Tree(NamedTuple):
    """The node after a split is its default child, for a category that it does not list."""

    parents: Int32s
    columns: Int32s  # −1 in a leaf
    thresholds: Floats  # NaN unless a number is tested
    onward: Int32s  # by node, the child for BELOW, ABOVE and GAP
    list_starts: Ints  # by node, into the next two
    listed_codes: Ints  # ascending within a node
    listed_children: Ints


def link(grown: Grown, training: Labelled) -> Tree:
    nodes, count = grown.nodes, len(grown.nodes)
    parents, siblings = np.zeros((2, count), np.int32)
    onward, starts = np.zeros((count, 3), np.int32), np.zeros(count + 1, np.int64)
    _link_children(nodes, parents, siblings, onward)
    seen_in = np.zeros(training.most_labels, np.int32)
    listed = _list_categories(nodes, grown.rows, training.values, siblings, seen_in, starts)
    columns, thresholds = nodes["column"].copy(), nodes["threshold"].copy()
    return Tree(parents, columns, thresholds, onward, starts, listed >> 32, listed & 0xFFFFFFFF)


@lean_kernel
def _link_children(nodes: Records, parents: Int32s, siblings: Int32s, onward: Int32s) -> None:
    parents[0] = -1
    for index in range(1, len(nodes)):
        node, parent = nodes[index], index - 1
        while nodes[parent]["depth"] >= node["depth"]:
            if nodes[parent]["depth"] == node["depth"]:
                siblings[parent] = index
            parent = parents[parent]
        parents[index] = parent
        onward[parent, ABOVE if node["is_above"] else BELOW] = index
        if node["takes_gaps"]:
            onward[parent, GAP] = index


@kernel
def _list_categories(
    nodes: Records, rows: Ints, values: Floats, siblings: Int32s, seen_in: Int32s, starts: Ints
) -> Ints:
    """Reads each branch's categories off its rows, as code and child in one number."""
    listed, used = np.empty(64, np.int64), 0
    for index in range(len(nodes)):
        column = nodes[index]["column"]
        child = siblings[index + 1] if column >= 0 and np.isnan(nodes[index]["threshold"]) else 0
        while child:
            for row in rows[nodes[child]["start"] : nodes[child]["stop"]]:
                if np.isnan(values[column, row]):
                    continue
                code = int(values[column, row])
                if seen_in[code] != child:
                    if used == len(listed):
                        listed = enlarged(listed, used)
                    seen_in[code], listed[used] = child, code << 32 | np.int64(child)
                    used += 1
            child = siblings[child]
        starts[index + 1] = used
        heapsort(listed[starts[index] : used])
    return listed[:used]


def leaves_of(tree: Tree, values: Floats) -> Int32s:
    """The leaf that each row reaches."""
    leaves = np.zeros(values.shape[1], np.int32)
    _descend(tree, values, leaves, np.empty(_LANES, np.int64))
    return leaves


@lean_kernel
def _descend(tree: Tree, values: Floats, reached: Int32s, moving: Ints) -> None:
    for first in range(0, len(reached) if len(tree.columns) > 1 else 0, _LANES):
        count = min(_LANES, len(reached) - first)
        for lane in range(count):
            moving[lane] = first + lane
        while count:
            lanes, count = count, 0
            for lane in range(lanes):
                row = moving[lane]
                node = reached[row]
                value, threshold = values[tree.columns[node], row], tree.thresholds[node]
                if np.isnan(threshold) and not np.isnan(value):
                    node = _child_for(tree, node, int(value))
                else:
                    node = tree.onward[node, (value > threshold) + GAP * np.isnan(value)]
                reached[row], moving[count] = node, row
                count += tree.columns[node] >= 0


@lean_kernel
def _child_for(tree: Tree, node: int, code: int) -> int:
    place, size = tree.list_starts[node], tree.list_starts[node + 1] - tree.list_starts[node]
    if not size:
        return node + 1
    while size > 1:
        half = size >> 1
        place, size = place + half * (tree.listed_codes[place + half] <= code), size - half
    child: int = tree.listed_children[place]
    return child if tree.listed_codes[place] == code else node + 1
