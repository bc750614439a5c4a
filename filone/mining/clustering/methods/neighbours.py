"""Which baskets are neighbours by Jaccard similarity, and the cluster that those give a basket."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from filone.arrays import Floats, Int32s, Ints, Words
from filone.data.baskets import Baskets
from filone.data.items import ItemRecipe, occurrences
from filone.data.lines import distinct_block
from filone.data.selection import encoded
from filone.mining.algorithm import Predictor
from filone.mining.clustering.params import OUTLIER
from filone.mining.compiled.kernel import kernel
from filone.mining.context import Parcel

DENSE_SHARE = 16  # an item in one basket of this many is quicker to add up as flags


class Known(NamedTuple):
    """Some baskets, by item: as a row of flags if the item is common, or else as a list."""

    flags: NDArray[np.uint8]
    holder_starts: Ints
    holders: Int32s
    lengths: Int32s

    @classmethod
    def of(cls, offsets: Ints, items: Int32s, kinds: int) -> "Known":
        lengths = np.diff(offsets)
        homes = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        counts = np.bincount(items, minlength=kinds)
        # Items are numbered from the commonest.
        common = np.count_nonzero(counts * DENSE_SHARE >= max(len(lengths), 1))
        flags = np.zeros((common, len(lengths)), np.uint8)
        flags[items[items < common], homes[items < common]] = 1
        holders = homes[items.argsort(kind="stable")]
        return cls(flags, np.append(0, counts.cumsum()), holders, lengths.astype(np.int32))


def chosen(baskets: Baskets, rows: Ints) -> tuple[Ints, Int32s]:
    """The offsets and items of those baskets."""
    lists = pa.LargeListArray.from_arrays(baskets.offsets, baskets.items).take(rows)
    return np.array(lists.offsets), np.array(lists.values)


@kernel
def _count_shared(known: Known, items: Int32s, shared: Int32s) -> None:
    """How many of `items` each known basket holds. Unknown items have higher numbers."""
    flags, starts, holders, _ = known
    shared[:] = 0
    for item in items:
        if item < len(flags):
            row = flags[item]
            for other in range(len(shared)):
                shared[other] += row[other]
        elif item < len(starts) - 1:
            for place in range(starts[item], starts[item + 1]):
                shared[holders[place]] += 1


@kernel
def jaccard_distances(known: Known, offsets: Ints, items: Int32s) -> Floats:
    """Among the known baskets themselves."""
    lengths = known.lengths
    shared, distances = np.empty(len(lengths), np.int32), np.empty((len(lengths), len(lengths)))
    for row in range(len(lengths)):
        _count_shared(known, items[offsets[row] : offsets[row + 1]], shared)
        for other in range(len(lengths)):
            either = lengths[row] + lengths[other] - shared[other]
            distances[row, other] = (either - shared[other]) / max(either, 1)
    return distances


@kernel
def _find_neighbours(known: Known, items: Int32s, theta: float, shared: Int32s) -> None:
    """Leaves 1 in `shared` for each neighbour, and 0 for the others."""
    _count_shared(known, items, shared)
    lengths, own = known.lengths, np.int32(len(items))
    for other in range(len(shared)):
        shared[other] = shared[other] / (own + lengths[other] - shared[other]) >= theta


@kernel
def fill_neighbours(
    known: Known, offsets: Ints, items: Int32s, theta: float, first: int, stop: int, bits: Words
) -> None:
    """Among the known baskets themselves. None is its own neighbour."""
    found = np.zeros(64 * bits.shape[1], np.int32)
    for row in range(first, stop):
        _find_neighbours(known, items[offsets[row] : offsets[row + 1]], theta, found[: len(bits)])
        found[row] = 0
        for index in range(bits.shape[1]):
            some, word = found[64 * index : 64 * index + 64], np.uint64(0)
            for bit in range(64):
                word |= np.uint64(some[bit]) << np.uint64(bit)
            bits[row, index] = word


@kernel
def label(
    known: Known, starts: Ints, theta: float, offsets: Ints, items: Int32s
) -> tuple[Int32s, Ints]:
    """The cluster with most neighbours for its size, and how many. `starts` divides the known."""
    labels, counts = (
        np.full(len(offsets) - 1, OUTLIER, np.int32),
        np.zeros(len(offsets) - 1, np.int64),
    )
    found, expected = (
        np.empty(starts[-1], np.int32),
        (starts[1:] - starts[:-1] + 1) ** ((1 - theta) / (1 + theta)),
    )
    for row in range(len(labels)):
        _find_neighbours(known, items[offsets[row] : offsets[row + 1]], theta, found)
        best = 0.0
        for cluster in range(len(expected)):
            members, count = found[starts[cluster] : starts[cluster + 1]], 0
            for member in range(len(members)):
                count += members[member]
            if count / expected[cluster] > best:
                best, labels[row], counts[row] = count / expected[cluster], cluster, count
    return labels, counts


def predictor(learned: Parcel) -> Predictor:
    names, preparation = (
        pa.array(learned.fields["items"], pa.string()),
        learned.fields["preparation"],
    )
    recipe = ItemRecipe(**preparation) if preparation else None
    known = Known.of(learned.arrays["offsets"], learned.arrays["item_numbers"], len(names))

    def predict(new: pa.Table, _: int) -> pa.Table:
        items, homes = occurrences(new, recipe)
        distinct, codes = encoded(pa.chunked_array([items]))
        numbers = pc.index_in(distinct, names).fill_null(-1).to_numpy()
        # An unknown item is shared with nobody, but makes its basket larger.
        numbers = np.where(numbers < 0, len(names) + np.arange(len(numbers)), numbers)
        lengths, held = distinct_block(homes, np.append(numbers, -1)[codes], len(new))
        offsets = np.append(0, lengths.cumsum())
        labels, counts = label(
            known, learned.arrays["starts"], learned.fields["theta"], offsets, held
        )
        return pa.table({"cluster": labels, "neighbours": counts})

    return predict
