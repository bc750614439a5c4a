"""`chameleon`: clusters of any shape and density, from the graph of nearest neighbours."""

from pydantic import Field

from filone.data.points import POINTS, Points
from filone.mining.algorithm import Source
from filone.mining.clustering.params import Clusterer, CountedParams, clustering_algorithm
from filone.mining.context import Context

NOISE_RATIO = 1.25


class ChameleonParams(CountedParams):
    neighbours: int | None = Field(
        None, ge=2, le=200, description="For each row; by default, 3.5 ln(rows), up to 32."
    )
    parts: int | None = Field(
        None,
        ge=2,
        le=5000,
        description="What the graph is first cut into. By default it varies between restarts, "
        "around 120 or 6 a cluster.",
    )
    alpha: float = Field(2, ge=0, le=10, description="The weight of closeness against connection.")
    noise_ratio: float = Field(
        NOISE_RATIO,
        ge=1,
        description="A row is noise if its surroundings are this much sparser than both the "
        "median row's and a quarter of its neighbours'.",
    )
    mark_outliers: bool = Field(False, description="Label noise −1, not by its nearest cluster.")
    restarts: int | None = Field(
        None,
        ge=1,
        le=100,
        description="Cuts to try, keeping the outcome that parts the least: by default 6, "
        "falling to 1 past 40,000 rows.",
    )
    sample_size: int | None = Field(
        None,
        ge=2,
        le=500_000,
        description="The most rows in the graph: 200,000, or in over ten columns 20,000.",
    )

    def clusterer(self, source: Source[Points], context: Context) -> Clusterer:
        from filone.mining.clustering.methods.graphs import chameleon

        return lambda k, stage: chameleon(source.whole().values, k or 1, self, stage)


ALGORITHM = clustering_algorithm(
    "chameleon",
    "k clusters of numeric rows of any shape and density, among noise.",
    ChameleonParams,
    POINTS,
    examples=[{"k": 3}],
)
