"""Recommends the items of the most confident rules whose antecedents a basket holds."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Bools, Int32s, Ints
from filone.data.items import ItemRecipe, occurrences
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Parcel
from filone.tables.table import Table


class Lists(NamedTuple):
    offsets: Ints
    items: Int32s

    @classmethod
    def of(cls, lists: pa.ListArray) -> "Lists":
        offsets = lists.offsets.to_numpy().astype(np.int64)
        return cls(offsets - offsets[0], lists.flatten().to_numpy().astype(np.int32))


class RuleIndex(NamedTuple):
    """Rules grouped by their antecedent's rarest item, and within a group from best to worst."""

    starts: Ints  # by item
    ranks: Ints
    left_bits: Ints  # a bit for each item of the antecedent, modulo 64
    right_bits: Ints
    antecedents: Lists
    consequents: Lists


class Recommender:
    def __init__(self, learned: Parcel, rules: Table) -> None:
        assert rules.vocabulary is not None
        self._table, self._names = rules, rules.vocabulary
        self._numbers = {name: number for number, name in enumerate(self._names.to_pylist())}
        self._groups: dict[str, list[str]] = learned.fields.get("groups", {})
        preparation = learned.fields["preparation"]
        self._recipe = ItemRecipe(**preparation) if preparation else None
        self._column_of = self._columns_of_items()

        every = pa.concat_batches(list(rules.chunks()))
        keys = [-rules.column(every, name).to_numpy() for name in ("count", "lift", "confidence")]
        lengths = [every[side].value_lengths().to_numpy() for side in ("consequent", "antecedent")]
        best_first = np.lexsort([*lengths, *keys])
        offsets, items = Lists.of(every["antecedent"])
        rarest = items[offsets[1:] - 1][best_first]
        ranks = rarest.argsort(kind="stable")
        self._rules = every.take(best_first[ranks])
        left, right = (Lists.of(self._rules[side]) for side in ("antecedent", "consequent"))
        self._index = RuleIndex(
            rarest[ranks].searchsorted(np.arange(len(self._names) + 1)),
            ranks,
            _signatures(left),
            _signatures(right),
            left,
            right,
        )

    def recommend(self, new: pa.Table, top: int) -> pa.Table:
        baskets, is_filled = self._baskets(new)
        offsets, items, places = _recommend(self._index, baskets, self._column_of, is_filled, top)
        shown = self._table.showing(["antecedent", "consequent", "support", "confidence", "lift"])
        rules = shown.show(self._rules.take(places))
        suggestions = {
            "item": self._names.take(items),
            "confidence": rules["confidence"],
            "lift": rules["lift"],
            "rule": rules.select(["antecedent", "consequent", "support"]).to_struct_array(),
        }
        listed = pa.ListArray.from_arrays(offsets, pa.record_batch(suggestions).to_struct_array())
        return pa.table({"items": listed})

    def _baskets(self, new: pa.Table) -> tuple[Lists, Bools]:
        """Also, for rows of a table, which columns have a value and so need no suggestion."""
        is_filled = np.zeros((len(new), self._column_of.max(initial=0) + 1), bool)
        names, homes = occurrences(new, self._recipe)
        if not pa.types.is_list(new.schema.types[0]):
            filled = np.asarray(names.is_valid()).reshape(-1, len(new)).T
            is_filled = np.ascontiguousarray(np.hstack([is_filled[:, :1], filled]))

        distinct = names.dictionary_encode(null_encoding="encode")
        known = [self._with_groups(name) for name in distinct.dictionary.to_pylist()]
        numbers = pa.array(known, pa.list_(pa.int32())).take(distinct.indices)
        homes = homes[pc.list_parent_indices(numbers).to_numpy()]
        order = homes.argsort(kind="stable")
        offsets = homes[order].searchsorted(np.arange(len(new) + 1))
        return Lists(offsets, numbers.flatten().to_numpy()[order]), is_filled

    def _with_groups(self, name: str) -> list[int]:
        return [self._numbers[n] for n in (name, *self._groups.get(name, ())) if n in self._numbers]

    def _columns_of_items(self) -> Ints:
        """For each item, the place from 1 of the column that it is a value of, or else 0."""
        places = np.zeros(len(self._names), np.int64)
        if self._recipe:
            columns = sorted(enumerate(self._recipe.inputs, 1), key=lambda pair: len(pair[1]))
            for place, name in columns:
                places[pc.starts_with(self._names, name + "=").to_numpy(zero_copy_only=False)] = (
                    place
                )
        return places


@kernel
def _signatures(lists: Lists) -> Ints:
    signatures = np.zeros(len(lists.offsets) - 1, np.int64)
    for row in range(len(signatures)):
        for place in range(lists.offsets[row], lists.offsets[row + 1]):
            signatures[row] |= 1 << (lists.items[place] & 63)
    return signatures


@kernel
def _recommend(
    index: RuleIndex, baskets: Lists, column_of: Ints, is_filled: Bools, top: int
) -> tuple[Int32s, Ints, Ints]:
    """For each basket, its best `top` items in order, and the place of each one's best rule."""
    starts, ranks, left_bits, right_bits, (left_offsets, lefts), (right_offsets, rights) = index
    size, top = len(baskets.offsets) - 1, min(top, len(column_of))
    offsets, held = np.zeros(size + 1, np.int32), np.full(len(column_of), -1)
    items, places = np.empty(size * top + 1, np.int64), np.empty(size * top + 1, np.int64)
    filled, has_own_bits = 0, len(column_of) <= 64  # as dense data has, where most rules match
    for basket in range(size):
        own, absent = baskets.items[baskets.offsets[basket] : baskets.offsets[basket + 1]], -1
        for item in own:
            held[item] = basket
            absent &= ~(1 << (item & 63))
        first = end = filled
        for rarest in own:
            sought = absent if has_own_bits else -1
            for rule in range(starts[rarest], starts[rarest + 1]):
                if (left_bits[rule] & absent != 0) | (right_bits[rule] & sought == 0):
                    continue
                if end - first == top and ranks[rule] >= ranks[places[end - 1]]:
                    break
                for place in range(right_offsets[rule], right_offsets[rule + 1]):
                    item = rights[place]
                    if held[item] == basket or is_filled[basket, column_of[item]]:
                        continue
                    for other in range(left_offsets[rule], left_offsets[rule + 1]):
                        if held[lefts[other]] != basket:
                            break
                    else:
                        end = _offer(items, places, first, end, top, item, rule, ranks)
                        sought &= ~(has_own_bits << (item & 63))  # later rules here are worse
        offsets[basket + 1] = filled = end
    return offsets, items[: offsets[size]], places[: offsets[size]]


@kernel
def _offer(
    items: Ints, places: Ints, first: int, end: int, top: int, item: int, rule: int, ranks: Ints
) -> int:
    """Keeps `first:end` as the best `top` distinct items so far, in order. Returns the new end."""
    slot = first
    while slot < end and items[slot] != item:
        slot += 1
    if slot < end and ranks[places[slot]] <= ranks[rule]:
        return end
    end = max(end, min(slot + 1, first + top))
    while slot > first and ranks[places[slot - 1]] > ranks[rule]:
        items[slot], places[slot] = items[slot - 1], places[slot - 1]
        slot -= 1
    items[slot], places[slot] = item, rule
    return end
