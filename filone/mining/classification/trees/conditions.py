"""What a row must be like to take each branch: by itself, and merged with the tests above it."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Bools, Int32s, Ints
from filone.mining.classification.trees.search.best import Records
from filone.mining.classification.trees.tree import Tree
from filone.mining.compiled.kernel import lean_kernel

MOST_LISTED = 100  # a rule refers to its node for more values, or rules would outgrow the data


class Categories(NamedTuple):
    codes: list[int] | None  # None if there are too many to list
    excluded: bool  # whether it is every other value that passes, unseen ones too


class Conditions(NamedTuple):
    """By node, on the column that its parent tests. The root's means nothing."""

    columns: Int32s
    above: Int32s  # the split whose threshold a number must exceed, or −1
    at_most: Int32s  # the split whose threshold it must not exceed, or −1
    gaps: Bools  # whether a missing value passes
    categories: dict[int, Categories]


class Paths(NamedTuple):
    """For each leaf, the last node on its path for each column that is tested there."""

    starts: Ints
    nodes: Int32s


def listed_codes(tree: Tree) -> dict[int, list[int]]:
    """By child. A default child lists none."""
    listed: dict[int, list[int]] = {}
    for child, code in zip(tree.listed_children.tolist(), tree.listed_codes.tolist(), strict=True):
        listed.setdefault(child, []).append(code)
    return listed


def own_conditions(tree: Tree, nodes: Records, listed: dict[int, list[int]]) -> Conditions:
    parents, is_above = tree.parents, nodes["is_above"]
    by_category, thresholds = np.isnan(tree.thresholds[parents]), tree.thresholds[parents]
    categories = {}
    starts, children = tree.list_starts.tolist(), np.flatnonzero(by_category)[1:]
    for node, parent in zip(children.tolist(), parents[children].tolist(), strict=True):
        is_default = node == parent + 1
        codes = (
            tree.listed_codes[starts[parent] : starts[parent + 1]][: MOST_LISTED + 1].tolist()
            if is_default
            else listed.get(node, [])
        )
        categories[node] = Categories(codes if len(codes) <= MOST_LISTED else None, is_default)
    return Conditions(
        tree.columns[parents],
        np.where(is_above, parents, -1),
        np.where(~is_above & np.isfinite(thresholds), parents, -1),
        nodes["takes_gaps"].copy(),
        categories,
    )


def merged_conditions(tree: Tree, nodes: Records, own: Conditions) -> tuple[Conditions, Paths]:
    columns, depths = tree.columns.max() + 1, nodes["depth"][tree.columns < 0]
    paths = Paths(
        np.zeros(len(depths) + 1, np.int64), np.empty(depths.clip(0, columns).sum(), np.int32)
    )
    above, at_most, gaps = own.above.copy(), own.at_most.copy(), own.gaps.copy()
    earlier, (latest, tested) = np.empty(len(nodes), np.int32), np.full((2, columns), -1, np.int32)
    _merge(tree.parents, tree.columns, above, at_most, gaps, earlier, latest, tested, paths)
    categories: dict[int, Categories] = {}
    for (node, mine), before in zip(
        own.categories.items(), earlier[list(own.categories)].tolist(), strict=True
    ):
        categories[node] = _both(categories[before], mine) if before >= 0 else mine
    return Conditions(own.columns, above, at_most, gaps, categories), paths


def condition_count(tree: Tree, nodes: Records) -> int:
    """Over all rules. It depends only on which columns are tested, so the bounds are left blank."""
    blank = Conditions(tree.columns, tree.parents, tree.parents, np.zeros(len(nodes), bool), {})
    return int(merged_conditions(tree, nodes, blank)[1].starts[-1])


def _both(before: Categories, mine: Categories) -> Categories:
    if not mine.excluded:
        return mine  # its values reached the split, so they passed every test before
    if before.codes is None or mine.codes is None:
        return Categories(None, before.excluded)
    if not before.excluded:
        return Categories(sorted(set(before.codes).difference(mine.codes)), excluded=False)
    codes = sorted(before.codes + mine.codes)
    return Categories(codes if len(codes) <= MOST_LISTED else None, excluded=True)


@lean_kernel
def _merge(
    parents: Int32s,
    columns: Int32s,
    above: Int32s,
    at_most: Int32s,
    gaps: Bools,
    earlier: Int32s,
    latest: Int32s,
    tested: Int32s,
    paths: Paths,
) -> None:
    """Walks the tree with the columns `tested` on the path, and the `latest` node for each."""
    count = leaves = used = 0
    for node in range(1, len(parents)):
        left = node - 1
        while left != parents[node]:
            latest[columns[parents[left]]] = earlier[left]
            count -= earlier[left] < 0
            left = parents[left]
        column = columns[parents[node]]
        before = earlier[node] = latest[column]
        latest[column] = node
        if before < 0:
            tested[count] = column
            count += 1
        else:  # a deeper threshold is always the tighter
            above[node] = max(above[node], above[before])
            at_most[node] = max(at_most[node], at_most[before])
            gaps[node] &= gaps[before]
        if columns[node] < 0:
            for column in tested[:count]:
                paths.nodes[used] = latest[column]
                used += 1
            leaves += 1
            paths.starts[leaves] = used
