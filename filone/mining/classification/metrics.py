"""Scores from a confusion matrix, whose rows are actual classes and columns predicted ones."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pyarrow as pa

from filone.arrays import Bools, Floats, Int32s, Ints

_Z = NormalDist().inv_cdf(0.975)
_CLASSES_SHOWN_IN_FULL = 20  # with more, the confusion table leaves out its zeros

SCORES = ("accuracy", "accuracy_interval", "balanced_accuracy", "kappa", "macro_f1")


def confusion_matrix(actual: Int32s, predicted: Int32s, classes: int) -> Ints:
    cells = actual.astype(np.int64) * classes + predicted
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def overall_scores(confusion: Ints) -> dict[str, Any]:
    rows, right = int(confusion.sum()), int(confusion.trace())
    by_chance = float(confusion.sum(axis=1) / rows @ confusion.sum(axis=0)) / rows
    _, recall, f1 = _by_class(confusion)
    scores = (
        right / rows,
        wilson_interval(right, rows),
        float(np.nanmean(recall)),
        (right / rows - by_chance) / (1 - by_chance) if by_chance < 1 else None,
        float(np.nanmean(f1)),
    )
    return dict(zip(SCORES, scores, strict=True))


def wilson_interval(right: int, rows: int) -> list[float]:
    """At 95%. Unlike the normal approximation, it holds for few rows and for no errors."""
    centre = (right + _Z**2 / 2) / (rows + _Z**2)
    reach = _Z * (right * (rows - right) / rows + _Z**2 / 4) ** 0.5 / (rows + _Z**2)
    return [centre - reach if right else 0.0, centre + reach if right < rows else 1.0]


def area_under_curve(positive: Bools, scores: Floats) -> float | None:
    """The chance that a positive row outscores a negative one, a tie counting half."""
    positives, negatives = np.sort(scores[positive]), np.sort(scores[~positive])
    if not len(positives) or not len(negatives):
        return None
    beaten = negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")
    return float(beaten.sum() / (2 * len(positives) * len(negatives)))


def confusion_table(confusion: Ints, classes: pa.Array) -> pa.Table:
    in_full = confusion.any() and len(classes) <= _CLASSES_SHOWN_IN_FULL
    actual, predicted = np.nonzero(confusion + in_full)
    return pa.table(
        {
            "actual": classes.take(actual),
            "predicted": classes.take(predicted),
            "count": confusion[actual, predicted],
        }
    )


def class_table(confusion: Ints, classes: pa.Array, rows: Ints) -> pa.Table:
    """A score is null where it would be 0/0."""
    scores = zip(("precision", "recall", "f1"), _by_class(confusion), strict=True)
    return pa.table(
        {
            "class": classes,
            "rows": rows,
            "support": confusion.sum(axis=1),
            **{name: pa.array(values, mask=np.isnan(values)) for name, values in scores},
        }
    )


def _by_class(confusion: Ints) -> tuple[Floats, Floats, Floats]:
    right, actual, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    with np.errstate(invalid="ignore"):
        return right / predicted, right / actual, 2 * right / (actual + predicted)
