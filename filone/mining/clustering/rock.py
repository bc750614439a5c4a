"""`rock`: clusters of baskets or categorical rows that have many neighbours in common."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field

from filone.data.sets import SETS, Sets
from filone.mining.algorithm import Facts, Predictor, Source
from filone.mining.clustering.params import Clusterer, CountedParams, clustering_algorithm
from filone.mining.context import Context, Parcel
from filone.tables.table import Table


class RockParams(CountedParams):
    runs_per_k: ClassVar[bool] = False
    why_not_k: ClassVar[str] = (
        "Only linked clusters merge, and tiny ones do not count; try another `theta` or `min_size`."
    )

    theta: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="The Jaccard similarity of neighbours; by default, from the data and `k`.",
    )
    min_size: int | None = Field(
        None,
        ge=1,
        description="The fewest sampled rows in a cluster. By default 5 for a group with no link "
        "to others, and otherwise up to 1% of the rows; 1 stops plainly at `k`.",
    )
    sample_size: int = Field(
        10_000, ge=2, le=65_535, description="The most rows to link and merge."
    )

    def check(self, facts: Facts) -> None:
        super().check(facts)
        rows = min(facts.profile.rows, self.sample_size)
        facts.check_memory(7 * rows**2, f"The links of {rows:,} rows", "Lower params.sample_size.")

    def clusterer(self, source: Source[Sets], context: Context) -> Clusterer:
        from filone.mining.clustering.methods.links import Links

        return Links(source.whole().baskets, self, context).cluster


def _predictor(learned: Parcel, _: Mapping[str, Table]) -> Predictor:
    from filone.mining.clustering.methods.neighbours import predictor

    return predictor(learned)


ALGORITHM = clustering_algorithm(
    "rock",
    "Clusters of baskets or categorical rows, by the neighbours that they share.",
    RockParams,
    SETS,
    examples=[{"k": 2, "theta": 0.3}],
    predictor=_predictor,
    takes_baskets=True,
)
