"""Savasere's Partition: mine each part alone, unite the results, count them over every part.

Each step is a task for any worker, which loads only its part. A first round counts single items,
so that all parts number them alike and skip the infrequent ones.
"""

from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa

from filone.arrays import Ints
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
from filone.mining.context import Context, Parcel, Part

_ADVICE = "Each part is mined at a lower count; use fewer partitions. Or: " + TOO_MANY_ITEMSETS


def take_census(source: Source[Baskets], parts: int, context: Context) -> Census:
    if source.input.columns is not None:
        return source.whole()  # a table's bins depend on all of it
    answers = context.spread(count_items, source, None, parts=parts, note="Counting items")
    names = pa.array([name for answer in answers for name in answer.fields["names"]], pa.string())
    distinct = names.dictionary_encode()
    counts = np.zeros(len(distinct.dictionary), np.int64)
    np.add.at(counts, distinct.indices, np.concatenate([a.arrays["counts"] for a in answers]))
    order, size = by_count(distinct.dictionary, counts), sum(a.fields["size"] for a in answers)
    return Census(size, distinct.dictionary.take(order), counts[order])


def mine(
    source: Source[Baskets],
    census: Census,
    parts: int,
    focus: Focus,
    min_count: int,
    max_length: int,
    context: Context,
) -> tuple[Ints, list[Pass]]:
    names = census.names[: census.frequent_end(min_count)].to_pylist()
    task = {"names": names, "min_count": min_count, "size": census.size, "max_length": max_length}
    local = context.stage(0, 0.6).spread(
        mine_part,
        source,
        None,
        parts=parts,
        note="Mining each part",
        shared=Parcel(task, focus._asdict()),
    )
    candidates = reduce(_united, (answer.arrays["nodes"] for answer in local))
    context.check_rows(len(candidates), "candidates", _ADVICE)
    counted = context.stage(0.6, 1).spread(
        count_part,
        source,
        None,
        parts=parts,
        note="Counting the candidates",
        shared=Parcel({"names": names}, {"nodes": candidates}),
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
    names = pa.array(part.shared.fields["names"], pa.string())
    return source.share(part.number, part.of).renumbered(names)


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
