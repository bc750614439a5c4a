"""Columns that move together. Among many others, chance would seldom put them in one box."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints
from filone.data.ordered import Sorted
from filone.mining.evolution.selection import roulette

SAMPLE_ROWS = 1000
MOST_COLUMNS = 2000


class Pairs(NamedTuple):
    """Each column, with the one whose ranks correlate best with its own."""

    partners: Ints
    strengths: Floats  # the correlation, squared

    @classmethod
    def of(cls, columns: Sorted) -> "Pairs":
        rows = np.random.default_rng(0).integers(columns.rows.shape[1], size=SAMPLE_ROWS)
        firsts = zip(columns.values, columns.places[:MOST_COLUMNS], strict=False)
        ranks = np.array([_ranks(values[places[rows]]) for values, places in firsts], float)
        products = ranks @ ranks.T
        spreads = products.diagonal().clip(1)
        strengths = products**2 / np.outer(spreads, spreads)
        np.fill_diagonal(strengths, 0)
        return cls(strengths.argmax(axis=1), strengths.max(axis=1))

    def draw(self, count: int, random: Generator) -> Ints:
        columns = roulette(self.strengths, count, random)
        return np.column_stack([columns, self.partners[columns]])


def _ranks(cells: Floats) -> Ints:
    """Whole numbers about a mean of 0, so that sums of their products are exact in any order."""
    ordered = np.sort(cells)
    return ordered.searchsorted(cells) + ordered.searchsorted(cells, side="right") - len(cells)
