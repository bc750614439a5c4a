"""Tiles: one value for each of a block of rows, which kernels load as one vector."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filone.mining.compiled.vectors import of_width

TILE = 128  # rows; the same on every processor, since sums are taken a tile at a time

#: Contiguous, with TILE values along the last axis.
Tiles = NDArray[Any]

load, store, splat = of_width(TILE)


def aligned(*shape: int, dtype: type = np.float32) -> Tiles:
    """Zeroed tiles, none of whose registers straddles two cache lines."""
    size = math.prod(shape) * TILE
    memory: Tiles = np.zeros(size + TILE, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    return memory[start : start + size].reshape(*shape, TILE)


def tiled(columns: NDArray[Any], dtype: type) -> Tiles:
    """From values by column and row, to values by tile, column and lane. Zeros fill the last."""
    count, rows = columns.shape
    whole, rest = divmod(rows, TILE)
    tiles = aligned(whole + bool(rest), count, dtype=dtype)
    tiles[:whole] = columns[:, : rows - rest].reshape(count, whole, TILE).swapaxes(0, 1)
    tiles[whole:, :, :rest] = columns[:, rows - rest :]
    return tiles
