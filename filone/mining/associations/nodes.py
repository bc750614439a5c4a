"""An itemset as one 64-bit node of a prefix tree: its count, its last item and its length.

Nodes are kept in pre-order, so an itemset's other items are those of the nearest earlier node of
each smaller length. Length is the low byte: adding 1 moves a node one level down.
A node with a count of 0 is hidden: it is no result, and only leads to others.
"""

from filone.arrays import Ints
from filone.mining.compiled.kernel import kernel

MAX_ITEMS = 1 << 24
MAX_LENGTH = 48  # such an itemset has more subsets than any result may have rows


@kernel
def node_of(count: int, item: int, length: int) -> int:
    return count << 32 | item << 8 | length


@kernel
def count_of(node: int) -> int:
    return node >> 32


@kernel
def item_of(node: int) -> int:
    return node >> 8 & (MAX_ITEMS - 1)


@kernel
def length_of(node: int) -> int:
    return node & 0xFF


def lengths(nodes: Ints) -> Ints:
    return nodes & 0xFF


def items(nodes: Ints) -> Ints:
    return nodes >> 8 & (MAX_ITEMS - 1)


def counts(nodes: Ints) -> Ints:
    return nodes >> 32


def with_counts(nodes: Ints, new_counts: Ints) -> Ints:
    return nodes & 0xFFFFFFFF | new_counts << 32
