"""`apriori`: every frequent itemset, and every confident rule."""

import math
from typing import Any, Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field, field_validator, model_validator

from filone.arrays import Bools
from filone.data.baskets import BASKETS, Baskets
from filone.data.selection import require_rows
from filone.errors import InvalidError, suggestion
from filone.mining.algorithm import Algorithm, Params, Preview, Result, Source
from filone.mining.associations.codecs import CODECS
from filone.mining.context import Context

_ALIASES = {"minsupp": "min_support", "minconf": "min_confidence"}
_PREVIEWS = {
    # The commonest itemsets are made of the commonest items, which come first.
    "itemsets": Preview("-count", first_chunk_only=True),
    "rules": Preview("-lift,-confidence,-count"),
}


class AprioriParams(Params):
    min_support: float | None = Field(
        None,
        gt=0,
        le=1,
        description="The least share of baskets, as a fraction: 0.01 unless `min_count` is given. "
        "Also spelt MINSUPP.",
    )
    min_count: int | None = Field(
        None, ge=1, lt=1 << 31, description="The least number of baskets, in place of a share."
    )
    min_confidence: float = Field(0.5, ge=0, le=1, description="Also spelt MINCONF.")
    min_lift: float = Field(0, ge=0, description="Leaves out rules of a lower lift.")
    max_length: int | None = Field(
        None, ge=1, description="The most items in an itemset, or on both sides of a rule."
    )
    consequent: list[str] | None = Field(
        None, min_length=1, description="The items or columns that consequents may hold."
    )
    rules: bool = Field(True, description="False for itemsets only.")
    method: Literal["auto", "eclat"] = Field("auto", description="How itemsets are searched.")

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        respelt = {_ALIASES.get(name.lower(), name): value for name, value in given.items()}
        if len(respelt) < len(given):
            raise ValueError("a threshold is given under two names; keep one")
        if isinstance(respelt.get("consequent"), str):
            respelt["consequent"] = [respelt["consequent"]]
        return respelt

    @field_validator("min_support", "min_confidence", mode="before")
    @classmethod
    def _not_a_percentage(cls, share: Any) -> Any:
        if isinstance(share, int | float) and 1 < share <= 100:
            raise ValueError(f"give a fraction, such as {share / 100:g} for {share:g}%")
        return share

    @model_validator(mode="after")
    def _one_support(self) -> Self:
        if self.min_count is None and self.min_support is None:
            self.min_support = 0.01
        elif self.min_count is not None and self.min_support is not None:
            raise ValueError("`min_support` and `min_count` say the same thing; keep one")
        return self

    def least_count(self, baskets: int) -> int:
        """The smallest count whose support, as printed, reaches `min_support`."""
        if self.min_support is None:
            assert self.min_count is not None
            return self.min_count
        # 0.07 × 100 comes to more than 7, but 7 / 100 is exactly the float 0.07.
        count = math.floor(self.min_support * baskets)
        return count if count / baskets >= self.min_support else count + 1


def run(source: Source[Baskets], params: AprioriParams, context: Context) -> Result:
    from filone.mining.associations import eclat
    from filone.mining.associations.itemsets import itemsets_table
    from filone.mining.associations.rules import RuleFilter, rules_table

    baskets = source.whole()
    require_rows(len(baskets))
    min_count = params.least_count(len(baskets))
    frequent = int(np.count_nonzero(baskets.counts >= min_count))
    names = baskets.names.take(np.arange(frequent))
    wanted = RuleFilter(
        params.min_confidence,
        params.min_lift,
        may_precede=~_among(baskets, [baskets.target] if baskets.target else []),
        may_follow=_among(baskets, params.consequent),
    )

    halfway = 0.5 if params.rules else 1
    max_length = params.max_length or frequent
    nodes = eclat.mine(baskets, min_count, max_length, context.stage(0, halfway))
    tables = {"itemsets": itemsets_table(nodes, names, len(baskets))}
    if params.rules:
        tables["rules"] = rules_table(nodes, names, len(baskets), wanted, context.stage(halfway, 1))

    rules = len(tables.get("rules", ()))
    if not frequent:
        context.warn(_nothing_frequent(baskets))
    elif params.rules and not rules:
        lower = "min_support" if len(nodes) == frequent else "min_confidence or min_support"
        context.warn(f"No rule meets the thresholds; try a lower {lower}.")
    summary = {
        "baskets": len(baskets),
        "items": len(baskets.names),
        "min_count": min_count,
        "itemsets": len(nodes),
        "rules": rules,
    }
    return Result(summary, tables, _PREVIEWS)


def _among(baskets: Baskets, chosen: list[str] | None) -> Bools:
    """Which items are chosen, by their own name or their column's. None chooses all."""
    among = np.full(len(baskets.names), chosen is None)
    for name in chosen or ():
        items = baskets.items_by_column.get(name, pa.array([name]))
        found = pc.is_in(baskets.names, items).to_numpy(zero_copy_only=False)
        if not found.any():
            known = [*baskets.items_by_column, *baskets.names[:10_000].to_pylist()]
            raise InvalidError(f"No basket holds '{name}'. {suggestion(name, known)}")
        among |= found
    return among


def _nothing_frequent(baskets: Baskets) -> str:
    if not len(baskets.counts):
        return "The baskets hold no items."
    count = baskets.counts[0]
    return (
        f"No item is frequent enough. The highest support is {count}/{len(baskets)} "
        f"({count / len(baskets):.4g}), of '{baskets.names[0]}'; try a lower min_support."
    )


ALGORITHM = Algorithm(
    name="apriori",
    description="Every frequent itemset, and every association rule that meets the thresholds.",
    params=AprioriParams,
    form=BASKETS,
    run=run,
    examples=[{"min_support": 0.3, "min_confidence": 0.7}],
    codecs=CODECS,
)
