"""ROCK (Guha, Rastogi and Shim 2000): merge the clusters with most links for their sizes.

A link is a neighbour in common. Rows that no chain of links joins never meet, so each linked group
is merged alone, and the groups' merges are then taken in order of goodness.
"""

import math
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints, Words
from filone.data.baskets import Baskets
from filone.mining.clustering.methods.agglomeration import agglomerate
from filone.mining.clustering.methods.cuts import weeded_labels
from filone.mining.clustering.methods.link_counts import (
    LinkCounts,
    linked_groups,
    links_of,
    renumbered_by_group,
)
from filone.mining.clustering.methods.neighbours import (
    Known,
    chosen,
    fill_neighbours,
    jaccard_distances,
    label,
)
from filone.mining.clustering.methods.reaches import (
    NO_ROW,
    Reaches,
    caught_up,
    combine,
    own_row,
)
from filone.mining.clustering.methods.sampling import sample_rows
from filone.mining.clustering.params import OUTLIER, Clustering
from filone.mining.compiled.bits import bit_rows, lowest_bit, words_for
from filone.mining.compiled.kernel import kernel, lean_kernel
from filone.mining.compiled.vectors import WIDTH, bits_of, load_part, splat
from filone.mining.context import Context, Parcel

if TYPE_CHECKING:
    from filone.mining.clustering.rock import RockParams

TASK_ROWS = 256
THETA_ROWS, NEIGHBOUR_SHARE, FEWEST_NEIGHBOURS = 400, 0.15, 4
LABELLING_ROWS, FEWEST_LABELLING_ROWS = 2000, 50  # of the sample in all, and of each cluster


