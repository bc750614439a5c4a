"""`kmodes`: clusters of categorical rows around their modes; k-prototypes if there are numbers."""

from typing import Literal

from pydantic import Field

from filone.data.points import CATEGORY_POINTS, Points
from filone.mining.algorithm import Source
from filone.mining.clustering.params import Clusterer, CountedParams, clustering_algorithm
from filone.mining.context import Context


class KModesParams(CountedParams):
    init: Literal["cao", "huang", "random"] = Field(
        "cao", description="How to start. Cao's is always the same, so restarts use Huang's."
    )
    restarts: int = Field(5, ge=1, le=10_000, description="Starts to try, keeping the best.")
    max_iterations: int = Field(100, ge=1, le=1_000_000)
    gamma: float | None = Field(
        None,
        gt=0,
        description="Beside numbers, what a mismatch costs: by default, their mean variance.",
    )

    def clusterer(self, source: Source[Points], context: Context) -> Clusterer:
        from filone.mining.clustering.methods.modes import Modes

        return Modes(source.whole(), self).cluster


ALGORITHM = clustering_algorithm(
    "kmodes",
    "k clusters of categorical or mixed rows, around their commonest values.",
    KModesParams,
    CATEGORY_POINTS,
    examples=[{"k": 3}],
)
