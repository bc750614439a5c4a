"""Cost-complexity pruning: the subtree with the least errors plus a price for each leaf."""

import numpy as np

from filone.arrays import Bools, Floats, Int32s
from filone.data.labelled import Labelled
from filone.mining.classification.trees.growing import Grown
from filone.mining.classification.trees.search.best import Records
from filone.mining.classification.trees.tree import Tree, leaves_of
from filone.mining.compiled.kernel import lean_kernel

FREE = 1e-6  # a price that removes only the splits which correct no error
_PRICES_A_DOUBLING = 3


def prices_for(rows: int) -> Floats:
    """From a leaf that costs next to nothing to one that no tree can afford, in rows."""
    steps = np.arange(-_PRICES_A_DOUBLING, _PRICES_A_DOUBLING * np.log2(rows))
    return np.append(FREE, 1.01 * 2 ** (steps / _PRICES_A_DOUBLING))


def validation_errors(
    grown: Grown, tree: Tree, validation: Labelled, weights: Floats, prices: Floats
) -> Floats:
    """At each price, the pruned tree's errors."""
    leaves, as_leaf = leaves_of(tree, validation.values), np.zeros(len(grown.nodes))
    _errors_as_leaf(grown.nodes, tree.parents, leaves, validation.classes, weights, as_leaf)
    return _prune_at(grown.nodes, prices, as_leaf)[0]


def pruned(grown: Grown, price: float) -> Grown:
    nodes = grown.nodes
    _, is_leaf = _prune_at(nodes, np.array([price]), np.zeros(len(nodes)))
    kept = np.empty(len(nodes), bool)
    _mark_kept(nodes, is_leaf, kept)
    nodes, is_leaf = nodes[kept], is_leaf[kept]
    nodes["column"][is_leaf], nodes["threshold"][is_leaf] = -1, np.nan
    return grown._replace(nodes=nodes)


def _prune_at(nodes: Records, prices: Floats, as_leaf: Floats) -> tuple[Floats, Bools]:
    """The sum of `as_leaf` over the leaves at each price, and the leaves at the last price."""
    costs, sums = np.zeros((2, nodes["depth"].max() + 2, len(prices)))
    is_leaf = np.empty(len(nodes), bool)
    _cheapest_subtrees(nodes, prices, as_leaf, costs, sums, is_leaf)
    return sums[0], is_leaf


@lean_kernel
def _cheapest_subtrees(
    nodes: Records, prices: Floats, as_leaf: Floats, costs: Floats, sums: Floats, is_leaf: Bools
) -> None:
    """Going backwards, a node's children are those a level deeper and not yet accounted for."""
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        depth, has_rows = node["depth"], node["stop"] > node["start"]
        for step in range(len(prices)):
            own, beneath = node["errors"] + prices[step] * has_rows, costs[depth + 1, step]
            is_leaf[index] = ends = (node["column"] < 0) | (own <= beneath)
            costs[depth, step] += own if ends else beneath
            sums[depth, step] += as_leaf[index] if ends else sums[depth + 1, step]
            costs[depth + 1, step] = sums[depth + 1, step] = 0


@lean_kernel
def _errors_as_leaf(
    nodes: Records,
    parents: Int32s,
    leaves: Int32s,
    classes: Int32s,
    weights: Floats,
    errors: Floats,
) -> None:
    for row in range(len(leaves)):
        node, label = leaves[row], classes[row]
        while node >= 0:
            errors[node] += weights[label] * (nodes[node]["majority"] != label)
            node = parents[node]


@lean_kernel
def _mark_kept(nodes: Records, is_leaf: Bools, kept: Bools) -> None:
    deepest = 0
    for index in range(len(nodes)):
        depth = nodes[index]["depth"]
        kept[index] = depth <= deepest
        if kept[index]:
            deepest = depth if is_leaf[index] else depth + 1
