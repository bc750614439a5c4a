"""`compare`: several classifiers on the same folds, ranked beside the majority baseline."""

import time
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from filone.data.labelled import LABELLED, Labelled
from filone.mining.algorithm import Algorithm, Result, Source
from filone.mining.classification.candidates import Comparison, SharedEvaluation, comparison_of
from filone.mining.classification.classifier import Classifier
from filone.mining.classification.leaks import warn_of_giveaways
from filone.mining.classification.ranking import Score, ranked
from filone.mining.classification.trials import can_split, examine, separate_rows, train
from filone.mining.context import Context, Parcel, Part
from filone.mining.summaries import ComparisonSummary


def compare(
    source: Source[Labelled], params: Comparison, context: Context, evaluation: SharedEvaluation
) -> Result:
    data, candidates = source.whole(), params.candidates
    warn_of_giveaways(data, context)
    # Parts that run here would share checkpoints, which tell folds apart but not candidates.
    context, parcels = replace(context, checkpoints=None), []
    if separate_rows(source, evaluation, context) or can_split(data, evaluation, context):
        parcels = context.spread(
            score_trial,
            source,
            params,
            parts=len(candidates) * (evaluation.folds or 1),
            note="Comparing",
            shared=Parcel(evaluation.model_dump()),
            here=all(data.values.size < each.params.cells_worth_a_worker for each in candidates),
        )
    scores = [Score(**parcel.fields) for parcel in parcels]
    by_candidate = [scores[number :: len(candidates)] for number in range(len(candidates))]
    summary, tables = ranked(candidates, by_candidate, context.warn)
    return Result({"rows": len(data), "classes": len(data.target.labels), **summary}, tables)


def score_trial(
    source: Source[Labelled], params: Comparison, part: Part, context: Context
) -> Parcel:
    """One candidate on one fold, just as a job of its own with the same seed would try it."""
    fold, number = divmod(part.number, len(params.candidates))
    evaluation, training = SharedEvaluation(**part.shared.fields), source.whole()
    context = replace(context, warn=lambda _: None)  # they would be of a model that nobody gets
    if (test := separate_rows(source, evaluation, context)) is None:
        held = evaluation.test_rows(training.classes, context.seed, fold)
        training, test = training.take(np.flatnonzero(~held)), training.take(np.flatnonzero(held))
    _load_kernels(params.candidates[number].algorithm)
    began = time.perf_counter()
    trained = train(params.candidates[number].params, training, context)
    seconds = time.perf_counter() - began
    outcome = examine(trained, test, context)
    score = Score(
        rows=len(test),
        errors=int(np.sum(outcome.predicted != outcome.actual)),
        baseline_errors=int(np.sum(outcome.baseline != outcome.actual)),
        size=trained.fitted.size,
        seconds=seconds,
    )
    return Parcel(score._asdict())


@cache
def _load_kernels(name: str) -> None:
    """Or a process's first fit would seem slow, for compiling or loading them."""
    from filone.mining.catalogue import CATALOGUE  # which imports this module

    entry = CATALOGUE[name]
    sample = LABELLED.prepare(LABELLED.sample, LABELLED.sample_input, lambda _: None)
    for example in entry.examples:
        train(entry.params(**example), sample, Context())


def among(entries: Iterable[Algorithm[Any, Any]]) -> Algorithm[Comparison, Labelled]:
    """The entry that compares those of `entries` that are classifiers."""
    classifiers = {
        each.name: each.params for each in entries if issubclass(each.params, Classifier)
    }
    trees = [{"algorithm": "decision_tree", "params": {"max_depth": depth}} for depth in (1, 3)]
    return Algorithm(
        name="compare",
        description="Several classifiers on the same folds, ranked by error, with size and time.",
        params=comparison_of(classifiers),
        form=LABELLED,
        run=compare,
        summary=ComparisonSummary,
        examples=[{"candidates": trees}],
        sections={"evaluation": SharedEvaluation},
    )
