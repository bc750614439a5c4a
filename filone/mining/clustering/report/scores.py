"""How good a clustering is: by its own geometry, and against known classes."""

import math

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.clustering.distances import Metric, measure_block
from filone.mining.compiled.kernel import kernel, summing_kernel
from filone.mining.context import Context

SAMPLE_ROWS, FEWEST_SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER = 1000, 150, 10
SAMPLE_WORK = 30_000_000  # differences; fewer rows are sampled from wide data
TASK_WORK = 4_000_000
BLOCK = 16  # points that are measured from together


def silhouette_of_points(
    points: Floats, labels: Int32s, metric: Metric, context: Context
) -> tuple[float | None, int]:
    """The mean silhouette within a sample, since all pairs are too many, and the sample's size."""
    wanted = max(SAMPLE_ROWS_PER_CLUSTER * (int(labels.max()) + 1), SAMPLE_ROWS)
    affordable = max(math.isqrt(SAMPLE_WORK // (points.shape[1] + 4)), FEWEST_SAMPLE_ROWS)
    rows, starts = grouped_sample(labels, min(wanted, affordable), context)
    if not 1 < len(starts) - 1 < len(rows):
        return None, len(rows)
    placed, by_column = metric.placed(points[rows]), metric.by_column(points[rows])
    step = max(TASK_WORK // by_column.size, 1)
    sums = context.threads.map(
        lambda first: _silhouette_sum(
            placed[first : first + step], by_column, metric, starts, first
        ),
        range(0, len(rows), step),
    )
    return sum(sums) / len(rows), len(rows)


def grouped_sample(labels: Int32s, size: int, context: Context) -> tuple[Ints, Ints]:
    """Rows that are no outliers, cluster by cluster, and where each cluster's start."""
    random = np.random.default_rng(context.seed)
    among = np.flatnonzero(labels >= 0) if labels.min() < 0 else None
    count = len(labels if among is None else among)
    rows = random.choice(count, min(size, count), replace=False)
    rows = rows if among is None else among[rows]
    rows = rows[np.lexsort((rows, labels[rows]))]
    return rows, np.flatnonzero(np.diff(labels[rows], prepend=-1, append=-1))


@kernel
def _silhouette_sum(
    points: Floats, by_column: Floats, metric: Metric, starts: Ints, first: int
) -> float:
    """Of these points, which are those of the sample from `first` on."""
    distances, total = np.empty((BLOCK, by_column.shape[1])), 0.0
    for start in range(0, len(points), BLOCK):
        block = points[start : start + BLOCK]
        measure_block(block, by_column, 0, metric, distances)
        for row in range(len(block)):
            total += silhouette_of_row(distances[row], starts, first + start + row)
    return total


@summing_kernel
def silhouette_of_row(distances: Floats, starts: Ints, point: int) -> float:
    """From its distances to all points, of which cluster c is `starts[c]:starts[c + 1]`."""
    inside, outside = np.nan, np.inf
    for cluster in range(len(starts) - 1):
        reach = 0.0
        for member in range(np.uint64(starts[cluster]), np.uint64(starts[cluster + 1])):
            reach += distances[member]
        size = starts[cluster + 1] - starts[cluster]
        if starts[cluster] <= point < starts[cluster + 1]:
            inside = reach / (size - 1)
        else:
            outside = min(outside, reach / size)
    is_defined = inside >= 0 and max(inside, outside) > 0  # a point alone in its cluster scores 0
    return (outside - inside) / max(inside, outside) if is_defined else 0.0


def agreement(labels: Int32s, classes: Ints) -> dict[str, float | None]:
    """Adjusted Rand index and normalised mutual information, over the rows that have a class."""
    labels, classes = labels[classes >= 0], classes[classes >= 0]
    if not len(classes):
        return {"ari": None, "nmi": None}
    joint = np.unique(classes << 32 | labels.astype(np.int64) + 1, return_counts=True)[1]
    groupings = [joint, np.bincount(labels + 1), np.bincount(classes), np.array([len(classes)])]

    both, clustered, classed, total = (float((n * (n - 1.0)).sum()) for n in groupings)
    chance = clustered * classed / total if total else 0
    headroom = (clustered + classed) / 2 - chance

    shares = (n[n > 0] / len(classes) for n in groupings[:3])
    together, of_clusters, of_classes = (float(-(p * np.log(p)).sum()) for p in shares)
    apart = of_clusters + of_classes
    return {
        "ari": (both - chance) / headroom if headroom else 1.0,
        "nmi": max(2 * (apart - together) / apart, 0.0) if apart else 1.0,
    }
