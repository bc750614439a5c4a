"""`kmeans`: the centres that minimise the sum of squared distances."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from filone.arrays import Floats
from filone.data.points import POINTS, Points
from filone.data.selection import listed
from filone.errors import InvalidError
from filone.mining.algorithm import Algorithm, Facts, Params, Predictor, Result, Source
from filone.mining.context import Context, Parcel
from filone.tables.table import Table

Centre = list[float] | dict[str, float]


class KMeansParams(Params):
    k: int = Field(ge=1, le=100_000, description="The number of clusters.")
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
        self.check_rows(facts.profile.rows)
        self.given_centres(facts.input.columns or [])

    def check_rows(self, rows: int) -> None:
        if self.k > rows:
            raise InvalidError(f"params.k: {self.k} is more than the {rows} rows; lower it.")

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


def run(source: Source[Points], params: KMeansParams, context: Context) -> Result:
    from filone.mining.clustering.breathing import DEPTH, breathe
    from filone.mining.clustering.lloyd import Solution, lloyd
    from filone.mining.clustering.result import centre_result
    from filone.mining.clustering.space import Space, count_distinct
    from filone.mining.clustering.starts import STARTS

    points = source.whole()
    params.check_rows(len(points.values))
    distinct = count_distinct(points.values, params.k + DEPTH)
    k = min(params.k, distinct)
    if k < params.k:
        context.warn(f"The data has only {k} distinct points, so k is {k} and not {params.k}.")
    depth = min(DEPTH, k, distinct - k) if params.refine and k > 1 else 0
    given = params.given_centres(points.recipe.columns)
    space, restarts = Space(points.values, context.threads), params.restarts or 1

    def attempt(number: int) -> Solution:
        stage = context.stage(number / restarts, (number + 1) / restarts)
        stage.progress(0, "Choosing the first centres")
        random = np.random.default_rng([context.seed, number])
        if given is None:
            centres = STARTS[str(params.init)](space, k, random)
        else:
            centres = points.recipe.complete_and_scale(given[:k].copy())
        if depth:
            return breathe(space, centres, depth, params.max_iterations, random, stage)
        return lloyd(space, centres, params.max_iterations, stage)

    best = min(map(attempt, range(restarts)), key=lambda solution: solution.sse)
    if not best.converged:
        context.warn(f"Points were still moving after {params.max_iterations} iterations.")
    details = {"converged": best.converged, "iterations": best.iterations}
    return centre_result(points, best.centres, best.labels, best.errors, details, context)


def predictor(learned: Parcel, _: Mapping[str, Table]) -> Predictor:
    from filone.mining.clustering.result import centre_predictor

    return centre_predictor(learned)


ALGORITHM = Algorithm(
    name="kmeans",
    description="k clusters of numeric rows, around the centres with the least squared error.",
    params=KMeansParams,
    form=POINTS,
    run=run,
    examples=[{"k": 3}],
    predictor=predictor,
)
