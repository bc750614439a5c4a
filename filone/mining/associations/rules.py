"""From frequent itemsets to the `rules` table."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Bools, Int32s, Ints, Words
from filone.mining.associations.codecs import CODECS
from filone.mining.associations.itemsets import Itemsets, item_lists, spell_out, unpack_nodes
from filone.mining.associations.measures import MEASURES
from filone.mining.compiled.buffers import grown
from filone.mining.compiled.kernel import kernel
from filone.mining.compiled.nodes import MAX_LENGTH, count_of, item_of, length_of
from filone.mining.context import Context
from filone.tables.table import Layout, Table

CHUNK_ROWS = 1 << 15
COLUMNS = ["antecedent", "consequent", "count", *MEASURES, "antecedent_count", "consequent_count"]


class RuleFilter(NamedTuple):
    min_confidence: float
    min_lift: float
    may_precede: Bools  # by item
    may_follow: Bools


class CountIndex(NamedTuple):
    """A hash table of counts, keyed by the XOR of an itemset's tokens.

    Only itemsets that it holds are looked up, and their keys are checked to differ: it is exact.
    """

    tokens: Words
    keys: Words  # 0 in a free slot
    counts: Int32s


def rules_table(
    nodes: Ints, names: pa.Array, baskets: int, wanted: RuleFilter, context: Context
) -> Table:
    index = _count_index(nodes, len(names))
    step = min(max(len(nodes) // 64, 2048), CHUNK_ROWS)
    starts = range(0, max(len(nodes), 1), step)
    sizes: list[int] = []

    def find(start: int) -> Ints:
        itemsets = spell_out(*unpack_nodes(nodes, start, start + step))
        found, size = _find(itemsets, index, baskets, wanted, context.max_rows - sum(sizes))
        sizes.append(size)
        context.check_rows(
            sum(sizes), "rules", "Raise min_support or min_confidence, or set max_length."
        )
        return found[: 2 * size].reshape(size, 2).copy()

    pieces = [
        (start, found[first : first + CHUNK_ROWS])
        for start, found in zip(starts, context.map(find, starts, "Deriving rules"), strict=True)
        for first in range(0, len(found), CHUNK_ROWS)
    ] or [(0, np.empty((0, 2), np.int64))]

    def chunk(number: int) -> pa.RecordBatch:
        start, found = pieces[number]
        itemsets = spell_out(*unpack_nodes(nodes, start, start + step))
        left, right = (_side(itemsets, found, follows) for follows in (False, True))
        return pa.record_batch(
            {
                "antecedent": item_lists(left, names),
                "consequent": item_lists(right, names),
                "count": itemsets.counts[found[:, 0] >> MAX_LENGTH],
                "antecedent_count": left.counts,
                "consequent_count": right.counts,
            }
        )

    sizes = [len(found) for _, found in pieces]
    layout = Layout(sizes=sizes, columns=COLUMNS, constants={"baskets": baskets})
    return Table(layout, chunk, names, CODECS["rules"])


def _count_index(nodes: Ints, items: int) -> CountIndex:
    slots = 1 << (3 * len(nodes) // 2).bit_length()
    random = np.random.default_rng(0)
    while True:
        tokens = random.integers(1 << 64, size=items, dtype=np.uint64)
        index = CountIndex(tokens, np.zeros(slots, np.uint64), np.empty(slots, np.int32))
        if _fill(index, nodes):
            return index


@kernel
def _slot(keys: Words, key: np.uint64) -> int:
    """Where `key` is, or else belongs."""
    # Keys are XORs of few tokens, so their own bits cluster; a product's high bits do not.
    slot = np.int64(key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(24)) & (len(keys) - 1)
    while keys[slot] != key and keys[slot] != 0:
        slot = (slot + 1) & (len(keys) - 1)
    return int(slot)


@kernel
def _fill(index: CountIndex, nodes: Ints) -> bool:
    """False if two keys collide."""
    tokens, keys, counts = index
    path = np.zeros(MAX_LENGTH + 1, np.uint64)
    for node in nodes:
        key = path[length_of(node)] = path[length_of(node) - 1] ^ tokens[item_of(node)]
        slot = _slot(keys, key)
        if keys[slot] == key:
            return False
        keys[slot], counts[slot] = key, count_of(node)
    return True


@kernel
def _find(
    itemsets: Itemsets, index: CountIndex, baskets: int, wanted: RuleFilter, room: int
) -> tuple[Ints, int]:
    """Two words a rule: its itemset's row over the consequent's bits, then both sides' counts.

    Consequents grow an item at a time, and stop growing when confidence fails: it only falls.
    """
    tokens, keys, counts = index
    found, size = np.empty(1024, np.int64), 0
    # By the number of items chosen for the consequent: the next place to try, its bits and key.
    cursors, masks = np.zeros((2, MAX_LENGTH + 1), np.int64)
    chosen_keys = np.zeros(MAX_LENGTH + 1, np.uint64)
    for row in range(len(itemsets.counts)):
        first, count = itemsets.offsets[row], np.float64(itemsets.counts[row])
        length = itemsets.offsets[row + 1] - first
        whole, must_follow = np.uint64(0), 0
        for place in range(length):
            whole ^= tokens[itemsets.items[first + place]]
            must_follow |= (not wanted.may_precede[itemsets.items[first + place]]) << place
        depth = cursors[0] = 0
        while depth >= 0:
            place = cursors[depth]
            skipped = must_follow & ~masks[depth] & ((1 << place) - 1)
            if place == length or depth == length - 1 or skipped:
                depth -= 1
                continue
            cursors[depth] += 1
            item = itemsets.items[first + place]
            if not wanted.may_follow[item]:
                continue
            key, mask = chosen_keys[depth] ^ tokens[item], masks[depth] | 1 << place
            antecedents = np.int64(counts[_slot(keys, whole ^ key)])
            if count / antecedents < wanted.min_confidence:
                continue
            depth += 1
            cursors[depth], masks[depth], chosen_keys[depth] = place + 1, mask, key
            consequents = np.int64(counts[_slot(keys, key)])
            lift = count * baskets / (antecedents * consequents)
            if lift < wanted.min_lift or must_follow & ~mask:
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
