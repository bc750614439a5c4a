"""k-means: the best of several starts, each settled by Lloyd's iterations and perhaps refined."""

from typing import TYPE_CHECKING

import numpy as np

from filone.data.points import Points
from filone.mining.clustering.methods.breathing import DEPTH, breathe
from filone.mining.clustering.methods.lloyd import Solution, lloyd
from filone.mining.clustering.methods.starts import STARTS
from filone.mining.clustering.params import Clustering
from filone.mining.clustering.space import Space, count_distinct
from filone.mining.context import Context

if TYPE_CHECKING:
    from filone.mining.clustering.kmeans import KMeansParams


class Means:
    def __init__(self, points: Points, params: "KMeansParams", context: Context) -> None:
        self._params, self._space = params, Space(points.values, context.threads)
        given = params.given_centres(points.recipe.columns)
        self._given = None if given is None else points.recipe.complete_and_scale(given)

    def cluster(self, wanted: int | None, context: Context) -> Clustering:
        params, space, restarts = self._params, self._space, self._params.restarts or 1
        distinct = count_distinct(space.points, (wanted or 1) + DEPTH)
        k = min(wanted or 1, distinct)
        depth = min(DEPTH, k, distinct - k) if params.refine and k > 1 else 0

        def attempt(number: int) -> Solution:
            stage = context.stage(number / restarts, (number + 1) / restarts)
            stage.progress(0, "Choosing the first centres")
            random = np.random.default_rng([context.seed, number])
            given = self._given
            centres = STARTS[str(params.init)](space, k, random) if given is None else given[:k]
            if depth:
                return breathe(space, centres, depth, params.max_iterations, random, stage)
            return lloyd(space, centres, params.max_iterations, stage)

        best = min(map(attempt, range(restarts)), key=lambda solution: solution.sse)
        if not best.converged:
            context.warn(f"Points were still moving after {params.max_iterations} iterations.")
        summary = {"converged": best.converged, "iterations": best.iterations}
        return best.clustering(summary)