class Links:
    def __init__(self, baskets: Baskets, params: "RockParams", context: Context) -> None:
        self._baskets, self._min_size = baskets, params.min_size
        self._theta = params.theta or _usual_theta(baskets, params.ks[-1] or 1, context)
        self._rows = sample_rows(baskets.size, params.sample_size, context)
        neighbours = self._neighbours(context.stage(0, 0.2))
        groups = linked_groups(neighbours)
        members = np.split(groups.argsort(kind="stable"), np.bincount(groups).cumsum()[:-1])
        usual = min(max(len(groups) // 20, 2), 5) if len(groups) >= 8 else 1
        members = [group for group in members if len(group) >= (params.min_size or usual)]
        self._linked = np.concatenate([np.empty(0, int), *members])

        renumbered = renumbered_by_group(neighbours, groups)
        merges, turns, done = [np.empty((0, 2), int)], [np.empty(0)], 0
        for group in members:
            stage = context.stage(
                0.2 + 0.8 * done / len(groups), 0.2 + 0.8 * (done + len(group)) / len(groups)
            )
            linked = Linked.of(
                LinkCounts.of(neighbours, renumbered, group, context.threads), self._theta
            )
            ends, costs = agglomerate(linked, len(group), 1, stage)
            merges.append(ends + done)
            turns.append(np.maximum.accumulate(costs))  # a merge waits for its group's earlier ones
            done += len(group)
        self._ends = np.vstack(merges)[np.concatenate(turns).argsort(kind="stable")]

    def cluster(self, k: int | None, context: Context) -> Clustering:
        baskets, size = self._baskets, len(self._linked)
        rows = self._rows[self._linked]
        offsets, items = chosen(baskets, rows)
        distinct = len({items[start:stop].tobytes() for start, stop in pairwise(offsets.tolist())})
        found = weeded_labels(self._ends, size, min(k or 1, distinct), self._min_size)
        has_weeds, rows, found = (found < 0).any(), rows[found >= 0], found[found >= 0]
        stand_ins, starts = _stand_ins(found, np.random.default_rng(context.seed))
        offsets, items = chosen(baskets, rows[stand_ins])

        labels = np.full(baskets.size, OUTLIER, np.int32)
        if has_weeds or len(self._rows) < baskets.size:
            known, step = Known.of(offsets, items, len(baskets.names)), 16 * TASK_ROWS
            parts = context.map(
                lambda row: label(
                    known, starts, self._theta, baskets.offsets[row : row + step + 1], baskets.items
                )[0],
                range(0, baskets.size, step),
                "Labelling",
            )
            labels = np.concatenate(parts)
        labels[rows] = found

        used, numbers = np.unique(items, return_inverse=True)
        learned = Parcel(
            {"theta": self._theta, "items": baskets.names.take(used).to_pylist()},
            {"starts": starts, "offsets": offsets, "item_numbers": numbers.astype(np.int32)},
        )
        return Clustering(
            labels, learned, summary={"theta": self._theta, "sample_rows": len(self._rows)}
        )

    def _neighbours(self, context: Context) -> Words:
        offsets, items = chosen(self._baskets, self._rows)
        known, size = Known.of(offsets, items, len(self._baskets.names)), len(self._rows)
        bits = bit_rows(size, words_for(size))
        context.map(
            lambda row: fill_neighbours(
                known, offsets, items, self._theta, row, min(row + TASK_ROWS, size), bits
            ),
            range(0, size, TASK_ROWS),
            "Finding neighbours",
        )
        return bits


def _usual_theta(baskets: Baskets, k: int, context: Context) -> float:
    """That which makes a basket the neighbour of a certain share of a cluster of the mean size."""
    rows = np.random.default_rng(context.seed).permutation(baskets.size)[:THETA_ROWS]
    offsets, items = chosen(baskets, rows)
    similar = 1 - jaccard_distances(Known.of(offsets, items, len(baskets.names)), offsets, items)
    pairs = np.sort(similar[np.tril_indices(len(rows), -1)])[::-1]
    share = max(NEIGHBOUR_SHARE / k, FEWEST_NEIGHBOURS / baskets.size)
    alike = pairs[: math.ceil(share * len(pairs))]
    theta = alike[alike > 0].min(initial=0.99)
    return max(math.floor(100 * theta + 1e-9) / 100, 0.01)


def _stand_ins(labels: Int32s, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Some members of each cluster in turn, and where each cluster's start."""
    sizes = np.bincount(labels)
    wanted = np.maximum(sizes * LABELLING_ROWS // max(len(labels), 1), FEWEST_LABELLING_ROWS)
    order = np.lexsort((random.random(len(labels)), labels))
    ranks = np.arange(len(labels)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return order[ranks < wanted[labels[order]]], np.append(0, np.minimum(sizes, wanted).cumsum())


class Linked(NamedTuple):
    """The inverse of goodness: the links that two clusters' sizes predict, over those they have."""

    links: LinkCounts
    expected: Floats  # by size, the links within a cluster
    reaches: Reaches

    @classmethod
    def of(cls, links: LinkCounts, theta: float) -> "Linked":
        size = len(links.group)
        exponent = 1 + 2 * (1 - theta) / (1 + theta)
        return cls(links, np.arange(2.0 * size + 1) ** exponent, Reaches.of(size, takes_max=False))

    def tidied(self) -> "Linked":
        return self

    def nearest(self, cluster: int) -> tuple[int, float]:
        links, reaches = _row(self, cluster), self.reaches
        slot, cost = _cheapest(links, reaches.sizes, self.expected, reaches.slot_of[cluster])
        return reaches.clusters[slot], cost

    def merge(self, kept: int, gone: int) -> None:
        combine(self.reaches, kept, gone, _row(self, kept), _row(self, gone))


@kernel
def _row(linked: Linked, cluster: int) -> Floats:
    if linked.reaches.row_of[cluster] != NO_ROW:
        return own_row(linked.reaches, cluster)
    return caught_up(linked.reaches, links_of(linked.links, cluster), 0)


@lean_kernel
def _cheapest(links: Floats, sizes: Floats, expected: Floats, home: int) -> tuple[int, float]:
    """For its links no cluster costs less than a single row would, which rules most out."""
    own, found, least = int(sizes[home]), home, np.inf
    # Rounded below zero, it would let in the lanes with no links, even those past the end.
    fewest = splat(links, max(expected[own + 1] - (expected[own] + expected[1]), 0.0))
    for start in range(0, len(links), WIDTH):
        lanes = bits_of(fewest / load_part(links, start, len(links) - start) < least)
        while lanes:
            slot = start + lowest_bit(lanes)
            size = int(sizes[np.uint64(slot)])
            apart = expected[np.uint64(own)] + expected[np.uint64(size)]
            cost = (expected[np.uint64(own + size)] - apart) / links[np.uint64(slot)]
            if cost < least and slot != home:
                found, least = slot, cost
            lanes &= lanes - np.uint64(1)
    return found, least
