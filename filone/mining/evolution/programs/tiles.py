"""Tiles: one value for each of a block of rows, which kernels load as one vector."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from filone.arrays import Ints
from filone.mining.compiled.buffers import aligned_zeros
from filone.mining.compiled.vectors import of_width

TILE = 128  # rows; the same on every processor, since sums are taken a tile at a time

#: Contiguous, with TILE values along the last axis.
Tiles = NDArray[Any]

load, store, splat = of_width(TILE)


def tiled(columns: NDArray[Any], dtype: type) -> Tiles:
    """From values by column and row, to values by tile, column and lane. Zeros fill the last."""
    count, rows = columns.shape
    whole, rest = divmod(rows, TILE)
    tiles: Tiles = aligned_zeros((whole + bool(rest), count, TILE), dtype)
    tiles[:whole] = columns[:, : rows - rest].reshape(count, whole, TILE).swapaxes(0, 1)
    tiles[whole:, :, :rest] = columns[:, rows - rest :]
    return tiles


def gathered(tiles: Tiles, rows: Ints) -> NDArray[Any]:
    """Their values, by column and row."""
    tile, lane = np.divmod(rows, TILE)
    return tiles[tile, :, lane].T
