"""Removes the rules that their ancestors explain (Srikant and Agrawal 1995)."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Bools, Floats, Int32s, Ints, Words
from filone.mining.associations.index import slot_of
from filone.mining.associations.nodes import MAX_LENGTH
from filone.mining.associations.recommend import Lists
from filone.mining.associations.taxonomy import Hierarchy
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context
from filone.tables.table import Piece

ROUNDING = 1e-12  # a rule that exactly reaches its expectation is kept


class Rules(NamedTuple):
    antecedents: Lists
    consequents: Lists
    counts: Floats
    confidences: Floats


class Known(NamedTuple):
    """Every rule, keyed by the sum of its items' tokens, which differ between the two sides."""

    tokens: Words  # by side and item
    keys: Words
    counts: Floats
    confidences: Floats


def unexplained(
    pieces: list[Piece], hierarchy: Hierarchy, interest: float, context: Context
) -> list[Piece]:
    slots = 2 << sum(piece.rows for piece in pieces).bit_length()
    tokens = np.random.default_rng(0).integers(
        1 << 64, size=(2, len(hierarchy.depths)), dtype=np.uint64
    )
    known = Known(tokens, np.zeros(slots, np.uint64), np.empty(slots), np.empty(slots))
    for piece in pieces:
        _add(known, _rules(piece))

    def kept(piece: Piece) -> Piece:
        keep = _is_interesting(
            _rules(piece), known, hierarchy.ancestors, hierarchy.baskets.counts, interest
        )
        return Piece(int(keep.sum()), partial(_filtered, piece, keep))

    return context.map(kept, pieces, "Comparing rules with their ancestors")


def _filtered(piece: Piece, keep: Bools) -> pa.RecordBatch:
    return piece.make().filter(keep)


def _rules(piece: Piece) -> Rules:
    chunk = piece.make()
    counts = chunk["count"].to_numpy().astype(float)
    sides = Lists.of(chunk["antecedent"]), Lists.of(chunk["consequent"])
    return Rules(*sides, counts, counts / chunk["antecedent_count"].to_numpy())


@kernel
def _spell(
    rules: Rules, rule: int, tokens: Words, items: Ints, sides: Ints
) -> tuple[int, np.uint64]:
    """Lists a rule's items with their sides, and returns their number and the rule's key."""
    length, key = 0, np.uint64(0)
    for side, (offsets, members) in enumerate((rules.antecedents, rules.consequents)):
        for place in range(offsets[rule], offsets[rule + 1]):
            items[length], sides[length] = members[place], side
            key += tokens[side, members[place]]
            length += 1
    return length, key


@kernel
def _add(known: Known, rules: Rules) -> None:
    items, sides = np.empty((2, MAX_LENGTH), np.int64)
    for rule in range(len(rules.counts)):
        key = _spell(rules, rule, known.tokens, items, sides)[1]
        slot = slot_of(known.keys, key)
        known.keys[slot] = key
        known.counts[slot], known.confidences[slot] = rules.counts[rule], rules.confidences[rule]


@kernel
def _is_interesting(
    rules: Rules, known: Known, ancestors: Int32s, counts: Ints, interest: float
) -> Bools:
    """Tries every way to replace some of a rule's items by their groups."""
    keep, levels = np.ones(len(rules.counts), np.bool_), ancestors.shape[1]
    items, sides, choices = np.empty((3, MAX_LENGTH), np.int64)
    for rule in range(len(keep)):
        length = _spell(rules, rule, known.tokens, items, sides)[0]
        choices[:length] = levels  # the item itself
        while keep[rule] and _advance(choices, items, length, ancestors):
            key, share, consequent_share = np.uint64(0), 1.0, 1.0
            for place in range(length):
                item = items[place]
                general = item if choices[place] == levels else ancestors[item, choices[place]]
                key += known.tokens[sides[place], general]
                share *= counts[item] / counts[general]
                consequent_share *= counts[item] / counts[general] if sides[place] else 1
            slot = slot_of(known.keys, key)
            if known.keys[slot]:
                bar = interest * (1 - ROUNDING)
                keep[rule] = (
                    rules.counts[rule] >= bar * share * known.counts[slot]
                    or rules.confidences[rule] >= bar * consequent_share * known.confidences[slot]
                )
    return keep


@kernel
def _advance(choices: Ints, items: Ints, length: int, ancestors: Int32s) -> bool:
    """Like an odometer, to the next choice of a level for each item. False after the last."""
    for place in range(length):
        choices[place] -= 1
        while choices[place] >= 0 and ancestors[items[place], choices[place]] < 0:
            choices[place] -= 1
        if choices[place] >= 0:
            return True
        choices[place] = ancestors.shape[1]
    return False
