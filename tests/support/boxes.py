"""GAR's synthetic test (Mata, Alvarez & Riquelme 2002): uniform records in five boxes."""

import numpy as np

BOXES = np.array(
    [
        [[1, 15], [7, 35], [60, 75], [0, 25]],
        [[5, 30], [25, 40], [10, 30], [25, 50]],
        [[45, 60], [55, 85], [20, 25], [50, 75]],
        [[75, 77], [0, 40], [58, 60], [75, 100]],
        [[10, 30], [0, 30], [65, 70], [100, 125]],
    ]
)


def planted(seed, each=200, noise=0):
    """The boxes' records in order, and then the noise."""
    random, (lows, highs) = np.random.default_rng(seed), BOXES.transpose(2, 0, 1)
    inside = [random.uniform(low, high, (each, 4)) for low, high in zip(lows, highs, strict=True)]
    return np.concatenate([*inside, random.uniform(lows.min(0), highs.max(0), (noise, 4))])
