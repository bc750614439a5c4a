"""A classifier's job: evaluate the procedure, then fit it on all rows and deliver that model."""

from typing import Any

import numpy as np

from filone.data.features import Target
from filone.data.labelled import Labelled
from filone.mining.algorithm import Model, Preview, Result, Source
from filone.mining.classification import metrics
from filone.mining.classification.classifier import Classifier
from filone.mining.classification.evaluation import Evaluation
from filone.mining.classification.leaks import warn_of_giveaways
from filone.mining.classification.trials import (
    Outcome,
    examine,
    separate_rows,
    split_outcomes,
    train,
)
from filone.mining.context import Context, Parcel
from filone.tables.table import Table


def classify(
    source: Source[Labelled], classifier: Classifier, context: Context, evaluation: Evaluation
) -> Result:
    data, test = source.whole(), separate_rows(source, evaluation, context)
    warn_of_giveaways(data, context)
    trials = evaluation.folds or int(evaluation.method == "holdout")
    evaluated = 0.9 * trials / (trials + 1)
    outcomes = split_outcomes(classifier, source, evaluation, context.stage(0, evaluated))
    trained = train(classifier, data, context.stage(evaluated, 0.9))
    if test:
        outcomes = [examine(trained, test, context.stage(0.9, 0.95))]
    own = examine(trained, data, context.stage(0.95, 1))

    scores, tables = _report(outcomes, own, (test or data).target)
    description = trained.fitted.describe()
    preparation = {"preparation": trained.recipe.model_dump(), "target": data.target.model_dump()}
    return Result(
        {"rows": len(data), "classes": len(data.target.labels), **scores}
        | {"size": trained.fitted.size, **description.summary},
        description.tables | tables,
        description.previews | {"confusion": Preview("-count"), "classes": Preview("-rows")},
        Model(
            {feature.name: feature.type for feature in data.features},
            Parcel(preparation | description.learned.fields, description.learned.arrays),
            tables=(next(iter(description.tables)),),
        ),
    )


def _report(
    outcomes: list[Outcome], own: Outcome, target: Target
) -> tuple[dict[str, Any], dict[str, Table]]:
    """`own` is the delivered model's outcome on the rows that it was fitted on."""
    count = len(target.labels)
    scores: dict[str, Any] = dict.fromkeys([*metrics.SCORES, "auc"])
    confusion, tested = np.zeros((count, count), np.int64), own
    if outcomes:
        tested = Outcome(*map(np.concatenate, zip(*outcomes, strict=True)))
        confusion = metrics.confusion_matrix(tested.actual, tested.predicted, count)
        scores |= metrics.overall_scores(confusion)
        if count == 2:
            scores["auc"] = metrics.area_under_curve(tested.actual == 1, tested.scores)
    scores |= {
        "baseline_accuracy": float(np.mean(tested.baseline == tested.actual)),
        "training_accuracy": own.accuracy,
        "test_rows": int(confusion.sum()),
    }
    if len(outcomes) > 1:
        scores["accuracy_deviation"] = float(np.std([fold.accuracy for fold in outcomes], ddof=1))
    rows = np.bincount(own.actual, minlength=count)
    return scores, {
        "confusion": Table.of(metrics.confusion_table(confusion, target.classes)),
        "classes": Table.of(metrics.class_table(confusion, target.classes, rows)),
    }
