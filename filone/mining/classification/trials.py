"""Trains a classifier, and tries it on rows that neither it nor its preparation has seen."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from filone.arrays import Bools, Floats, Int32s
from filone.data.held_out import labelled_like
from filone.data.labelled import Labelled
from filone.data.recipe import Recipe
from filone.mining.algorithm import Source
from filone.mining.classification.classifier import Classifier, Fitted
from filone.mining.classification.evaluation import Evaluation
from filone.mining.classification.folds import FEWEST_ROWS
from filone.mining.context import Context, Parcel, Part
from filone.mining.predict import BATCH_ROWS

BATCH_PROBABILITIES = 1 << 20


class Trained(NamedTuple):
    recipe: Recipe
    fitted: Fitted
    majority: int


class Outcome(NamedTuple):
    """What a model said of each test row."""

    actual: Int32s
    predicted: Int32s
    scores: Floats  # the probability of the last class
    baseline: Int32s  # the majority class of the training rows

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.predicted == self.actual))


def train(classifier: Classifier, rows: Labelled, context: Context) -> Trained:
    recipe = Recipe.fit(rows)
    fitted = classifier.fit(recipe.prepared(rows), context)
    return Trained(recipe, fitted, int(rows.class_counts().argmax()))


def examine(trained: Trained, rows: Labelled, context: Context) -> Outcome:
    predicted, scores = np.empty(len(rows), np.int32), np.empty(len(rows))
    step = min(BATCH_ROWS, BATCH_PROBABILITIES // len(rows.target.labels))

    def decide(start: int) -> None:
        batch = slice(start, start + step)
        values = trained.recipe.apply(np.ascontiguousarray(rows.values[:, batch]))
        decisions = trained.fitted.decide(values)
        predicted[batch], scores[batch] = decisions.classes, decisions.probabilities[:, -1]

    context.map(decide, range(0, len(rows), step), "Scoring")
    return Outcome(rows.classes, predicted, scores, np.full(len(rows), trained.majority, np.int32))


def fold_outcome(classifier: Classifier, data: Labelled, held: Bools, context: Context) -> Outcome:
    context = replace(context, warn=lambda _: None)  # warnings are of the delivered model
    trained = train(classifier, data.take(np.flatnonzero(~held)), context.stage(0, 0.95))
    return examine(trained, data.take(np.flatnonzero(held)), context.stage(0.95, 1))


def evaluate_fold(
    source: Source[Labelled], classifier: Classifier, part: Part, context: Context
) -> Parcel:
    data, evaluation = source.whole(), Evaluation(**part.shared.fields)
    held = evaluation.test_rows(data.classes, context.seed, part.number)
    return Parcel(arrays=fold_outcome(classifier, data, held, context)._asdict())


def separate_rows(
    source: Source[Labelled], evaluation: Evaluation, context: Context
) -> Labelled | None:
    """The test rows, if they are a data set of their own."""
    if evaluation.dataset is None:
        return None
    return labelled_like(source.whole(), source.dataset(evaluation.dataset), context.warn)


def can_split(data: Labelled, evaluation: Evaluation, context: Context) -> bool:
    """Warns if the rows are to be split, but too few."""
    if evaluation.method not in ("holdout", "cv"):
        return False
    if len(data) < (fewest := evaluation.folds or FEWEST_ROWS):
        context.warn(
            f"Evaluation was skipped: it takes {fewest} rows, and there are {len(data)}. "
            "Add rows, or use the method 'cv' with no more folds than rows."
        )
    return len(data) >= fewest


def split_outcomes(
    classifier: Classifier, source: Source[Labelled], evaluation: Evaluation, context: Context
) -> list[Outcome]:
    """One for each fold, one for a holdout, or none if the rows are not to be split or too few."""
    data = source.whole()
    if not can_split(data, evaluation, context):
        return []
    if not evaluation.folds:
        held = evaluation.test_rows(data.classes, context.seed, 0)
        return [fold_outcome(classifier, data, held, context)]
    parcels = context.spread(
        evaluate_fold,
        source,
        classifier,
        parts=evaluation.folds,
        note="Cross-validating",
        shared=Parcel(evaluation.model_dump()),
        here=data.values.size < classifier.cells_worth_a_worker,
    )
    return [Outcome(**parcel.arrays) for parcel in parcels]
