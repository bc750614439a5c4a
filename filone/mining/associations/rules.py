"""From frequent itemsets to rules."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Int32s, Ints
from filone.mining.associations.constraints import SideLimits
from filone.mining.associations.index import CountIndex, slot_of
from filone.mining.associations.itemsets import Itemsets, item_lists, spell_out, unpack_nodes
from filone.mining.associations.nodes import MAX_LENGTH
from filone.mining.associations.params import RuleParams, Thresholds
from filone.mining.compiled.buffers import grown
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context
from filone.tables.table import Piece

CHUNK_ROWS = 1 << 15
TOO_MANY_RULES = "Raise min_support or min_confidence, or set max_length."


class RuleFilter(NamedTuple):
    baskets: int
    min_confidence: float
    min_lift: float
    left: SideLimits
    right: SideLimits
    prune_redundant: bool

    @classmethod
    def of(
        cls, baskets: int, least: Thresholds, sides: Iterable[SideLimits], params: RuleParams
    ) -> "RuleFilter":
        left, right = sides
        confidence, lift = float(least.confidence), float(least.lift)
        return cls(baskets, confidence, lift, left, right, params.prune_redundant)


def derive(
    shown: Ints, index: CountIndex, items: int, wanted: RuleFilter, context: Context
) -> list[Piece]:
    """The rules of the itemsets that are `shown`. `index` holds all their subsets too."""
    step = min(max(len(shown) // 64, 2048), CHUNK_ROWS)
    starts = range(0, max(len(shown), 1), step)
    sizes: list[int] = []

    def find(start: int) -> Ints:
        itemsets = spell_out(*unpack_nodes(shown, start, start + step))
        found, size = _find(itemsets, index, wanted, context.max_rows - sum(sizes))
        sizes.append(size)
        context.check_rows(sum(sizes), "rules", TOO_MANY_RULES)
        return found[: 2 * size].reshape(size, 2).copy()

    def chunk(start: int, found: Ints) -> pa.RecordBatch:
        itemsets = spell_out(*unpack_nodes(shown, start, start + step))
        left, right = (_side(itemsets, found, follows) for follows in (False, True))
        return pa.record_batch(
            {
                "antecedent": item_lists(left, items),
                "consequent": item_lists(right, items),
                "count": itemsets.counts[found[:, 0] >> MAX_LENGTH],
                "antecedent_count": left.counts,
                "consequent_count": right.counts,
            }
        )

    return [
        Piece(len(some), partial(chunk, start, some))
        for start, found in zip(starts, context.map(find, starts, "Deriving rules"), strict=True)
        for some in np.split(found, range(CHUNK_ROWS, len(found), CHUNK_ROWS))
    ]


@kernel
def _find(itemsets: Itemsets, index: CountIndex, wanted: RuleFilter, room: int) -> tuple[Ints, int]:
    """Two words a rule: its itemset's row over the consequent's bits, then both sides' counts.

    Consequents grow an item at a time, and stop growing when confidence fails: it only falls.
    """
    tokens, keys, counts = index
    left, right, items = wanted.left, wanted.right, itemsets.items
    has_groups = left.required or right.required
    found, size = np.empty(1024, np.int64), 0
    # By the number of items chosen for the consequent: the next place to try, its bits and key.
    cursors, masks = np.zeros((2, MAX_LENGTH + 1), np.int64)
    chosen_keys = np.zeros(MAX_LENGTH + 1, np.uint64)
    for row in range(len(itemsets.counts)):
        first, count = itemsets.offsets[row], np.float64(itemsets.counts[row])
        length = itemsets.offsets[row + 1] - first
        whole, must_follow = np.uint64(0), 0
        for place in range(length):
            whole ^= tokens[items[first + place]]
            must_follow |= (not left.allowed[items[first + place]]) << place
        shortest = max(right.shortest, length - left.longest)
        longest = min(right.longest, length - left.shortest)
        depth = cursors[0] = 0
        while depth >= 0:
            place = cursors[depth]
            skipped = must_follow & ~masks[depth] & ((1 << place) - 1)
            if place == length or depth >= longest or skipped:
                depth -= 1
                continue
            cursors[depth] += 1
            if not right.allowed[items[first + place]]:
                continue
            key, mask = chosen_keys[depth] ^ tokens[items[first + place]], masks[depth] | 1 << place
            antecedents = np.int64(counts[slot_of(keys, whole ^ key)])
            if count / antecedents < wanted.min_confidence:
                continue
            depth += 1
            cursors[depth], masks[depth], chosen_keys[depth] = place + 1, mask, key

            consequents = np.int64(counts[slot_of(keys, key)])
            lift = count * wanted.baskets / (antecedents * consequents)
            if lift < wanted.min_lift or depth < shortest or must_follow & ~mask:
                continue
            rest = ~mask & ((1 << length) - 1)
            if has_groups and not (
                _suits(right, items, first, mask) and _suits(left, items, first, rest)
            ):
                continue
            if wanted.prune_redundant and _is_redundant(
                itemsets, row, rest, key, antecedents, index, left
            ):
                continue
            if 2 * size == len(found):
                found = grown(found, 2 * size)
            found[2 * size] = row << MAX_LENGTH | mask
            found[2 * size + 1] = antecedents << 32 | consequents
            size += 1
            if size > room:
                return found, size
    return found, size


@kernel
def _suits(side: SideLimits, items: Int32s, first: int, mask: int) -> bool:
    """Whether the items that `mask` picks are enough, and include each required group."""
    groups = length = 0
    while mask:
        if mask & 1:
            groups |= side.groups[items[first]]
            length += 1
        first, mask = first + 1, mask >> 1
    return groups == side.required and length >= side.shortest


@kernel
def _is_redundant(
    itemsets: Itemsets,
    row: int,
    antecedent: int,
    consequent_key: np.uint64,
    antecedents: np.int64,
    index: CountIndex,
    left: SideLimits,
) -> bool:
    """Whether a part of the antecedent, itself a permitted antecedent, is at least as confident."""
    tokens, keys, counts = index
    first, count = itemsets.offsets[row], np.int64(itemsets.counts[row])
    part = (antecedent - 1) & antecedent
    while part:
        key = np.uint64(0)
        for place in range(itemsets.offsets[row + 1] - first):
            key ^= tokens[itemsets.items[first + place]] * np.uint64(part >> place & 1)
        both, alone = counts[slot_of(keys, key ^ consequent_key)], counts[slot_of(keys, key)]
        if both * antecedents >= count * alone and _suits(left, itemsets.items, first, part):
            return True
        part = (part - 1) & antecedent
    return False


@kernel
def _side(itemsets: Itemsets, found: Ints, follows: bool) -> Itemsets:
    """The rules' consequents if `follows`, else their antecedents."""
    offsets, counts = np.zeros(len(found) + 1, np.int32), np.empty(len(found), np.int32)
    items, size = np.empty(len(found) * MAX_LENGTH, np.int32), 0
    for rule in range(len(found)):
        row = found[rule, 0] >> MAX_LENGTH
        mask = found[rule, 0] if follows else ~found[rule, 0]
        for place in range(itemsets.offsets[row], itemsets.offsets[row + 1]):
            items[size] = itemsets.items[place]
            size += mask & 1
            mask >>= 1
        offsets[rule + 1] = size
        counts[rule] = found[rule, 1] & 0xFFFFFFFF if follows else found[rule, 1] >> 32
    return Itemsets(offsets, items[:size], counts)
