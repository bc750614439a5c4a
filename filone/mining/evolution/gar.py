"""`gar`: association rules on numbers, with intervals that are evolved rather than binned."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from filone.data.ordered import ORDERED, Ordered
from filone.mining.algorithm import Algorithm, Predictor, Result, Source
from filone.mining.associations.codecs import CODECS
from filone.mining.associations.params import Confidence, Count, RuleParams, Support
from filone.mining.context import Context, Parcel
from filone.mining.evolution import params as ga
from filone.mining.summaries import RulesSummary
from filone.tables.table import Table

Weight = Annotated[float, Field(ge=0, le=100)]


class GarParams(RuleParams, ga.Crossing):
    min_support: Support | None = Field(
        None, description="The least share of rows; 0.2 without `min_count`. Also spelt MINSUPP."
    )
    min_count: Count | None = Field(None, description="The support as a number of rows.")
    min_confidence: Confidence = Field(0.5, description="Also spelt MINCONF.")
    max_length: int = Field(8, ge=1, le=16, description="The most columns in an itemset.")
    max_itemsets: int = Field(10, ge=1, le=100, description="Each takes a run of its own.")
    marked_weight: Weight = Field(0.4, description="ω: the cost of covering rows again.")
    amplitude_weight: Weight = Field(0.7, description="ψ: the cost of wide intervals.")
    attributes_weight: Weight = Field(0.5, description="μ: the reward for more columns.")
    amplitude_factor: float = Field(
        2, ge=1, le=1e6, description="An interval is at most its column's range over this."
    )
    max_overlap: float = Field(
        0.5,
        ge=0,
        le=1,
        description="The most that two itemsets may share, of the rows in either.",
    )
    min_interval_lift: float = Field(
        1.2,
        ge=0,
        le=1e6,
        description="The least lift between each item and the rest of its itemset. At 0, as in the "
        "paper, unrelated columns make itemsets too.",
    )

    generations: ga.Generations = 200
    stall: ga.Stall = 60
    elitism: ga.Elitism = 0.25
    crossover: ga.StringCrossover = "uniform"
    mutation_rate: ga.Rate = Field(
        0.6, description="The chance that a child has an interval moved, added or dropped."
    )

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = super().respell(given)
        is_unset = given.get("min_support") is None and given.get("min_count") is None
        return given | {"min_support": 0.2} if is_unset else given


def run(source: Source[Ordered], params: GarParams, context: Context) -> Result:
    from filone.mining.evolution.intervals.job import mine

    return mine(source, params, context)


def recommender(learned: Parcel, tables: Mapping[str, Table]) -> Predictor:
    from filone.mining.evolution.intervals.recommend import IntervalRecommender

    return IntervalRecommender(learned, tables["rules"]).recommend


ALGORITHM = Algorithm(
    name="gar",
    description="Association rules on numeric columns, with evolved intervals instead of bins.",
    params=GarParams,
    form=ORDERED,
    run=run,
    summary=RulesSummary,
    examples=[{"min_support": 0.2, "max_itemsets": 3, "generations": 20}],
    predictor=recommender,
    takes_baskets=True,
    codecs={"rules": CODECS["rules"]},
)
