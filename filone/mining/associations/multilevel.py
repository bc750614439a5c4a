"""`multilevel`: rules among items and the groups that a taxonomy puts them in."""

from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import pyarrow as pa
from pydantic import Field, model_validator

from filone.data.baskets import BASKETS, Baskets
from filone.data.dataset import ITEMS, Profile
from filone.data.input import Input
from filone.data.selection import listed
from filone.errors import InvalidError, suggestion
from filone.mining.algorithm import Algorithm, Facts, Result, Source
from filone.mining.associations.codecs import CODECS, recommender
from filone.mining.associations.params import Confidence, Count, RuleParams, Support
from filone.mining.context import Context
from filone.mining.summaries import RulesSummary

MAX_LEVELS = 10
_PER_LEVEL = "One for all levels, a list from the top down, or an object by level."
_THRESHOLDS = ("min_support", "min_count", "min_confidence")


class MultilevelParams(RuleParams):
    references: ClassVar[dict[str, Literal["dataset", "model"]]] = {"taxonomy": "dataset"}

    min_support: Support | list[Support] | dict[str, Support] | None = Field(
        None, description=f"Also spelt MINSUPP. {_PER_LEVEL}"
    )
    min_count: Count | list[Count] | dict[str, Count] | None = Field(
        None, description=f"The support as a number of baskets. {_PER_LEVEL}"
    )
    min_confidence: Confidence | list[Confidence] | dict[str, Confidence] | None = Field(
        None, description=f"Also spelt MINCONF. {_PER_LEVEL}"
    )
    taxonomy: str | None = Field(
        None,
        description="A data set with a row for each item and a column for each level. Without it, "
        "`levels` are columns of the data itself, beside input.item.",
    )
    levels: list[str] | None = Field(
        None,
        min_length=1,
        max_length=MAX_LEVELS,
        description="Columns, from the top down to the items. By default those of `taxonomy`, "
        "from the fewest values to the most.",
    )
    direction: Literal["bottom_up", "top_down"] = Field(
        "bottom_up", description="`top_down` examines only the children of frequent groups."
    )
    cross_level: bool = Field(True, description="Whether one itemset may mix levels.")
    prune_explained: bool = Field(
        False, description="Leaves out a rule that is much as a rule on its groups predicts."
    )
    min_interest: float = Field(
        1.1,
        ge=0,
        description="How many times its expected support or confidence then keeps a rule.",
    )

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        given = super().respell(given)
        if isinstance(given.get("taxonomy"), list) and "levels" not in given:
            given["levels"] = given.pop("taxonomy")
        if isinstance(given.get("direction"), str):
            given["direction"] = given["direction"].replace("-", "_")
        return given

    @model_validator(mode="after")
    def _has_taxonomy(self) -> Self:
        if self.taxonomy is None and self.levels is None:
            raise ValueError("name a data set in `taxonomy`, or the data's own columns in `levels`")
        if not self.has_support and isinstance(self.min_confidence, list | dict):
            raise ValueError("a `min_confidence` for each level needs `min_support` or `min_count`")
        return self

    def check(self, facts: Facts) -> None:
        """Also completes `levels`."""
        profile = facts.profile if self.taxonomy is None else facts.datasets[self.taxonomy]
        if self.taxonomy is None:
            if facts.input.item is None:
                raise InvalidError(
                    "params.levels: the data's own columns can be levels only if it has an item a "
                    "row; set input.transaction and input.item, or params.taxonomy."
                )
            self.levels = [
                *(n for n in self.levels or () if n != facts.input.item),
                facts.input.item,
            ]
        elif profile.kind != "table":
            raise InvalidError("params.taxonomy: it must be a table; upload it with format=csv.")
        names = [column.name for column in profile.columns]
        self.levels = self.levels or _default_levels(profile, facts)
        for level in self.levels:
            if level not in names:
                raise InvalidError(
                    f"params.levels: there is no column '{level}'. {suggestion(level, names)}"
                )
        if not 2 <= len(set(self.levels)) == len(self.levels) <= MAX_LEVELS:
            raise InvalidError(f"params.levels: name from 2 to {MAX_LEVELS} different columns.")
        for field in _THRESHOLDS:
            given = getattr(self, field)
            is_complete = set(given) == set(self.levels) if isinstance(given, dict) else True
            if (
                not is_complete
                or len(self.by_level(given)) not in (0, len(self.levels))
                or given == []
            ):
                raise InvalidError(
                    f"params.{field}: give one value, or one for each of {', '.join(self.levels)}."
                )

    def by_level(self, threshold: Any) -> list[Any]:
        levels = self.levels or []
        if isinstance(threshold, dict):
            return [threshold[level] for level in levels]
        if threshold is None:
            return []
        return threshold if isinstance(threshold, list) else [threshold] * len(levels)


def _default_levels(taxonomy: Profile, facts: Facts) -> list[str]:
    """From the fewest values to the most. Numbers are a level only if the items are numbers."""
    mined = [c for c in facts.profile.columns if c.name in (facts.input.item, ITEMS)]
    items = [str(common.value) for column in mined for common in column.commonest]
    are_numbered = bool(items) and all(item.isdigit() for item in items)
    columns = [
        column
        for column in taxonomy.columns
        if column.type == "category" or (are_numbered and isinstance(column.min, int))
    ]
    columns.sort(key=lambda column: -column.distinct)
    labels = [column.name for column in columns if column.distinct == taxonomy.rows]
    if len(labels) > 1 and len(columns) > 2:
        raise InvalidError(
            f"params.levels: any of {listed(labels)} could hold the items. Name the taxonomy's "
            "columns, from the top down to the items."
        )
    levels = [column.name for column in reversed(columns)]
    if len(levels) < len(taxonomy.columns):
        facts.warn(f"Of the taxonomy's columns, only these are levels: {listed(levels)}.")
    return levels


# The same form, shown on a sample that holds its own taxonomy.
_LINES = replace(
    BASKETS,
    sample_name="sample-lines",
    sample_input=Input(transaction="order", item="item"),
    sample=pa.table(
        {
            "order": [1, 1, 1, 2, 2, 3, 3, 4, 4, 5],
            "item": [
                "cola",
                "tea",
                "chips",
                "cola",
                "nuts",
                "tea",
                "chips",
                "cola",
                "chips",
                "tea",
            ],
            "aisle": ["drinks", "drinks", *["snacks", "drinks"] * 4],
        }
    ),
)


def run(source: Source[Baskets], params: MultilevelParams, context: Context) -> Result:
    from filone.mining.associations.level_miner import LevelMiner

    return LevelMiner(source, params, context).result()


ALGORITHM = Algorithm(
    name="multilevel",
    description="Association rules among items and their groups, with thresholds for each level.",
    params=MultilevelParams,
    form=_LINES,
    run=run,
    summary=RulesSummary,
    examples=[{"levels": ["aisle", "item"], "min_support": [0.5, 0.3], "prune_explained": True}],
    predictor=recommender,
    takes_baskets=True,
    codecs=CODECS,
)
