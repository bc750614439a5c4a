"""Park, Chen and Yu's variant of Apriori: a hash filter on pairs, and baskets that shrink."""

from functools import reduce
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from filone.arrays import Bools, Int32s, Ints
from filone.data.baskets import Baskets
from filone.mining.associations.itemsets import TOO_MANY_ITEMSETS
from filone.mining.associations.search.levelwise import (
    CANDIDATE_ALLOWANCE,
    Level,
    Levelwise,
    concatenated,
)
from filone.mining.associations.search.projection import Database
from filone.mining.compiled.buffers import grown
from filone.mining.compiled.kernel import kernel

FEWEST_BITS, MOST_BITS = 10, 21  # of a bucket's number
WORTHWHILE_TRIM = 0.2  # trimming stops once it would remove less than this share of the occurrences
TRIAL_BASKETS = 2000  # on which that is estimated


class Hashing(Levelwise):
    _is_trimming = True

    def _pairs(self, items: Ints) -> tuple[Level, int, int]:
        """A pair is counted only if its bucket, which holds its count and others', is frequent."""
        baskets, threads, end = self._baskets, self._context.threads, int(items[-1]) + 1
        lengths, share = np.diff(baskets.offsets), baskets.counts[:end].sum() / len(baskets.items)
        pairs = int(lengths @ lengths * share**2) // 2  # roughly, since rare items are left out
        bits = _bits_for(min(16 * pairs // self._min_count, 4 * end**2))
        buckets = threads.map(
            lambda part: _fill_buckets(*self._bounds(part), baskets.items, end, bits), self._parts()
        )
        least = self._min_count
        is_frequent = (
            reduce(lambda a, b: np.minimum(a, least) + np.minimum(b, least), buckets) >= least
        )
        singles, sizes = items[:, None].astype(np.int32), [0]

        def count(heads: tuple[int, int]) -> Level:
            first, stop = items.searchsorted(heads)
            candidates = _passing_pairs(items, first, stop, is_frequent, bits)
            sizes.append(len(candidates))
            self._context.check_rows(
                sum(sizes) / CANDIDATE_ALLOWANCE, "candidates", TOO_MANY_ITEMSETS
            )
            return self._frequent(singles, candidates)

        level = concatenated(threads.map(count, self._database.head_ranges()))
        joined = len(items) * (len(items) - 1) // 2
        return level, joined, joined - sum(sizes)

    def _after_pass(self, level: Level) -> None:
        """To be in a frequent itemset one longer, an item needs as many partners as this length."""
        if not self._is_trimming:
            return
        old, length, heads = self._baskets, level.rows.shape[1], len(self._database.counts)
        bits = _bits_for(16 * min(level.rows.size * length, heads**2))
        partners, needed = _partners(level.rows, bits, heads)

        def trim(part: slice) -> tuple[Ints, Int32s, Ints]:
            return _trimmed(*self._bounds(part), old.items, partners, needed, bits, length)

        trial = slice(0, None, old.size // TRIAL_BASKETS + 1)
        before = np.diff(old.offsets)[trial].sum()
        self._is_trimming = len(trim(trial)[1]) < (1 - WORTHWHILE_TRIM) * before
        if self._is_trimming:
            lengths, items, counts = zip(
                *self._context.threads.map(trim, self._parts()), strict=True
            )
            offsets = np.concatenate([[0], *lengths]).cumsum()
            self._baskets = Baskets(
                len(offsets) - 1,
                old.names[:heads],
                np.sum(counts, axis=0),
                offsets=offsets,
                items=np.concatenate(items),
            )
            self._database = Database.of(self._baskets, self._min_count, heads=heads)

    def _parts(self) -> list[slice]:
        """Of the baskets, one for each thread."""
        ends = np.linspace(0, self._baskets.size, min(self._context.threads.count, 4) + 1)
        return [slice(start, stop) for start, stop in pairwise(ends.astype(int))]

    def _bounds(self, part: slice) -> tuple[Ints, Ints]:
        """Where the items of these baskets start and stop."""
        offsets = self._baskets.offsets
        return np.ascontiguousarray(offsets[:-1][part]), np.ascontiguousarray(offsets[1:][part])


def _bits_for(buckets: int) -> int:
    return min(max(buckets.bit_length(), FEWEST_BITS), MOST_BITS)


@kernel
def _bucket(rarer: int, commoner: int, bits: int) -> np.uint64:
    """Consecutive for one rarer item, so that its pairs share cache lines."""
    start = np.uint64(rarer) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    return (start + np.uint64(commoner)) & np.uint64((1 << bits) - 1)


@kernel
def _fill_buckets(
    starts: Ints, stops: Ints, items: Int32s, end: int, bits: int
) -> NDArray[np.uint32]:
    """With the pairs of items below `end`. A full bucket stays full, and so frequent."""
    buckets = np.zeros(1 << bits, np.uint32)
    for basket in range(len(starts)):
        held = items[starts[basket] : stops[basket]]
        for place in range(len(held)):
            rarer = held[place]
            if rarer >= end:
                break
            for earlier in range(place):
                bucket = _bucket(rarer, held[earlier], bits)
                buckets[bucket] += buckets[bucket] < 0xFFFFFFFF
    return buckets


@kernel
def _passing_pairs(items: Ints, first: int, stop: int, is_frequent: Bools, bits: int) -> Ints:
    pairs, size = np.empty(1024, np.int64), np.uint64(0)
    for row in range(first, stop):
        while np.int64(size) + row >= len(pairs):
            pairs = grown(pairs, int(size))
        rarer = items[row]
        for commoner in items[:row]:
            pairs[size] = row << 32 | commoner
            size += np.uint64(is_frequent[_bucket(rarer, commoner, bits)])
    return pairs[:size]


@kernel
def _partners(rows: Int32s, bits: int, items: int) -> tuple[Bools, Bools]:
    """The buckets of pairs that share a frequent itemset, and the items that are in any.

    A pair that only shares a bucket keeps an item needlessly, which is safe.
    """
    partners, needed = np.zeros(1 << bits, np.bool_), np.zeros(items, np.bool_)
    for row in range(len(rows)):
        for place in range(rows.shape[1]):
            needed[rows[row, place]] = True
            for later in range(place + 1, rows.shape[1]):
                partners[_bucket(rows[row, place], rows[row, later], bits)] = True
    return partners, needed


@kernel
def _trimmed(
    starts: Ints, stops: Ints, items: Int32s, partners: Bools, needed: Bools, bits: int, least: int
) -> tuple[Ints, Int32s, Ints]:
    """The needed items with `least` partners, in baskets that keep more: lengths, items, counts."""
    lengths, kept = np.empty(len(starts), np.int64), np.empty(stops.sum() - starts.sum(), np.int32)
    counts, baskets, filled, one = np.zeros(len(needed), np.int64), 0, np.uint64(0), np.uint64(1)
    for basket in range(len(starts)):
        start = stop = np.uint64(starts[basket])
        while stop < np.uint64(stops[basket]) and items[stop] < len(needed):
            stop += one
        end = filled
        for place in range(start, stop):
            item, found, other = items[place], 0, start
            is_needed = needed[np.uint32(item)]
            while is_needed and found < least and other < stop:
                pair = max(item, items[other]), min(item, items[other])
                found += partners[_bucket(pair[0], pair[1], bits)] & (other != place)
                other += one
            kept[end] = item
            end += np.uint64(is_needed & (found == least))
        if np.int64(end - filled) > least:
            for place in range(filled, end):
                counts[np.uint32(kept[place])] += 1
            lengths[baskets], baskets, filled = end - filled, baskets + 1, end
    return lengths[:baskets], kept[:filled], counts
