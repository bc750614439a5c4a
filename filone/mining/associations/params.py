"""The parameters that every rule miner takes."""

import math
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from filone.mining.algorithm import Params
from filone.mining.associations.measures import OptionalMeasure
from filone.spec import Spec

UNLIMITED = 1 << 30
_ALIASES = {"minsupp": "min_support", "minconf": "min_confidence"}


def _not_a_percentage(share: Any) -> Any:
    if isinstance(share, int | float) and 1 < share <= 100:
        raise ValueError(f"give a fraction, such as {share / 100:g} for {share:g}%")
    return share


def _as_list(names: Any) -> Any:
    return [names] if isinstance(names, str) else names


Support = Annotated[float, Field(gt=0, le=1), BeforeValidator(_not_a_percentage)]
Confidence = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_a_percentage)]
Count = Annotated[int, Field(ge=1, lt=1 << 31)]
Names = Annotated[list[str], BeforeValidator(_as_list)]


class Thresholds(NamedTuple):
    count: int  # type: ignore[assignment]
    confidence: float
    lift: float
    length: int


class Side(Spec):
    """What one side of a rule must be like. A column's name stands for any of its items."""

    only: Names | None = Field(None, min_length=1, description="It holds nothing but these.")
    has: Names = Field([], max_length=16, description="It holds each of these.")
    lacks: Names = Field([], description="It holds none of these.")
    min_length: Count = 1
    max_length: Count | None = None

    @model_validator(mode="after")
    def _lengths_agree(self) -> Self:
        if self.max_length is not None and self.max_length < self.min_length:
            raise ValueError("`max_length` is below `min_length`; change one")
        return self


class RuleParams(Params):
    min_support: Any = None
    min_count: Any = None
    min_confidence: Any = None
    min_lift: float | None = Field(None, ge=0, description="Leaves out rules of a lower lift.")
    top_k: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        description="Only this many rules, those of the highest support; itemsets if not `rules`.",
    )
    max_length: Count | None = Field(None, description="The most items in an itemset or a rule.")
    antecedent: Side = Field(Side(), description="A list of names is short for `only`.")
    consequent: Side = Field(Side(), description="A list of names is short for `only`.")
    rules: bool = Field(True, description="False for itemsets only.")
    prune_redundant: bool = Field(
        False, description="Leaves out a rule if part of its antecedent is at least as confident."
    )
    measures: list[OptionalMeasure] = Field([], description="More columns for `rules`.")

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        respelt = {_ALIASES.get(name.lower(), name): value for name, value in given.items()}
        if len(respelt) < len(given):
            raise ValueError("a threshold is given under two names; keep one")
        for side in ("antecedent", "consequent"):
            if isinstance(respelt.get(side), str | list):
                respelt[side] = {"only": respelt[side]}
        return respelt

    @model_validator(mode="after")
    def _thresholds_agree(self) -> Self:
        if self.min_count is not None and self.min_support is not None:
            raise ValueError("`min_support` and `min_count` say the same thing; keep one")
        if self.min_confidence is None and (self.has_support or self.top_k):
            self.min_confidence = 0.5
        return self

    @property
    def has_support(self) -> bool:
        return self.min_support is not None or self.min_count is not None

    @property
    def longest(self) -> int:
        sides = (self.antecedent.max_length or UNLIMITED) + (
            self.consequent.max_length or UNLIMITED
        )
        return min(self.max_length or UNLIMITED, sides)


def least_count(support: float, baskets: int) -> int:
    """The smallest count whose support, as printed, reaches `support`."""
    # 0.07 × 100 comes to more than 7, but 7 / 100 is exactly the float 0.07.
    count = math.floor(support * baskets)
    return count if count / baskets >= support else count + 1
