"""What every clustering algorithm takes, and what its method gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from filone.arrays import Bools, Floats, Int32s
from filone.data.points import Points
from filone.data.selection import Form
from filone.errors import InvalidError
from filone.mining.algorithm import Algorithm, Facts, Params, Predictor, Preview, Result, Source
from filone.mining.context import Context, Parcel
from filone.mining.summaries import ClustersSummary
from filone.tables.table import Table

OUTLIER = -1

K = Annotated[int, Field(ge=1, le=100_000)]
Ks = K | Annotated[list[K], Field(min_length=1, max_length=200)]
K_MEANING = "The number of clusters. A list tries each, and keeps that of the best silhouette."


@dataclass(frozen=True)
class Clustering:
    labels: Int32s  # from 0
    learned: Parcel  # what assigning new rows takes, beside their preparation
    centres: Floats | None = None  # if they are not simply the means and modes
    summary: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    points: Points | None = None  # if the method prepared them in a way of its own
    previews: dict[str, Preview] = field(default_factory=dict)  # of `tables`

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1 if self.centres is None else len(self.centres)


def renumbered(labels: Int32s, is_kept: Bools) -> Int32s:
    """Once the other clusters are gone, whose rows become outliers."""
    if is_kept.all():
        return labels
    return np.where(is_kept, is_kept.cumsum(dtype=np.int32) - 1, OUTLIER)[labels]


def occupied(labels: Int32s, count: int) -> Bools:
    is_used = np.zeros(count, bool)
    is_used[labels] = True
    return is_used


#: Finds that many clusters, or as many as the other parameters imply.
Clusterer = Callable[[int | None, Context], Clustering]


class ClusterParams(Params):
    #: Whether each k of a sweep is a run of its own, and so worth a worker.
    runs_per_k: ClassVar[bool] = True
    why_not_k: ClassVar[str] = "It has too few distinct rows."

    k: Ks | None = Field(None, description=K_MEANING)

    @property
    def ks(self) -> list[int | None]:
        return [*sorted(set(self.k))] if isinstance(self.k, list) else [self.k]

    def check(self, facts: Facts) -> None:
        self.check_rows(facts.profile.rows)

    def check_rows(self, rows: int) -> None:
        if (most := self.ks[-1] or 0) > rows:
            raise InvalidError(f"params.k: {most} is more than the {rows} rows; lower it.")

    def clusterer(self, source: Source[Any], context: Context) -> Clusterer:
        """Does the work that all k share. Imports its kernels only now."""
        raise NotImplementedError


class CountedParams(ClusterParams):
    k: Ks = Field(description=K_MEANING)


def _run(source: Source[Any], params: ClusterParams, context: Context) -> Result:
    from filone.mining.clustering.job import run

    return run(source, params, context)


def _nearest_prototype(learned: Parcel, _: Mapping[str, Table]) -> Predictor:
    from filone.mining.clustering.prototypes import predictor

    return predictor(learned)


def clustering_algorithm(
    name: str, description: str, params: type[ClusterParams], form: Form[Any], **others: Any
) -> Algorithm[Any, Any]:
    others.setdefault("predictor", _nearest_prototype)
    others.setdefault("summary", ClustersSummary)
    return Algorithm(name, description, params, form, _run, **others)
