"""Samples of a program's rows, which favour the rows that have most to teach.

Most rows are easy, above all where one class stands against many, and a few of them can stand for
the rest. This is priority sampling: weighted sums over a sample are unbiased.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Int32s, Ints
from filone.mining.evolution.programs.judge import Judge
from filone.mining.evolution.programs.nodes import Nodes
from filone.mining.evolution.programs.rows import search_rows
from filone.mining.evolution.programs.tiles import gathered, tiled

CHANCE = 1.0  # about the loss that a useless node saves on the rows that it is fitted to
LEAST_STRAIN = 1e-9


class Focus(NamedTuple):
    whole: Judge
    labels: Int32s
    classes: Int32s  # the user's, of which a label may stand for many
    bounds: Floats
    weights: Floats
    luck: Floats  # by row, in (0, 1]. It stays, so that a sample holds every smaller one
    claims: Floats  # on half of a sample: half of that goes by row, and half by class
    strains: Floats  # how hard each row pulls on the loss; the other half goes by this

    @classmethod
    def of(
        cls,
        whole: Judge,
        labels: Int32s,
        classes: Int32s,
        weights: Floats,
        bounds: Floats,
        random: Generator,
    ) -> "Focus":
        """Until a program leads it, a row is as hard as its class is rare."""
        shares = np.bincount(labels, weights) / weights.sum()
        by_class = np.maximum(_rarities(labels), _rarities(classes) / 2) / len(labels)
        claims, luck = (weights / weights.sum() + by_class) / 2, 1 - random.random(len(labels))
        strains = weights * (1 - shares[labels]).clip(LEAST_STRAIN)
        return cls(whole, labels, classes, bounds, weights, luck, claims, strains)

    def led_by(self, program: Nodes) -> "Focus":
        strains = np.abs(self.whole.bends(program)[:, 0]).ravel()[: len(self.labels)]
        return self._replace(strains=np.fmax(strains, LEAST_STRAIN, dtype=float))

    def chosen(self, count: int) -> tuple[Ints, Floats]:
        """At most so many rows, in their order, and how many each stands for."""
        if count >= len(self.labels):
            return np.arange(len(self.labels)), self.weights
        shares = self.claims + self.strains / self.strains.sum()
        priorities = shares / self.luck
        bar = np.partition(priorities, -count - 1)[-count - 1]
        rows = np.flatnonzero(priorities > bar)
        return rows, self.weights[rows] * np.maximum(bar / shares[rows], 1)

    def examples(self, count: int) -> Ints:
        """Places in that sample. A rare class's are repeated, so that thresholds fall near it."""
        rows, _ = self.chosen(count)
        times = np.minimum(_rarities(self.classes)[rows], _rarities(self.classes[rows]))
        return np.arange(len(rows)).repeat(times.astype(np.int64).clip(1))

    def judge(self, count: int) -> Judge:
        """Its rows weigh as much as a table that is as noisy, so that a node must beat chance."""
        if count >= len(self.labels):
            return self.whole
        rows, weights = self.chosen(count)
        thinning = weights / self.weights[rows]
        variances = thinning * self.strains[rows] ** 2 / self.weights[rows]
        noise = float((variances * thinning).sum() / variances.sum())
        tiles = tiled(gathered(self.whole.rows.columns, rows), np.float32)
        return self.whole._replace(
            rows=search_rows(tiles, self.labels[rows], weights / noise, self.bounds),
            price=max(self.whole.price / noise, min(self.whole.price, CHANCE)),
        )


def _rarities(classes: Int32s) -> Floats:
    """By row, how many times its class would have to grow to have an even share."""
    counts = np.bincount(classes)
    rarities: Floats = len(classes) / np.count_nonzero(counts) / counts.clip(1)
    return rarities[classes]
