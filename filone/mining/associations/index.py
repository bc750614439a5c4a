"""Finds an itemset's count by hashing, and so tells which itemsets others cover."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from filone.arrays import Int32s, Ints, Words
from filone.mining.associations.nodes import MAX_LENGTH, count_of, item_of, length_of, node_of
from filone.mining.compiled.kernel import inlined_kernel, kernel, lean_kernel


class CountIndex(NamedTuple):
    """A hash table of counts, keyed by the XOR of an itemset's tokens.

    Its keys are checked to differ, so it is exact for every itemset that it holds.
    """

    tokens: Words
    keys: Words  # 0 in a free slot
    counts: Int32s

    @classmethod
    def of_tree(cls, nodes: Ints, items: int) -> "CountIndex":
        return cls._filled(len(nodes), items, lambda index: _add_tree(index, nodes))

    @classmethod
    def of_rows(cls, rows: Int32s, items: int) -> "CountIndex":
        """Without counts."""
        return cls._filled(len(rows), items, lambda index: _add_rows(index, rows))

    @classmethod
    def _filled(cls, size: int, items: int, fill: Callable[["CountIndex"], bool]) -> "CountIndex":
        slots, random = 2 << (3 * size // 4).bit_length(), np.random.default_rng(0)
        while True:
            tokens = random.integers(1 << 64, size=items, dtype=np.uint64)
            index = cls(tokens, np.zeros(slots, np.uint64), np.empty(slots, np.int32))
            if fill(index):
                return index


@kernel
def _home(key: np.uint64) -> int:
    """Keys are XORs of few tokens, so their own bits cluster; a product's high bits do not."""
    return int(np.int64(key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(24)))


@inlined_kernel
def holds(keys: Words, key: np.uint64) -> bool:
    """Looks at the first few slots without branching, since where a key lies cannot be foreseen."""
    is_near = False
    for step in range(4):
        is_near |= keys[np.uint64((_home(key) + step) & (len(keys) - 1))] == key
    return is_near or keys[slot_of(keys, key)] == key


@lean_kernel
def slot_of(keys: Words, key: np.uint64) -> int:
    """Where `key` is, or else belongs."""
    slot = _home(key) & (len(keys) - 1)
    while keys[slot] != key and keys[slot] != 0:
        slot = (slot + 1) & (len(keys) - 1)
    return int(slot)


@kernel
def _add_tree(index: CountIndex, nodes: Ints) -> bool:
    """False if two keys collide."""
    tokens, keys, counts = index
    path = np.zeros(MAX_LENGTH + 1, np.uint64)
    for node in nodes:
        key = path[length_of(node)] = path[length_of(node) - 1] ^ tokens[item_of(node)]
        slot = slot_of(keys, key)
        if keys[slot] == key:
            return False
        keys[slot], counts[slot] = key, count_of(node)
    return True


@kernel
def _add_rows(index: CountIndex, rows: Int32s) -> bool:
    tokens, keys, _ = index
    for row in range(len(rows)):
        key = np.uint64(0)
        for place in range(rows.shape[1]):
            key ^= tokens[rows[row, place]]
        slot = slot_of(keys, key)
        if keys[slot] == key:
            return False
        keys[slot] = key
    return True


@kernel
def hide_covered(nodes: Ints, index: CountIndex, maximal: bool) -> Ints:
    """Hides the itemsets that have a superset with the same count, or if `maximal` with any."""
    tokens, keys, counts = index
    covered, slots = np.zeros(len(keys), np.bool_), np.empty(len(nodes), np.int64)
    path, own = np.zeros((2, MAX_LENGTH + 1), np.uint64)
    for place, node in enumerate(nodes):
        length = length_of(node)
        own[length] = tokens[item_of(node)]
        key = path[length] = path[length - 1] ^ own[length]
        slots[place] = slot_of(keys, key)
        for dropped in range(1, length + 1 if length > 1 else 0):
            subset = slot_of(keys, key ^ own[dropped])
            covered[subset] |= maximal or counts[subset] == count_of(node)
    shown = nodes.copy()
    for place, node in enumerate(nodes):
        if covered[slots[place]]:
            shown[place] = node_of(0, item_of(node), length_of(node))
    return shown
