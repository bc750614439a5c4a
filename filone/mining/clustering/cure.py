"""`cure`: clusters of any shape, each known by a few scattered points."""

from pydantic import Field

from filone.data.points import POINTS, Points
from filone.mining.algorithm import Source
from filone.mining.clustering.params import Clusterer, CountedParams, clustering_algorithm
from filone.mining.context import Context


class CureParams(CountedParams):
    representatives: int = Field(
        40, ge=1, le=1000, description="The points that stand for a cluster."
    )
    shrink: float | None = Field(
        None,
        ge=0,
        le=1,
        description="How far they move towards its mean. By default several values are tried, and "
        "the clusters with the fewest neighbours between them are kept.",
    )
    sample_size: int | None = Field(
        None,
        ge=2,
        description="The most rows to merge: by default 5,000, or 2,500 in over ten columns. "
        "It is raised to 20 a cluster if need be.",
    )
    partitions: int = Field(
        1, ge=1, le=1000, description="Parts of the sample that are first reduced to a third each."
    )
    remove_outliers: bool = Field(True, description="Drop the clusters that hardly grow.")
    outlier_stage: float | None = Field(
        None,
        gt=0,
        le=1,
        description="The share of clusters left when those of one or two rows are dropped. "
        "By default 0.06 with a given `shrink`, and otherwise several are tried.",
    )

    def clusterer(self, source: Source[Points], context: Context) -> Clusterer:
        from filone.mining.clustering.methods.representatives import cure

        return lambda k, stage: cure(source.whole(), k or 1, self, stage)


ALGORITHM = clustering_algorithm(
    "cure",
    "k clusters of numeric rows that may differ in shape and size, among outliers.",
    CureParams,
    POINTS,
    examples=[{"k": 3}],
)
