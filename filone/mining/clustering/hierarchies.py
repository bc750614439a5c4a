"""`agnes` and `diana`: the whole dendrogram, built upwards and downwards."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from filone.data.points import MIXED_POINTS, POINTS, Points
from filone.data.selection import Form
from filone.mining.algorithm import Facts, Source, check_memory
from filone.mining.clustering.params import Clusterer, ClusterParams, clustering_algorithm
from filone.mining.context import Context, Parcel
from filone.tables.table import Table


class HierarchyParams(ClusterParams):
    runs_per_k: ClassVar[bool] = False

    height: float | None = Field(None, ge=0, description="Where to cut, in place of `k`.")
    metric: Literal["euclidean", "manhattan", "cosine", "gower"] = Field(
        "euclidean", description="`gower` also takes categories."
    )

    @model_validator(mode="after")
    def _one_cut(self) -> Self:
        if (self.k is None) == (self.height is None):
            raise ValueError("give either `k` or `height`; the result can be cut again later")
        return self

    def form(self, usual: Form[Any]) -> Form[Any]:
        return MIXED_POINTS if self.metric == "gower" else usual


class AgnesParams(HierarchyParams):
    linkage: Literal["ward", "single", "complete", "average", "centroid"] | None = Field(
        None, description="`ward` with the Euclidean metric, and otherwise `average`."
    )

    @model_validator(mode="after")
    def _linkage_suits_metric(self) -> Self:
        self.linkage = self.linkage or ("ward" if self.metric == "euclidean" else "average")
        if self.linkage in ("ward", "centroid") and self.metric != "euclidean":
            raise ValueError(f"'{self.linkage}' linkage needs the Euclidean metric; change one")
        return self

    def check(self, facts: Facts) -> None:
        super().check(facts)
        if not facts.input.where and facts.input.missing != "drop":
            self._check_memory(facts.profile.rows, facts.max_bytes)

    def _check_memory(self, rows: int, max_bytes: int) -> None:
        if self.linkage in ("complete", "average"):
            check_memory(
                4 * rows**2,
                max_bytes,
                f"The distances for '{self.linkage}' linkage of {rows:,} rows",
                "Use 'ward' or 'single' linkage, which keep none, or `birch` or `cure`, "
                "or fewer rows.",
            )

    def clusterer(self, source: Source[Points], context: Context) -> Clusterer:
        from filone.mining.clustering.dendrogram import hierarchy
        from filone.mining.clustering.distances import Metric
        from filone.mining.clustering.methods.linkages import agnes

        points = source.whole()
        self._check_memory(len(points), context.max_bytes)
        metric = Metric.named(self.metric, points.values, points.recipe.is_category)
        tree = agnes(points.values, metric, str(self.linkage), context)
        return hierarchy(tree, points.values, metric, self.height)


class DianaParams(HierarchyParams):
    def clusterer(self, source: Source[Points], context: Context) -> Clusterer:
        from filone.mining.clustering.dendrogram import hierarchy
        from filone.mining.clustering.distances import Metric
        from filone.mining.clustering.methods.splinters import diana

        points = source.whole()
        metric = Metric.named(self.metric, points.values, points.recipe.is_category)
        tree, coefficient = diana(points.values, metric, context)
        return hierarchy(tree, points.values, metric, self.height, divisive_coefficient=coefficient)


def _recut(
    learned: Parcel, table: Callable[[str], Table], name: str, k: int | None, height: float | None
) -> Table:
    from filone.mining.clustering.dendrogram import recut

    return recut(learned, table, name, k, height)


AGNES = clustering_algorithm(
    "agnes",
    "A dendrogram built by merging the closest clusters.",
    AgnesParams,
    POINTS,
    examples=[
        {"k": 3},
        {"k": 3, "linkage": "single"},
        {"k": 3, "linkage": "single", "metric": "gower"},
        {"k": 3, "metric": "manhattan"},
    ],
    recut=_recut,
)
DIANA = clustering_algorithm(
    "diana",
    "A dendrogram built by splitting the widest cluster.",
    DianaParams,
    POINTS,
    examples=[{"k": 3}],
    recut=_recut,
)
