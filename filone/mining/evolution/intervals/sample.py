"""On many rows a box evolves on a sample, and has only its last generations on all of them."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Int32s, Ints
from filone.data.ordered import Ordered, Sorted
from filone.mining.evolution.intervals.goal import Goal
from filone.mining.evolution.species import Genomes

FEWEST_ROWS = 20_000
FEWEST_COVERED = 4_000  # of its rows, by a box with the least support
WORTH_TAKING = 0.4  # the largest share of the rows


class Sample(NamedTuple):
    whole: Ordered
    data: Ordered  # the whole itself, if that is small
    rows: Ints  # of the whole

    @classmethod
    def of(cls, whole: Ordered, min_count: int, seed: int) -> "Sample":
        size = max(FEWEST_ROWS, FEWEST_COVERED * len(whole) // min_count)
        if size > WORTH_TAKING * len(whole):
            return cls(whole, whole, np.arange(len(whole)))
        rows = np.sort(np.random.default_rng([seed, 3]).choice(len(whole), size, replace=False))
        places = whole.columns.places.take(rows, axis=1)
        values = np.take_along_axis(whole.columns.values, places, axis=1)
        return cls(whole, Ordered(whole.features, Sorted.of(values)), rows)

    @property
    def is_whole(self) -> bool:
        return self.data is self.whole

    def goal_for(self, goal: Goal) -> Goal:
        return goal._replace(min_count=-(-goal.min_count * len(self.data) // len(self.whole)))

    def boxes_for(self, boxes: list[Int32s]) -> list[Int32s]:
        """From frequent boxes of the whole, which therefore hold rows here too."""
        return [_moved(box[None], self.whole.columns, self.data.columns)[0] for box in boxes]

    def in_whole(self, genomes: Genomes) -> tuple[Int32s, Ints]:
        """The boxes, and a row of each."""
        return _moved(genomes[0], self.data.columns, self.whole.columns), self.rows[genomes[3]]


def _moved(boxes: Int32s, source: Sorted, target: Sorted) -> Int32s:
    """The same intervals, as places among other rows."""
    moved = np.zeros_like(boxes)
    for column in np.flatnonzero(boxes[:, :, 1].any(axis=0)):
        held, old, new = boxes[:, column, 1] > 0, source.values[column], target.values[column]
        low, high = boxes[held, column].T
        moved[held, column, 0] = new.searchsorted(old[low])
        moved[held, column, 1] = new.searchsorted(old[high - 1], side="right")
    return moved
