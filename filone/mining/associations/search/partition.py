"""Savasere's Partition: mine each part alone, unite the results, count them over every part.

Each step is a task for any worker, which loads only its part. A first round counts single items,
so that all parts number them alike and skip the infrequent ones.
"""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Int32s, Ints
from filone.data.baskets import Baskets, Census, by_count
from filone.errors import LimitError
from filone.mining.algorithm import Source
from filone.mining.associations import nodes as tree
from filone.mining.associations.constraints import Focus
from filone.mining.associations.itemsets import TOO_MANY_ITEMSETS
from filone.mining.associations.nodes import item_of, length_of
from filone.mining.associations.search import eclat
from filone.mining.associations.search.counting import recounted
from filone.mining.associations.search.levelwise import Pass
from filone.mining.associations.search.projection import Database
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Context, Parcel, Part, Step

_ADVICE = "Each part is mined at a lower count; use fewer partitions. Or: " + TOO_MANY_ITEMSETS


class Plan(NamedTuple):
    parts: int
    #: Whether parts are cut from the whole data in memory, and not loaded one by one.
    from_whole: bool
    #: Whether they run on this job's threads: each that is sent away costs milliseconds.
    here: bool


def take_census(source: Source[Baskets], plan: Plan, context: Context) -> Census:
    if plan.from_whole:
        return source.whole()
    answers = context.spread(count_items, source, None, parts=plan.parts, note="Counting items")
    names = pa.array([name for answer in answers for name in answer.fields["names"]], pa.string())
    distinct = names.dictionary_encode()
    counts = np.zeros(len(distinct.dictionary), np.int64)
    np.add.at(counts, distinct.indices, np.concatenate([a.arrays["counts"] for a in answers]))
    order, size = by_count(distinct.dictionary, counts), sum(a.fields["size"] for a in answers)
    return Census(size, distinct.dictionary.take(order), counts[order])


def mine(
    source: Source[Baskets],
    census: Census,
    plan: Plan,
    focus: Focus,
    min_count: int,
    max_length: int,
    context: Context,
) -> tuple[Ints, list[Pass]]:
    def spread(step: Step, stage: Context, note: str, arrays: dict[str, Any]) -> list[Parcel]:
        shared = Parcel(task, arrays)
        return stage.spread(
            step, source, None, parts=plan.parts, note=note, shared=shared, here=plan.here
        )

    task = {
        "names": census.names[: census.frequent_end(min_count)].to_pylist(),
        "from_whole": plan.from_whole,
        "min_count": min_count,
        "size": census.size,
        "max_length": max_length,
    }
    local = spread(mine_part, context.stage(0, 0.6), "Mining each part", focus._asdict())
    candidates = reduce(_united, (answer.arrays["nodes"] for answer in local))
    context.check_rows(len(candidates), "candidates", _ADVICE)
    counted = spread(
        count_part, context.stage(0.6, 1), "Counting the candidates", {"nodes": candidates}
    )
    counts = sum((answer.arrays["counts"] for answer in counted), np.zeros_like(candidates))
    nodes = tree.with_counts(candidates, counts)[counts >= min_count]

    tried = np.bincount(tree.lengths(candidates))
    kept, read = np.bincount(tree.lengths(nodes), minlength=len(tried)), int(census.counts.sum())
    passes = [
        Pass(n, int(tried[n]), 0, int(kept[n]), census.size, read) for n in range(1, len(tried))
    ]
    return nodes, passes


def count_items(source: Source[Baskets], _: Any, part: Part, context: Context) -> Parcel:
    baskets = source.share(part.number, part.of)
    return Parcel(
        {"size": baskets.size, "names": baskets.names.to_pylist()}, {"counts": baskets.counts}
    )


def mine_part(source: Source[Baskets], _: Any, part: Part, context: Context) -> Parcel:
    """An itemset that is frequent overall is frequent, in proportion, in at least one part."""
    baskets, task = _own_baskets(source, part), part.shared.fields
    min_count = max(-(-task["min_count"] * baskets.size // task["size"]), 1)
    focused = Focus(**part.shared.arrays).narrowed(baskets)
    try:
        nodes = eclat.mine(focused, min_count, task["max_length"], context)
    except LimitError as error:
        raise LimitError(str(error).replace(TOO_MANY_ITEMSETS, _ADVICE)) from error
    return Parcel(arrays={"nodes": nodes})


def count_part(source: Source[Baskets], _: Any, part: Part, context: Context) -> Parcel:
    baskets = _own_baskets(source, part)
    database = Database.of(baskets, 1, heads=len(baskets.names))
    nodes = recounted(database, part.shared.arrays["nodes"], context)
    return Parcel(arrays={"counts": tree.counts(nodes).astype(np.int32)})


def _own_baskets(source: Source[Baskets], part: Part) -> Baskets:
    """With only the frequent items. Parts are interleaved, so that each resembles the whole."""
    names = pa.array(part.shared.fields["names"], pa.string())
    if not part.shared.fields["from_whole"]:
        return source.share(part.number, part.of).renumbered(names)
    whole = source.whole()
    offsets, items, counts = _every(whole.offsets, whole.items, part.number, part.of, len(names))
    return Baskets(len(offsets) - 1, names, counts, offsets=offsets, items=items)


@kernel
def _every(
    offsets: Ints, items: Int32s, first: int, step: int, end: int
) -> tuple[Ints, Int32s, Ints]:
    """The offsets, items and counts of every `step`-th basket, with the items below `end`."""
    baskets = range(first, len(offsets) - 1, step)
    ends, counts = np.zeros(len(baskets) + 1, np.int64), np.zeros(end, np.int64)
    kept, size = np.empty(len(items), np.int32), 0  # only what is filled is ever touched
    for number, basket in enumerate(baskets):
        for item in items[offsets[basket] : offsets[basket + 1]]:
            if item >= end:
                break
            kept[size], size = item, size + 1
            counts[item] += 1
        ends[number + 1] = size
    return ends, kept[:size], counts


@kernel
def _united(left: Ints, right: Ints) -> Ints:
    """In pre-order the deeper of two next nodes comes first, and of siblings the commoner item."""
    united, size, a, b = np.empty(len(left) + len(right), np.int64), 0, 0, 0
    while a < len(left) or b < len(right):
        mine = (-length_of(left[a]), item_of(left[a])) if a < len(left) else (0, 0)
        theirs = (-length_of(right[b]), item_of(right[b])) if b < len(right) else (0, 0)
        united[size] = left[a] if mine <= theirs else right[b]
        size += 1
        a += mine <= theirs
        b += theirs <= mine
    return united[:size]
