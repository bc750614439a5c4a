"""Finds columns that give the class away, such as one recorded after the outcome was known."""

import numpy as np

from filone.arrays import Ints
from filone.data.labelled import Labelled
from filone.data.selection import listed
from filone.mining.context import Context

SAMPLE_ROWS = 1000
FEWEST_A_CLASS = 4
FEWEST_EXPECTED = 15  # changes of class by chance; with fewer, seeing none means little
TOLERANCE = 0.02


def warn_of_giveaways(data: Labelled, context: Context) -> None:
    if telling := giveaways(data, context.seed):
        context.warn(
            f"The target '{data.target.name}' can be read off {listed(telling)} alone. Unless that "
            "is known before the outcome is, it gives the answer away: use input.exclude."
        )


def giveaways(data: Labelled, seed: int) -> list[str]:
    """In order of such a column, neighbouring rows almost never differ in class.

    Categories have no order, so there only rows with the same value are neighbours.
    """
    sample = data.take(_balanced_sample(data, np.random.default_rng([seed, 1])))
    shares = sample.class_counts() / len(sample)
    order = sample.values.argsort(axis=1)
    classes, values = sample.classes[order], np.take_along_axis(sample.values, order, axis=1)
    is_ordered = np.array([feature.labels is None for feature in data.features])
    gaps = np.isnan(values)
    alike = (values[:, 1:] == values[:, :-1]) | (gaps[:, 1:] & gaps[:, :-1])
    neighbours = alike | is_ordered[:, None]
    changes = (neighbours & (classes[:, 1:] != classes[:, :-1])).sum(axis=1)
    pairs = neighbours.sum(axis=1)
    unavoidable = is_ordered * (np.count_nonzero(shares) - 1)  # from one class's range to the next
    expected = pairs * (1 - shares @ shares) - unavoidable
    telling = (expected >= FEWEST_EXPECTED) & (changes - unavoidable <= TOLERANCE * expected)
    telling &= 2 * pairs >= len(sample)
    return [data.features[column].name for column in np.flatnonzero(telling)]


def _balanced_sample(data: Labelled, random: np.random.Generator) -> Ints:
    """Shuffled, and with a rare class as well shown as a common one."""
    counts = data.class_counts()
    wanted = max(SAMPLE_ROWS / len(counts), FEWEST_A_CLASS)
    chosen = random.random(len(data)) < (wanted / np.maximum(counts, 1))[data.classes]
    return random.permutation(np.flatnonzero(chosen))
