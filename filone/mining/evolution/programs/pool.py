"""The rows that a model's programs share, standardised once."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.data.labelled import Labelled
from filone.mining.compiled.buffers import aligned_zeros
from filone.mining.evolution.programs.model import Intake
from filone.mining.evolution.programs.rows import Columns
from filone.mining.evolution.programs.tiles import TILE, Tiles, tiled

BATCH_CELLS = 1 << 16


class Pool(NamedTuple):
    rows: Ints  # of the training rows
    labels: Int32s
    weights: Floats  # how many rows each stands for
    columns: Columns
    tiles: Tiles

    @classmethod
    def of(cls, training: Labelled, intake: Intake, rows: Ints, weights: Floats) -> "Pool":
        """A few columns at a time, so that the only copy of the table is in float32."""
        width, step = len(training.features), BATCH_CELLS // len(rows) + 1
        tiles, parts = aligned_zeros((-(-len(rows) // TILE), width, TILE), np.float32), []
        for batch in (slice(start, start + step) for start in range(0, width, step)):
            values = intake.apply(training.values[batch].take(rows, 1), np.arange(width)[batch])
            parts.append(Columns.of(training.features[batch], values))
            tiles[:, batch] = tiled(parts[-1].standardised(values), np.float32)
        columns = Columns(*map(np.concatenate, zip(*parts, strict=True)))
        return cls(rows, training.classes[rows], weights, columns, tiles)
