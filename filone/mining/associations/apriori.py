"""`apriori`: every frequent itemset, and every confident rule."""

from typing import Literal, Self

from pydantic import Field, model_validator

from filone.data.baskets import BASKETS, Baskets
from filone.mining.algorithm import Algorithm, Result, Source
from filone.mining.associations.codecs import CODECS, recommender
from filone.mining.associations.params import Confidence, Count, RuleParams, Support
from filone.mining.context import Context
from filone.mining.summaries import RulesSummary


class AprioriParams(RuleParams):
    min_support: Support | None = Field(
        None,
        description="The least share of baskets, as a fraction. Also spelt MINSUPP. With no "
        "support and no `top_k`, thresholds are chosen that give about 100 rules.",
    )
    min_count: Count | None = Field(None, description="The support as a number of baskets.")
    min_confidence: Confidence | None = Field(
        None, description="0.5 with a support or `top_k`. Also spelt MINCONF."
    )
    itemsets: Literal["all", "closed", "maximal"] = Field(
        "all", description="Which frequent itemsets to keep, and to make rules from."
    )
    method: Literal["auto", "eclat", "levelwise", "hash", "partition"] = Field(
        "auto", description="How to search; all find the same."
    )
    partitions: int | None = Field(
        None, ge=1, le=1024, description="For `partition`; by default, from the data's size."
    )

    @model_validator(mode="after")
    def _partitions_suit_method(self) -> Self:
        if self.partitions and self.method not in ("auto", "partition"):
            raise ValueError("`partitions` is only for the method 'partition'; drop one of them")
        return self


def run(source: Source[Baskets], params: AprioriParams, context: Context) -> Result:
    from filone.mining.associations.miner import Miner

    return Miner(source, params, context).result()


ALGORITHM = Algorithm(
    name="apriori",
    description="Every frequent itemset, and every association rule that meets the thresholds.",
    params=AprioriParams,
    form=BASKETS,
    run=run,
    summary=RulesSummary,
    examples=[
        {"min_support": 0.3, "min_confidence": 0.7},
        {"min_count": 1, "method": "hash", "itemsets": "closed", "measures": ["p_value"]},
        {"min_count": 2, "method": "partition"},
        {"min_count": 2, "partitions": 2},
        {"min_count": 2, "itemsets": "closed", "rules": False},
    ],
    predictor=recommender,
    takes_baskets=True,
    codecs=CODECS,
)
