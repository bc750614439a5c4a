"""Constraints on a rule's sides, by item number, and what they let the search skip."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Bools, Ints
from filone.data.baskets import Baskets, Census
from filone.errors import InvalidError, suggestion
from filone.mining.associations.nodes import MAX_LENGTH, item_of, length_of, node_of
from filone.mining.associations.params import RuleParams, Side
from filone.mining.compiled.kernel import kernel


class SideLimits(NamedTuple):
    allowed: Bools  # by item
    groups: Ints  # by item, a bit for each of the required groups that it is in
    required: int  # all those bits
    shortest: int
    longest: int

    @classmethod
    def of(cls, side: Side, path: str, census: Census) -> "SideLimits":
        allowed = ~named_items(census, side.lacks, f"{path}.lacks")
        if side.only:
            allowed &= named_items(census, side.only, f"{path}.only")
        groups = np.zeros(len(allowed), np.int64)
        for bit, name in enumerate(side.has):
            groups[named_items(census, [name], f"{path}.has") & allowed] |= 1 << bit
        required = (1 << len(side.has)) - 1
        return cls(allowed, groups, required, side.min_length, side.max_length or MAX_LENGTH)


def side_limits(params: RuleParams, census: Census) -> tuple[SideLimits, SideLimits]:
    left = SideLimits.of(params.antecedent, "antecedent", census)
    if census.recipe and census.recipe.target is not None:
        left.allowed[_among(census, census.items_by_column[census.recipe.target])] = False
    return left, SideLimits.of(params.consequent, "consequent", census)


def named_items(census: Census, names: list[str], path: str) -> Bools:
    """By their own name, or their column's."""
    chosen = np.zeros(len(census.names), bool)
    for name in names:
        found = _among(census, census.items_by_column.get(name, pa.array([name])))
        if not found.any() and name not in census.items_by_column:
            known = [*census.items_by_column, *census.names[:10_000].to_pylist()]
            raise InvalidError(
                f"params.{path}: no basket holds '{name}'. {suggestion(name, known)}"
            )
        chosen |= found
    return chosen


def _among(census: Census, items: pa.Array) -> Bools:
    found: Bools = pc.is_in(census.names, items).to_numpy(zero_copy_only=False)
    return found


class Focus(NamedTuple):
    """An itemset can make a rule only of allowed items, with one from each group."""

    allowed: Bools  # by item
    groups: Bools  # by group and item

    @classmethod
    def of(cls, params: RuleParams, left: SideLimits, right: SideLimits) -> "Focus":
        groups = []
        for side, limits in ((params.antecedent, left), (params.consequent, right)):
            groups += [limits.groups >> bit & 1 == 1 for bit in range(len(side.has))]
            groups += [limits.allowed] if side.only else []
        shape = len(groups), len(left.allowed)
        return cls(left.allowed | right.allowed, np.array(groups, bool).reshape(shape))

    @property
    def drops_baskets(self) -> bool:
        return len(self.groups) > 0

    def narrowed(self, baskets: Baskets) -> Baskets:
        """What is worth searching. Itemsets found there need recounting if baskets were dropped."""
        if self.allowed.all() and not self.drops_baskets:
            return baskets
        keep = self.allowed[baskets.items]
        for group in self.groups:
            held = baskets.per_basket(group[baskets.items])
            keep &= np.repeat(held > 0, np.diff(baskets.offsets))
        return baskets.keeping(keep)

    def hide_others(self, nodes: Ints, max_length: int) -> Ints:
        """Hides the itemsets that miss a group or are too long."""
        bits = (self.groups << np.arange(len(self.groups))[:, None]).sum(axis=0)
        return _hide(nodes, bits, (1 << len(self.groups)) - 1, max_length)


@kernel
def _hide(nodes: Ints, groups: Ints, required: int, max_length: int) -> Ints:
    shown, path = nodes.copy(), np.zeros(MAX_LENGTH + 1, np.int64)
    for place, node in enumerate(nodes):
        length = length_of(node)
        path[length] = path[length - 1] | groups[item_of(node)]
        if path[length] != required or length > max_length:
            shown[place] = node_of(0, item_of(node), length)
    return shown
