"""A comparison's result: the candidates in order of error, and each one's folds."""

import json
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple

import pyarrow as pa

from filone.data.selection import Warn
from filone.mining.classification.candidates import Candidate
from filone.mining.classification.classifier import Classifier
from filone.mining.classification.metrics import wilson_interval
from filone.tables.table import Table

BASELINE = "majority"

_MEASURES = ("error", "error_deviation", "error_low", "error_high", "size", "seconds")
_RANKING = pa.schema(
    dict.fromkeys(("rank", "candidate"), pa.int64())
    | dict.fromkeys(("algorithm", "params"), pa.string())
    | dict.fromkeys(_MEASURES, pa.float64())
)
_FOLDS = pa.schema(
    dict.fromkeys(("candidate", "fold", "rows", "errors", "size"), pa.int64())
    | {"error": pa.float64()}
)


class Score(NamedTuple):
    """Of one candidate on one fold."""

    rows: int
    errors: int
    baseline_errors: int
    size: int
    seconds: float  # to fit

    @property
    def error(self) -> float:
        return self.errors / self.rows

    def of_baseline(self) -> "Score":
        return self._replace(errors=self.baseline_errors, size=0, seconds=0.0)


def ranked(
    candidates: Sequence[Candidate], scores: list[list[Score]], warn: Warn
) -> tuple[dict[str, Any], dict[str, Table]]:
    """`scores` are by candidate and fold. With no folds there are no ranks."""
    baseline = {"algorithm": BASELINE} | _measures([score.of_baseline() for score in scores[0]])
    entries: list[dict[str, Any]] = [
        {"candidate": number, "algorithm": candidate.algorithm}
        | {"params": _as_json(candidate.params)}
        | _measures(scores[number])
        for number, candidate in enumerate(candidates)
    ]
    ranking, best = [*entries, baseline], {}
    if scores[0]:
        # Never by time, which would make the order differ between runs.
        ranking = sorted([baseline, *entries], key=lambda entry: (entry["error"], entry["size"]))
        for rank, entry in enumerate(ranking, 1):
            entry["rank"] = rank
        best = min(entries, key=lambda entry: entry["rank"])
        if ranking[0] is baseline:
            warn("No candidate errs less than always answering the commonest class.")
    summary = {
        "test_rows": sum(score.rows for score in scores[0]),
        "best_candidate": best.get("candidate"),
        "best_algorithm": best.get("algorithm"),
        "error": best.get("error"),
        "baseline_error": baseline.get("error"),
    }
    folds = [
        {"candidate": number, "fold": fold, "error": score.error, **score._asdict()}
        for number, own in enumerate(scores)
        for fold, score in enumerate(own)
    ]
    return summary, {
        "ranking": Table.of(pa.Table.from_pylist(ranking, _RANKING)),
        "folds": Table.of(pa.Table.from_pylist(folds, _FOLDS)),
    }


def _as_json(params: Classifier) -> str:
    """Less the defaults, but for those that another parameter's value would change."""
    brief = params.model_dump(mode="json", exclude_defaults=True)
    implied = type(params)(**brief).model_dump(mode="json")
    whole = params.model_dump(mode="json")
    return json.dumps(brief | {name: whole[name] for name in whole if whole[name] != implied[name]})


def _measures(folds: list[Score]) -> dict[str, Any]:
    if not folds:
        return {}
    errors, rows = sum(fold.errors for fold in folds), sum(fold.rows for fold in folds)
    measures = (
        errors / rows,
        stdev(fold.error for fold in folds) if len(folds) > 1 else None,
        *wilson_interval(errors, rows),
        fmean(fold.size for fold in folds),
        fmean(fold.seconds for fold in folds),
    )
    return dict(zip(_MEASURES, measures, strict=True))
