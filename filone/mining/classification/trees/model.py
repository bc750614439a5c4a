"""A tree with what its leaves predict."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.data.labelled import Labelled
from filone.mining.classification.classifier import Decisions
from filone.mining.classification.trees.growing import Grown
from filone.mining.classification.trees.search.best import Records
from filone.mining.classification.trees.tree import Tree, leaves_of
from filone.mining.compiled.kernel import lean_kernel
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
    """A leaf lists only the classes that it has: few, however many there are in all."""

    tree: Tree
    class_count: int
    rules: Int32s  # by node: a leaf's number among the leaves
    classes: Int32s  # by rule
    share_starts: Ints  # by rule, into the next two
    share_classes: Ints
    shares: Floats

    def decide(self, values: Floats) -> Decisions:
        fired = self.rules[leaves_of(self.tree, values)]
        probabilities = np.zeros((len(fired), self.class_count))
        _write_shares(fired, self.share_starts, self.share_classes, self.shares, probabilities)
        return Decisions(self.classes[fired], probabilities, fired)

    def parcel(self) -> Parcel:
        arrays = self._asdict()
        fields = {"class_count": arrays.pop("class_count")}
        return Parcel(fields, arrays.pop("tree")._asdict() | arrays)

    @classmethod
    def of(cls, parcel: Parcel) -> "TreeModel":
        arrays = dict(parcel.arrays)
        tree = Tree(*(arrays.pop(name) for name in Tree._fields))
        return cls(tree, parcel.fields["class_count"], **arrays)

    @classmethod
    def of_census(cls, tree: Tree, census: Census) -> "TreeModel":
        """A leaf that no training row reached speaks for its parent."""
        leaves = np.flatnonzero(tree.columns < 0)
        rules = np.full(len(tree.columns), -1, np.int32)
        rules[leaves] = np.arange(len(leaves))
        is_empty = (census.nodes["start"] == census.nodes["stop"])[leaves]
        counts = census.counts[np.where(is_empty, tree.parents[leaves], leaves)]
        owners, classes = np.divmod(np.flatnonzero(counts), len(census.weights))
        shares = counts[owners, classes] * census.weights[classes]
        shares /= np.bincount(owners, shares)[owners]
        starts = owners.searchsorted(np.arange(len(leaves) + 1))
        majorities = census.nodes["majority"][leaves]
        return cls(tree, len(census.weights), rules, majorities, starts, classes, shares)


@lean_kernel
def _write_shares(
    fired: Int32s, starts: Ints, classes: Ints, shares: Floats, probabilities: Floats
) -> None:
    for row in range(len(fired)):
        for cell in range(starts[fired[row]], starts[fired[row] + 1]):
            probabilities[row, classes[cell]] = shares[cell]
