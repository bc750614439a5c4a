"""A tree with what its leaves predict."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s
from filone.data.labelled import Labelled
from filone.mining.classification.classifier import Decisions
from filone.mining.classification.trees.growing import Grown
from filone.mining.classification.trees.tree import Tree, leaves_of
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.compiled.tree_search import Records
from filone.mining.context import Parcel


class Census(NamedTuple):
    """The training rows that reach each node."""

    nodes: Records
    counts: Int32s  # by node and class
    weights: Floats  # by class


def census_of(grown: Grown, tree: Tree, training: Labelled, weights: Floats) -> Census:
    counts = np.zeros((len(grown.nodes), len(weights)), np.int32)
    _count(grown.nodes, tree.parents, training.classes[grown.rows], counts)
    return Census(grown.nodes, counts, weights)


@lean_kernel
def _count(nodes: Records, parents: Int32s, classes: Int32s, counts: Int32s) -> None:
    for index in range(len(nodes) - 1, -1, -1):
        if nodes[index]["column"] < 0:
            for label in classes[nodes[index]["start"] : nodes[index]["stop"]]:
                counts[index, label] += 1
        for label in range(counts.shape[1] if index else 0):
            counts[parents[index], label] += counts[index, label]


class TreeModel(NamedTuple):
    tree: Tree
    rules: Int32s  # by node: a leaf's number among the leaves
    classes: Int32s  # by rule
    probabilities: Floats  # by rule and class

    def decide(self, values: Floats) -> Decisions:
        fired = self.rules[leaves_of(self.tree, values)]
        return Decisions(self.classes[fired], self.probabilities.take(fired, axis=0), fired)

    def parcel(self) -> Parcel:
        arrays = self._asdict()
        return Parcel(arrays=arrays.pop("tree")._asdict() | arrays)

    @classmethod
    def of_census(cls, tree: Tree, census: Census) -> "TreeModel":
        """A leaf that no training row reached speaks for its parent."""
        leaves = np.flatnonzero(tree.columns < 0)
        rules = np.full(len(tree.columns), -1, np.int32)
        rules[leaves] = np.arange(len(leaves))
        is_empty = (census.nodes["start"] == census.nodes["stop"])[leaves]
        shares = census.counts[np.where(is_empty, tree.parents[leaves], leaves)] * census.weights
        shares /= shares.sum(axis=1, keepdims=True)
        return cls(tree, rules, census.nodes["majority"][leaves], shares)

    @classmethod
    def of(cls, parcel: Parcel) -> "TreeModel":
        arrays = {
            name: np.require(array, None, ["C", "W"]) for name, array in parcel.arrays.items()
        }
        return cls(Tree(*(arrays.pop(name) for name in Tree._fields)), **arrays)
