"""Training rows as the search sees them: standardised, sampled, in float32 and in tiles."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Bools, Floats, Int32s, Ints
from filone.data.features import Feature
from filone.mining.evolution.programs.tiles import Tiles, tiled

FARTHEST = 1e6  # spreads from the median, so that products of outliers stay finite
NEAR = 30  # spreads from zero
QUANTILE_ROWS = 8192
NARROWEST = 1e-250  # spread, so that weights stay finite in the column's own units

#: Rows' worth of labels that are taken to be wrong, so that no program gains by certainty. A price
#: on large weights would not do: evolution dodges it, by multiplying with any large thing.
DOUBT = 1.5
FEW = 200  # rows; on more, caution fades

LOW, HIGH, WEIGHT, LABEL = np.arange(4)


class Rows(NamedTuple):
    columns: Tiles  # by tile and column
    #: By tile: an output should lie from LOW up to HIGH. A row stands for WEIGHT rows of its LABEL.
    targets: Tiles
    number: int  # of rows; the rest of the last tile weighs nothing
    doubt: float  # the chance that a row's label is wrong
    caution: float  # a price on all margin, lest a few rows be parted by a hair


class Columns(NamedTuple):
    """A category keeps its codes: its centre is 0 and its spread 1. A constant's spread is 0."""

    is_category: Bools
    centres: Floats
    spreads: Floats

    @classmethod
    def of(cls, features: list[Feature], values: Floats) -> "Columns":
        least, most = values.min(axis=1), values.max(axis=1)
        some = np.sort(values[:, :: values.shape[1] // QUANTILE_ROWS + 1])
        low, centres, high = some.T[[int((some.shape[1] - 1) * q) for q in (0.05, 0.5, 0.95)]]
        # About the standard deviation, were the values normal; no outlier can sway it.
        spreads = np.where(high > low, high / 3.3 - low / 3.3, most / 2 - least / 2)
        spreads = np.where(most > least, spreads.clip(NARROWEST), 0)
        is_category = np.array([f.labels is not None for f in features]) & (most > least)
        return cls(
            is_category, np.where(is_category, 0, centres), np.where(is_category, 1, spreads)
        )

    def take(self, columns: Ints) -> "Columns":
        return Columns(self.is_category[columns], self.centres[columns], self.spreads[columns])

    def zeros(self) -> Floats:
        """Where each column's zero lies once standardised; or 0, if too far off to be of use."""
        zeros = self.standardised(np.zeros((len(self.centres), 1)))[:, 0]
        return np.where(np.abs(zeros) < NEAR, zeros, 0)

    def standardised(self, values: Floats) -> Floats:
        spreads = np.where(self.spreads, self.spreads, np.inf)[:, None]
        with np.errstate(over="ignore"):
            scores = (values / 2 - self.centres[:, None] / 2) / spreads * 2
        limits = np.where(self.is_category, np.inf, FARTHEST)[:, None]
        return scores.clip(-limits, limits, out=scores)


def sample(labels: Int32s, most: int, random: Generator) -> tuple[Ints, Floats]:
    """Rows, and how many each stands for. Only the commonest classes are thinned.

    They come in an order that gives each class its share of any first few.
    """
    counts = np.bincount(labels)
    ascending = np.sort(counts)
    # No class gives more rows than the level at which all of them together give `most`.
    levels = (most - (ascending.cumsum() - ascending)) // np.arange(len(counts), 0, -1)
    quotas = np.minimum(counts, max(levels.max(), 1))
    shuffled = random.permutation(len(labels))
    by_class = shuffled[labels[shuffled].astype(np.int16).argsort(kind="stable")]
    ranks = np.arange(len(labels)) - np.repeat(counts.cumsum() - counts, counts)
    shares = ranks / quotas[labels[by_class]]
    kept = shares < 1
    rows = by_class[kept][shares[kept].argsort(kind="stable")]
    return rows, counts[labels[rows]] / quotas[labels[rows]]


def search_rows(columns: Tiles, labels: Int32s, weights: Floats, bounds: Floats) -> Rows:
    """The first rows, one a label. `bounds` has each label's lowest and highest right output."""
    targets = tiled(np.vstack([bounds.T.take(labels, axis=1), weights, labels]), np.float32)
    count = float(weights.sum())
    doubt, caution = DOUBT / (count + 8), min(FEW / count, 1) / (count + 8)
    return Rows(columns[: len(targets)], targets, len(labels), doubt, caution)
