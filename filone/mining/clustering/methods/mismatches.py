"""Distances between rows with categories, 64 of which are compared at once.

Bit b of the codes of 64 columns makes one word. Two rows differ in a column if any such word does.
"""

from typing import NamedTuple

import numpy as np

from filone.arrays import Bools, Floats, Ints, Words
from filone.mining.clustering.distances import Metric, measure_from
from filone.mining.compiled.bits import popcount
from filone.mining.compiled.kernel import kernel, lean_kernel


class Packed(NamedTuple):
    codes: Words  # by group of 64 columns, bit and row
    numbers: Floats  # by column


class Packing(NamedTuple):
    categories: Ints  # which columns are
    numbers: Ints
    bits: int  # in the greatest code
    gamma: float  # what a mismatch costs
    metric: Metric  # of the numbers

    @classmethod
    def of(cls, is_category: Bools, most_values: int, gamma: float) -> "Packing":
        numbers, bits = np.flatnonzero(~is_category), (most_values - 1).bit_length()
        metric = Metric.euclidean(len(numbers)).unrooted()
        return cls(np.flatnonzero(is_category), numbers, bits, float(gamma), metric)


@kernel
def pack(packing: Packing, points: Floats) -> Packed:
    categories, size = packing.categories, len(points)
    codes = np.zeros((-(-len(categories) // 64), packing.bits, size), np.uint64)
    numbers, cells = np.empty((len(packing.numbers), size)), np.empty(256, np.uint64)
    for first in range(0, size, len(cells)):
        some = points[first : first + len(cells)]
        for place, column in enumerate(packing.numbers):
            for row in range(len(some)):
                numbers[place, first + row] = some[row, column]
        for place, column in enumerate(categories):
            shift = np.uint64(place % 64)
            for row in range(len(some)):
                cells[row] = np.int64(some[row, np.uint64(column)])
            for bit in range(packing.bits):
                words = codes[place // 64, bit, first : first + len(some)]
                for row in range(len(words)):
                    words[row] |= (cells[row] >> np.uint64(bit) & np.uint64(1)) << shift
    return Packed(codes, numbers)


@lean_kernel
def measure(
    packing: Packing, ours: Packed, own: int, theirs: Packed, first: int, out: Floats, spare: Words
) -> None:
    """Fills `out` with the distances from our row `own` to their rows from `first` on."""
    measure_from(ours.numbers[:, own], theirs.numbers, first, packing.metric, out)
    for group in range(len(theirs.codes)):
        for row in range(len(out)):
            spare[row] = 0
        for bit in range(packing.bits):
            word, words = ours.codes[group, bit, own], theirs.codes[group, bit, first:]
            for row in range(len(out)):
                spare[row] |= words[row] ^ word
        for row in range(len(out)):
            out[row] += packing.gamma * popcount(spare[row])
