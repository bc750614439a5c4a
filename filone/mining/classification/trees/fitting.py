"""From training rows to a tree: choose how hard to prune, grow on all the rows, and prune."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from filone.arrays import Bools, Floats
from filone.data.features import Feature
from filone.data.labelled import MAX_ROWS, Labelled
from filone.mining.classification.classifier import Decisions, Description
from filone.mining.classification.decision_tree import DecisionTreeParams
from filone.mining.classification.folds import FEWEST_ROWS, folds_of, held_out
from filone.mining.classification.trees.conditions import condition_count
from filone.mining.classification.trees.growing import grow
from filone.mining.classification.trees.model import Census, TreeModel, census_of
from filone.mining.classification.trees.presort import of_rows, presort
from filone.mining.classification.trees.pruning import FREE, prices_for, pruned, validation_errors
from filone.mining.classification.trees.report import describe
from filone.mining.classification.trees.search.best import (
    BY_SUBSET,
    BY_THRESHOLD,
    BY_VALUE,
    Columns,
)
from filone.mining.classification.trees.search.entries import MISSING, RANK_SHIFT
from filone.mining.classification.trees.search.groups import EXHAUSTIVE
from filone.mining.classification.trees.search.impurity import scoring_for
from filone.mining.classification.trees.splitting import Growth
from filone.mining.classification.trees.tree import link
from filone.mining.context import Context
from filone.threads import Threads

CELLS_WORTH_THREADS = 10_000
MULTIWAY_VALUES = 3  # with more, a branch for each wins on gain and then runs out of rows
VALIDATION_SHARE = 0.25
NOISE_SLACK = 0.25  # of a standard error
ACCURACY_SLACK = 0.001
INNER_FOLDS = {2_000: 10, 10_000: 5}  # by the most rows; beyond them one split is steady enough


@dataclass(frozen=True)
class FittedTree:
    model: TreeModel
    census: Census
    training: Labelled
    criterion: str

    @property
    def size(self) -> int:
        return condition_count(self.model.tree, self.census.nodes)

    def decide(self, values: Floats) -> Decisions:
        return self.model.decide(values)

    def describe(self) -> Description:
        return describe(self.model, self.census, self.training, self.criterion)


def fit_tree(training: Labelled, params: DecisionTreeParams, context: Context) -> FittedTree:
    if training.values.size < CELLS_WORTH_THREADS:
        context = replace(context, threads=Threads())
    context.progress(0, "Sorting the columns")
    growth, price = _growth(training, params, context), FREE
    if params.prune and len(training) < FEWEST_ROWS:
        context.warn(f"Pruning was skipped: it takes {FEWEST_ROWS} rows to set some aside.")
    elif params.prune:
        rivals = _rivals(growth, params.categories)
        growth, price = _best_on_validation(rivals, training, context.stage(0.1, 0.5))
        context = context.stage(0.45, 1)
    grown = grow(growth, context.stage(0.1, 1))
    if params.prune:
        grown = pruned(grown, price)
    tree = link(grown, training)
    census = census_of(grown, tree, training, growth.scoring.weights)
    return FittedTree(TreeModel.of_census(tree, census), census, training, params.criterion)


def _growth(training: Labelled, params: DecisionTreeParams, context: Context) -> Growth:
    entries, distinct, spans = presort(training, context.threads)
    ways = np.array(
        [
            _way_to_split(feature, values, params.categories)
            for feature, values in zip(training.features, distinct.tolist(), strict=True)
        ]
    )
    handicapped = (ways != BY_THRESHOLD) & (distinct > EXHAUSTIVE) & params.prune
    gini = params.criterion == "gini"
    return Growth(
        Columns(entries, training.values, distinct, spans, ways, handicapped),
        scoring_for(len(training), params.weights(training), gini=gini, min_leaf=params.min_leaf),
        by_ratio=params.criterion == "gain_ratio",
        max_depth=MAX_ROWS if params.max_depth is None else params.max_depth,
    )


def _way_to_split(feature: Feature, values: int, categories: str) -> int:
    if feature.labels is None:
        return BY_THRESHOLD
    if categories == "auto":
        return BY_VALUE if feature.type == "number" or values <= MULTIWAY_VALUES else BY_SUBSET
    return BY_VALUE if categories == "multiway" else BY_SUBSET


def _rivals(growth: Growth, categories: str) -> list[Growth]:
    """Where `auto` would split more than two ways, subsets get their chance on validation too."""
    columns = growth.columns
    has_gaps = columns.entries[:, -1] >> RANK_SHIFT == MISSING
    if (
        categories != "auto"
        or not (columns.distinct + has_gaps > 2)[columns.ways == BY_VALUE].any()
    ):
        return [growth]
    ways = np.where(columns.ways == BY_VALUE, BY_SUBSET, columns.ways)
    return [growth, growth._replace(columns=columns._replace(ways=ways))]


def _best_on_validation(
    rivals: list[Growth], training: Labelled, context: Context
) -> tuple[Growth, float]:
    """The way to grow, and the price of a leaf, that err least on rows set aside from growing."""
    prices, splits = prices_for(len(training)), _validation_rows(training, context.seed)

    def errors_on(held: Bools, context: Context) -> list[Floats]:
        validation = training.take(np.flatnonzero(held))
        errors = []
        for number, rival in enumerate(rivals):
            columns = rival.columns._replace(entries=of_rows(rival.columns.entries, ~held))
            stage = context.stage(number / len(rivals), (number + 1) / len(rivals))
            grown = grow(rival._replace(columns=columns), stage)
            tree = link(grown, training)
            errors.append(validation_errors(grown, tree, validation, rival.scoring.weights, prices))
        return errors

    if len(splits) == 1:
        by_split = [errors_on(splits[0], context)]
    else:
        quietly = partial(errors_on, context=context.for_part())
        by_split = context.map(quietly, splits, "Choosing the tree's size")
    errors = np.sum(by_split, axis=0)
    # Accuracy too slight to measure, or to matter, is not worth a larger tree.
    slack = min(NOISE_SLACK * errors.min() ** 0.5, ACCURACY_SLACK * np.count_nonzero(splits))
    rival, step = np.argwhere(errors[:, ::-1] <= errors.min() + slack)[0]
    return rivals[rival], float(prices[-1 - step])


def _validation_rows(training: Labelled, seed: int) -> list[Bools]:
    random = np.random.default_rng([seed, 2])
    for most_rows, count in INNER_FOLDS.items():
        if len(training) <= most_rows:
            folds = folds_of(training.classes, count, random)
            return [folds == fold for fold in range(count)]
    return [held_out(training.classes, VALIDATION_SHARE, random)]
