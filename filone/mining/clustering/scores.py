"""How good a clustering is: by its own geometry, and against known classes."""

import math

import numpy as np

from filone.arrays import Floats, Int32s, Ints
from filone.mining.compiled.kernel import summing_kernel
from filone.mining.context import Context

SAMPLE_ROWS, FEWEST_SAMPLE_ROWS, SAMPLE_ROWS_PER_CLUSTER = 1000, 150, 10
SAMPLE_WORK = 100_000_000  # differences; fewer rows are sampled from wide data
TASK_WORK = 4_000_000


def silhouette(points: Floats, labels: Int32s, context: Context) -> tuple[float | None, int]:
    """The mean silhouette within a sample, since all pairs are too many, and the sample's size."""
    wanted = max(SAMPLE_ROWS_PER_CLUSTER * (int(labels.max()) + 1), SAMPLE_ROWS)
    affordable = max(math.isqrt(SAMPLE_WORK // (points.shape[1] + 4)), FEWEST_SAMPLE_ROWS)
    size = min(len(points), wanted, affordable)
    rows = np.random.default_rng(context.seed).choice(len(points), size, replace=False)
    rows = rows[np.lexsort((rows, labels[rows]))]
    starts = np.flatnonzero(np.diff(labels[rows], prepend=-1, append=-1))
    if not 1 < len(starts) - 1 < size:
        return None, size
    by_column = np.ascontiguousarray(points[rows].T)
    step = max(TASK_WORK // by_column.size, 1)
    sums = context.threads.map(
        lambda first: _silhouette_sum(by_column, starts, first, min(first + step, size)),
        range(0, size, step),
    )
    return sum(sums) / size, size


@summing_kernel
def _silhouette_sum(by_column: Floats, starts: Ints, first: int, stop: int) -> float:
    """Points are grouped by cluster, and cluster c is `starts[c]:starts[c + 1]`."""
    columns, size = by_column.shape
    distances, total = np.empty(size), 0.0
    for point in range(first, stop):
        distances[:] = 0
        for column in range(columns):
            own = by_column[column, point]
            for other in range(size):
                distances[other] += (by_column[column, other] - own) ** 2
        for other in range(size):
            distances[other] = np.sqrt(distances[other])
        inside, outside = np.nan, np.inf
        for cluster in range(len(starts) - 1):
            members, reach = distances[starts[cluster] : starts[cluster + 1]], 0.0
            for member in range(len(members)):
                reach += members[member]
            if starts[cluster] <= point < starts[cluster + 1]:
                inside = reach / (len(members) - 1)
            else:
                outside = min(outside, reach / len(members))
        if inside >= 0 and max(inside, outside) > 0:  # a point alone in its cluster scores 0
            total += (outside - inside) / max(inside, outside)
    return total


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
