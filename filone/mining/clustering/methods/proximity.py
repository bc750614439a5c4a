"""Nearest points, by a k-d tree in few columns. In many it prunes nothing, and all are measured."""

import numpy as np
from scipy.spatial import KDTree

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.space import nearest_centres
from filone.threads import Threads

FEW_COLUMNS = 10
BLOCK_CELLS = 1 << 21
SPARE = 4  # candidates beyond those wanted, as a matrix product may misorder close ones


def has_many_columns(points: Floats) -> bool:
    return bool(points.shape[1] > FEW_COLUMNS)


def nearest_of(rows: Floats, points: Floats, threads: Threads) -> Ints | Int32s:
    if has_many_columns(points):
        return nearest_centres(rows, points, threads)
    nearest: Ints = KDTree(points).query(rows, workers=threads.count)[1]
    return nearest


def neighbours_of(points: Floats, count: int, threads: Threads) -> tuple[Floats, Ints]:
    """For each of these distinct points, how far its nearest others are, and which."""
    if not has_many_columns(points):
        gaps, others = KDTree(points).query(points, count + 1, workers=threads.count)
        return gaps[:, 1:], others[:, 1:]
    centred = points - np.median(points, axis=0)
    halves, size = np.einsum("ij,ij->i", centred, centred) / 2, len(points)
    kept, step = (
        min(count + SPARE, size - 1),
        max(BLOCK_CELLS // max(size, points.shape[1] * count), 1),
    )

    def search(first: int) -> tuple[Floats, Ints]:
        rows = slice(first, first + step)
        remoteness = centred[rows] @ centred.T
        np.subtract(halves, remoteness, out=remoteness)
        np.fill_diagonal(remoteness[:, rows], np.inf)
        others = np.sort(remoteness.argpartition(kept - 1)[:, :kept])
        gaps = np.linalg.norm(points[others] - points[rows, None], axis=2)
        order = gaps.argsort(kind="stable")[:, :count]
        return np.take_along_axis(gaps, order, 1), np.take_along_axis(others, order, 1)

    found = threads.map(search, range(0, size, step))
    return np.concatenate([gaps for gaps, _ in found]), np.concatenate([at for _, at in found])
