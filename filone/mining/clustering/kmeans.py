"""`kmeans`: the centres that minimise the sum of squared distances."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from filone.arrays import Floats
from filone.data.points import POINTS, Points
from filone.data.selection import listed
from filone.errors import InvalidError
from filone.mining.algorithm import Facts, Source
from filone.mining.clustering.params import Clusterer, CountedParams, clustering_algorithm
from filone.mining.context import Context

Centre = list[float] | dict[str, float]


class KMeansParams(CountedParams):
    init: Literal["k-means++", "farthest_first", "random"] | list[Centre] = Field(
        "k-means++",
        description="How to start, or the starting centres in original units, each a list in "
        "column order or an object by column. They imply `k`.",
    )
    restarts: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description="Starts to try, keeping the best: 1 with `refine` or given centres, else 10.",
    )
    max_iterations: int = Field(300, ge=1, le=1_000_000, description="For each run of Lloyd's.")
    refine: bool = Field(
        True, description="Leave Lloyd's local minimum by breathing k-means. False for plain Lloyd."
    )

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        init = given.get("init")
        if isinstance(init, list):
            return {"k": len(init), **given}
        if isinstance(init, str):
            init = init.lower().replace("kmeans", "k-means").replace("-first", "_first")
            return {**given, "init": init}
        return given

    @model_validator(mode="after")
    def _restarts_suit_start(self) -> Self:
        if isinstance(self.init, list) and len(self.init) != self.k:
            raise ValueError(f"`k` is {self.k} but `init` has {len(self.init)} centres; drop `k`")
        if self.restarts is None:
            self.restarts = 1 if self.refine or isinstance(self.init, list) else 10
        return self

    def check(self, facts: Facts) -> None:
        super().check(facts)
        self.given_centres(facts.input.columns or [])

    def clusterer(self, source: Source[Points], context: Context) -> Clusterer:
        from filone.mining.clustering.methods.means import Means

        return Means(source.whole(), self, context).cluster

    def given_centres(self, columns: list[str]) -> Floats | None:
        if isinstance(self.init, str):
            return None
        for centre in self.init:
            if len(centre) != len(columns) or (
                isinstance(centre, dict) and set(columns) - {*centre}
            ):
                raise InvalidError(
                    f"params.init: give each centre one number for each of {listed(columns)}."
                )
        rows = [[c[name] for name in columns] if isinstance(c, dict) else c for c in self.init]
        return np.array(rows, float)


ALGORITHM = clustering_algorithm(
    "kmeans",
    "k clusters of numeric rows, around the centres with the least squared error.",
    KMeansParams,
    POINTS,
    examples=[{"k": 3}, {"k": 3, "init": "random", "refine": False}],
)
