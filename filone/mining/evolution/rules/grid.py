"""The training rows as bitsets, a few for each column, from which any rule's cover follows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from filone.arrays import Floats, Ints
from filone.data.labelled import Labelled
from filone.mining.classification.folds import held_out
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
        ("ordered", np.bool_),
    ],
    align=True,
)
LEVEL = np.dtype([("values", np.float64), ("interest", np.float64)])


class Grid(NamedTuple):
    """Rows are in order of class, and each class starts a word."""

    columns: NDArray[Any]  # of COLUMN
    levels: NDArray[Any]  # of LEVEL
    up_to: Ints  # by level, the bitset of the rows at it or at an earlier one of its column
    cells: NDArray[np.uint8]  # by column and row, the level
    class_starts: Ints  # in words
    everyone: Ints  # the bitset of all rows, without the padding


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
    odds = _odds(np.array(gains)[useful])
    grid = _grid(chosen, [cells[column] for column in useful], levels, odds, sample)
    return Survey(grid, useful, chosen, counts, interest.of_classes(), len(scales))


def _sample(training: Labelled, seed: int) -> Labelled:
    minority = max(len(training) - training.class_counts().max(), 1)
    share = max(SAMPLE_ROWS / len(training), MINORITY_ROWS / minority)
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


def _grid(
    scales: list[Cuts | Groups],
    cells: list[NDArray[np.uint8]],
    levels: list[NDArray[Any]],
    odds: Floats,
    sample: Labelled,
) -> Grid:
    counts, order = sample.class_counts(), sample.classes.argsort(kind="stable")
    class_starts = np.append(0, np.cumsum(-(-counts // WORD)))
    padding = WORD * class_starts[:-1] - (np.cumsum(counts) - counts)
    places = np.arange(len(sample)) + np.repeat(padding, counts)
    words, bits = places // WORD, 1 << places % WORD
    grid = Grid(
        np.zeros(len(scales), COLUMN),
        np.concatenate([np.empty(0, LEVEL), *levels]),
        np.zeros((sum(map(len, levels)), class_starts[-1]), np.int64),
        np.zeros((len(scales), WORD * class_starts[-1]), np.uint8),
        class_starts,
        np.zeros(class_starts[-1], np.int64),
    )
    np.add.at(grid.everyone, words, bits)
    start = 0
    for column, scale in enumerate(scales):
        grid.cells[column, places] = own = cells[column][order]
        sets = grid.up_to[start : start + scale.levels]
        np.add.at(sets.reshape(-1), own.astype(np.int64) * len(grid.everyone) + words, bits)
        ordered = isinstance(scale, Cuts)
        present = (1 << np.flatnonzero((sets[:1] if ordered else sets).any(axis=1))).sum()
        grid.columns[column] = (start, scale.levels - 1, present, odds[column], ordered)
        np.cumsum(sets, axis=0, out=sets)
        start += scale.levels
    return grid
