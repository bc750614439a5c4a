"""`birch`: one pass sums the rows up in a tree of small clusters, which are then clustered."""

from collections.abc import Mapping
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from filone.data.input import Input
from filone.data.points import POINTS, Points
from filone.data.selection import listed, refuse_fields
from filone.errors import InvalidError
from filone.mining.algorithm import ModelFacts, Source
from filone.mining.clustering.params import Clusterer, ClusterParams, clustering_algorithm
from filone.mining.context import Context


class BirchParams(ClusterParams):
    runs_per_k: ClassVar[bool] = False
    why_not_k: ClassVar[str] = "The tree has too few entries; check `threshold` and `max_entries`."
    references: ClassVar[dict[str, Literal["dataset", "model"]]] = {"model": "model"}

    threshold: float | None = Field(
        None, ge=0, description="An entry's largest diameter. By default, as `max_entries` needs."
    )
    branching: int = Field(50, ge=2, le=1000, description="The most entries in a node.")
    max_entries: int | None = Field(
        None,
        ge=2,
        le=10_000_000,
        description="Past this many leaf entries the threshold is raised: by default 2,000, or "
        "20 a cluster if that is more, or 100,000 if `threshold` is given.",
    )
    final: Literal["kmeans", "ward", "centroid"] = Field(
        "kmeans", description="How entries become `k` clusters. Without `k`, each is one."
    )
    model: str | None = Field(
        None, description="A `birch` model whose tree these rows are added to."
    )

    @model_validator(mode="after")
    def _budget_suits_k(self) -> Self:
        if all(given is None for given in (self.k, self.threshold, self.max_entries, self.model)):
            raise ValueError("give `k`, or `threshold` for as many clusters as that leaves")
        usual = 2000 if self.threshold is None else 100_000
        self.max_entries = self.max_entries or max(usual, 20 * (self.ks[-1] or 0))
        return self

    def adapted(self, spec: Input, models: Mapping[str, ModelFacts]) -> Input:
        if self.model is None:
            return spec
        earlier = models[self.model]
        if earlier.algorithm != "birch":
            raise InvalidError(f"params.model: it was made by '{earlier.algorithm}', not 'birch'.")
        refuse_fields(spec, ["scale"], "the model scales rows as its own job did")
        if set(spec.columns or earlier.inputs) != set(earlier.inputs):
            raise InvalidError(f"input.columns: the model has {listed(earlier.inputs)}; use those.")
        return spec.model_copy(update={"columns": list(earlier.inputs)})

    def check_rows(self, rows: int) -> None:
        if self.model is None:
            super().check_rows(rows)

    def clusterer(self, source: Source[Points], context: Context) -> Clusterer:
        from filone.mining.clustering.methods.summaries import Summaries

        earlier = None if self.model is None else source.learned(self.model)
        return Summaries(source.whole(), self, earlier, context).cluster


ALGORITHM = clustering_algorithm(
    "birch",
    "Clusters of very many numeric rows, from a summary that later jobs can add to.",
    BirchParams,
    POINTS,
    examples=[{"k": 3}, {"k": 2, "branching": 2, "max_entries": 6}],
)
