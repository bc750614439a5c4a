"""The training rows as bitsets, a few for each column, from which any rule's cover follows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from filone.arrays import Floats, Ints
from filone.data.labelled import Labelled
from filone.mining.classification.folds import held_out, shuffled_by_class
from filone.mining.context import Context
from filone.mining.evolution.rules.interest import Interest
from filone.mining.evolution.rules.levels import (
    MOST_CUTS,
    Cuts,
    Groups,
    cuts_of,
    groups_of,
    information,
)

SAMPLE_ROWS = 30_000
MINORITY_ROWS = 5_000  # outside the commonest class; a sample grows until it has as many
CLASS_ROWS = 50  # of each class; it grows for that too, but only up to MOST_GROWTH times
MOST_GROWTH = 10
TOO_RARE = 5  # rows of a class; fewer would not pay for a rule
MOST_COLUMNS = 200
SET_BYTES = 1 << 26  # for all the bitsets; with more rows or columns there are fewer cuts
FEWEST_CUTS = 14
WORD = 64

COLUMN = np.dtype(
    [
        ("start", np.int64),  # of its levels, in the arrays by level
        ("top", np.int64),  # its last level
        ("present", np.int64),  # a bit for each level that has rows; if ordered, only the gap's
        ("odds", np.float64),  # the chance that it or an earlier column is drawn
        ("values", np.float64),  # of the levels that are present
        ("ordered", np.bool_),
        ("interests", np.bool_),  # whether any level does
    ],
    align=True,
)
LEVEL = np.dtype([("values", np.float64), ("interest", np.float64)])


class Grid(NamedTuple):
    """Rows are in order of class, and shuffled within it. Each class starts a word."""

    columns: NDArray[Any]  # of COLUMN
    levels: NDArray[Any]  # of LEVEL
    up_to: Ints  # by level, the bitset of the rows at it or at an earlier one of its column
    cells: NDArray[np.uint8]  # by column and row, the level
    class_starts: Ints  # in words
    everyone: Ints  # the bitset of all rows, without the padding

    @classmethod
    def of(
        cls, columns: NDArray[Any], levels: NDArray[Any], cells: NDArray[np.uint8], class_rows: Ints
    ) -> "Grid":
        """From the cells of rows that are in order of class."""
        class_starts = np.append(0, np.cumsum(-(-class_rows // WORD)))
        padding = WORD * class_starts[:-1] - (np.cumsum(class_rows) - class_rows)
        places, width = np.arange(cells.shape[1]) + np.repeat(padding, class_rows), class_starts[-1]
        words, bits = places // WORD, 1 << places % WORD
        up_to, everyone = np.zeros((len(levels), width), np.int64), np.zeros(width, np.int64)
        np.add.at(everyone, words, bits)
        for column, own in zip(columns, cells, strict=True):
            sets = up_to[column["start"] :][: column["top"] + 1]
            np.add.at(sets.reshape(-1), own.astype(np.int64) * width + words, bits)
            np.cumsum(sets, axis=0, out=sets)
        padded = np.zeros((len(columns), WORD * width), np.uint8)
        padded[:, places] = cells
        return cls(columns, levels, up_to, padded, class_starts, everyone)

    def only(self, rows: Ints, class_rows: Ints) -> "Grid":
        """With shorter bitsets, for just those rows. Genes mean what they did."""
        chosen = np.unpackbits(rows.view(np.uint8), bitorder="little").view(bool)
        return self.of(self.columns, self.levels, self.cells[:, chosen], class_rows)


@dataclass(frozen=True)
class Survey:
    """A grid, and what it stands for."""

    grid: Grid
    features: list[int]  # by the grid's column, its place among the data's
    scales: list[Cuts | Groups]
    class_rows: Ints
    class_interest: Floats
    attributes: int  # the data's columns, whether of use or not

    @property
    def rows(self) -> int:
        return int(self.class_rows.sum())

    @property
    def classes(self) -> int:
        """Those that have rows."""
        return int(np.count_nonzero(self.class_rows))


def survey_of(training: Labelled, interest: Interest, context: Context) -> Survey:
    sample = _sample(training, context.seed)
    tested = min(len(sample.features), MOST_COLUMNS)
    most_cuts = int(np.clip(8 * SET_BYTES // (len(sample) * tested), FEWEST_CUTS, MOST_CUTS))
    scales, cells, gains = zip(
        *context.map(
            lambda column: _levelled(sample, column, most_cuts),
            range(len(sample.features)),
            "Indexing the columns",
        ),
        strict=True,
    )
    useful = [column for column in range(len(scales)) if np.ptp(cells[column])]
    if len(useful) > MOST_COLUMNS:
        context.warn(
            f"Rules were sought in the {MOST_COLUMNS} of {len(useful):,} columns that each tell "
            "most about the class. To choose others, use input.columns."
        )
        useful.sort(key=lambda column: (not interest.names(column), -gains[column]))
        useful = sorted(useful[:MOST_COLUMNS])
    chosen, counts = [scales[column] for column in useful], sample.class_counts()
    levels = [_levels(scales[column], column, interest) for column in useful]
    order = shuffled_by_class(sample.classes, np.random.default_rng([context.seed, 5]))
    ordered = np.array([cells[column][order] for column in useful], np.uint8).reshape(
        -1, len(order)
    )
    columns = _columns(chosen, levels, ordered, _odds(np.array(gains)[useful]))
    grid = Grid.of(columns, np.concatenate([np.empty(0, LEVEL), *levels]), ordered, counts)
    return Survey(grid, useful, chosen, counts, interest.of_classes(), len(scales))


def _sample(training: Labelled, seed: int) -> Labelled:
    counts, usual = training.class_counts(), SAMPLE_ROWS / len(training)
    minority = max(len(training) - counts.max(), 1)
    rarest = counts[counts >= TOO_RARE].min(initial=len(training))
    share = max(usual, MINORITY_ROWS / minority, min(CLASS_ROWS / rarest, MOST_GROWTH * usual))
    if share >= 1:
        return training
    chosen = held_out(training.classes, share, np.random.default_rng([seed, 3]))
    return training.take(np.flatnonzero(chosen))


def _levelled(
    sample: Labelled, column: int, most_cuts: int
) -> tuple[Cuts | Groups, NDArray[np.uint8], float]:
    """The column's scale, each row's level, and the information that its best one split gains."""
    values, feature = sample.values[column], sample.features[column]
    labels = feature.labels
    scale = (
        cuts_of(values, sample.classes, most_cuts, are_dates=feature.type == "date")
        if labels is None
        else groups_of(values, len(labels), sample.classes)
    )
    cells, classes = scale.locate(values), len(sample.target.labels)
    counts = np.bincount(cells * classes + sample.classes, minlength=scale.levels * classes)
    counts = counts.reshape(-1, classes)
    total, inside = counts.sum(axis=0), counts.cumsum(axis=0) if labels is None else counts
    gain = information(total) - (information(inside) + information(total - inside)).min()
    return scale, cells.astype(np.uint8), max(float(gain), 0.0)


def _levels(scale: Cuts | Groups, column: int, interest: Interest) -> NDArray[Any]:
    levels = np.ones(scale.levels, LEVEL)
    levels["interest"] = interest.of_column(column)
    if isinstance(scale, Groups):
        levels["values"] = np.bincount(scale.by_code).clip(1)
        levels["values"][-1] = 1  # rare values go unlisted
        for code, weight in interest.of_values(column).items():
            level = scale.by_code[code]
            levels["interest"][level] = max(levels["interest"][level], weight)
    return levels


def _odds(gains: Floats) -> Floats:
    """Half even, since a column may tell nothing by itself and much beside another."""
    odds: Floats = np.cumsum(gains + gains.sum() / max(len(gains), 1) + 1e-9)
    return odds / odds[-1:]


def _columns(
    scales: list[Cuts | Groups], levels: list[NDArray[Any]], cells: NDArray[np.uint8], odds: Floats
) -> NDArray[Any]:
    columns, start = np.zeros(len(scales), COLUMN), 0
    for column, own in enumerate(levels):
        ordered, rows = isinstance(scales[column], Cuts), np.bincount(cells[column])
        present = np.flatnonzero(rows[:1] if ordered else rows)
        columns[column] = (
            *(start, len(own) - 1, (1 << present).sum(), odds[column]),
            *(own["values"][present].sum(), ordered, own["interest"].any()),
        )
        start += len(own)
    return columns
