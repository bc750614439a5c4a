"""`chameleon`: clusters of any shape and density, from the graph of nearest neighbours."""

import math

from pydantic import Field

from filone.data.points import POINTS, Points
from filone.mining.algorithm import Facts, Source, check_memory
from filone.mining.clustering.methods.sampling import has_many_columns
from filone.mining.clustering.params import Clusterer, CountedParams, clustering_algorithm
from filone.mining.context import Context

NOISE_RATIO = 1.25
NEIGHBOURS_PER_LOG, MOST_NEIGHBOURS = 3.5, 32
SAMPLE, WIDE_SAMPLE = 200_000, 20_000  # in many columns, finding neighbours may be quadratic
PART_ROWS = 8
BYTES_A_NEIGHBOUR = 50  # about the least measured: in the graph, and METIS's copies of that
BYTES_A_CELL = 8  # the rows themselves


def neighbour_count(rows: int, k: int, wanted: int | None) -> int:
    usual = min(round(NEIGHBOURS_PER_LOG * math.log(rows)), MOST_NEIGHBOURS, rows // k // 2)
    return min(wanted or max(usual, 2), rows - 1)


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

    def most_rows(self, columns: int, k: int) -> int:
        usual = WIDE_SAMPLE if has_many_columns(columns) else SAMPLE
        return max(self.sample_size or usual, PART_ROWS * k)

    def check(self, facts: Facts) -> None:
        super().check(facts)
        if facts.input.where or facts.input.missing == "drop":
            return
        # Equal rows count once, and only this many are known to differ.
        names, k = set(facts.input.columns or ()), self.ks[-1] or 1
        distinct = max(column.distinct for column in facts.profile.columns if column.name in names)
        sampled = min(self.most_rows(len(names), k) / facts.profile.rows, 1)
        self.check_memory(round(distinct * sampled), len(names), k, facts.max_bytes)

    def check_memory(self, rows: int, columns: int, k: int, max_bytes: int) -> None:
        """For that many distinct rows."""
        if 1 < k < rows:
            neighbours = neighbour_count(rows, k, self.neighbours)
            check_memory(
                rows * (BYTES_A_NEIGHBOUR * neighbours + BYTES_A_CELL * columns),
                max_bytes,
                f"The graph of {rows:,} rows with {neighbours} neighbours each",
                "Lower params.sample_size or params.neighbours.",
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
