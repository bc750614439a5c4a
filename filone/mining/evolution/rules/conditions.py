"""A gene in the terms of the data: bounds or categories, in words and as data."""

from typing import Any, NamedTuple

import numpy as np

from filone.arrays import Ints
from filone.data.features import Feature
from filone.mining.classification.trees.search.thresholds import midpoint
from filone.mining.classification.wording import (
    category_phrase,
    date_texts,
    number_texts,
    quoted,
)
from filone.mining.evolution.rules.genes import EMPTY, GAPS, OUTSIDE, bounds
from filone.mining.evolution.rules.grid import Survey
from filone.mining.evolution.rules.levels import Cuts, Groups


class Condition(NamedTuple):
    """Codes are listed for a category, and bounds for an ordered column."""

    column: int
    gaps: bool  # whether a missing value passes
    outside: bool  # whether it is the other values that pass, unseen ones too
    above: float = -np.inf
    at_most: float = np.inf
    codes: list[int] | None = None

    def text(self, feature: Feature) -> str:
        name = quoted(feature.name)
        if self.above >= self.at_most or (self.codes == [] and not self.outside):
            return f"{name} is missing"
        if self.codes is not None:
            phrase = category_phrase(feature, self.codes, self.outside)
        else:
            phrase = self._range_phrase(name, feature)
        if self.gaps:
            return f"({phrase} or missing)"
        return f"({phrase})" if self.outside and self.codes is None else phrase

    def _range_phrase(self, name: str, feature: Feature) -> str:
        ends = np.array([self.above, self.at_most])
        has_low, has_high = finite = np.isfinite(ends)
        spelled = date_texts if feature.type == "date" else number_texts
        low, high = spelled(np.where(finite, ends, 0)).to_pylist()
        if self.outside:
            return f"{name} <= {low} or {name} > {high}"
        if has_low and has_high:
            return f"{low} < {name} <= {high}"
        if has_low or has_high:
            return f"{name} > {low}" if has_low else f"{name} <= {high}"
        return f"{name} is present"

    def as_data(self, feature: Feature) -> dict[str, Any]:
        labels = [(feature.labels or [])[code] for code in self.codes or ()]
        if self.codes is not None or self.above >= self.at_most:
            test: dict[str, Any] = {"not_in" if self.outside else "in": labels}
        else:
            ends = {"above": self.above, "at_most": self.at_most}
            test = {name: end for name, end in ends.items() if np.isfinite(end)}
        outside = self.outside and self.codes is None
        return {"column": feature.name, **test, "outside": outside, "missing": self.gaps}


def conditions_of(rule: Ints, survey: Survey) -> list[Condition]:
    conditions = []
    for place in np.flatnonzero(rule[:-1] != EMPTY).tolist():
        gene, column, scale = int(rule[place]), survey.features[place], survey.scales[place]
        present = int(survey.grid.columns["present"][place])
        conditions.append(
            _range(column, gene, scale)
            if isinstance(scale, Cuts)
            else _categories(column, gene, scale, present)
        )
    return conditions


def _range(column: int, gene: int, cuts: Cuts) -> Condition:
    def end_of(level: int) -> float:
        if 0 < level <= len(cuts.below):
            between = midpoint if cuts.are_dates else _round_number_between
            return between(cuts.below[level - 1], cuts.above[level - 1])
        return np.inf if level else -np.inf

    low, high = bounds(gene)
    return Condition(column, bool(gene & GAPS), bool(gene & OUTSIDE), end_of(low - 1), end_of(high))


def _round_number_between(low: float, high: float) -> float:
    """The one with the fewest digits near the middle, which is easier to read than the middle."""
    middle = midpoint(low, high)
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    margin = (high / 8 - low / 8) * 3
    return next((near for near in rounded if low + margin < near < high - margin), middle)


def _categories(column: int, gene: int, groups: Groups, present: int) -> Condition:
    """Unseen values go with rare ones; where there are none, with whichever side is not listed."""
    levels, rare = groups.by_code, groups.levels - 1
    passing = np.flatnonzero((gene >> levels & 1 == 1) & (levels != rare))
    failing = np.flatnonzero((gene >> levels & 1 == 0) & (levels != rare))
    outside = bool(gene >> rare & 1) if present >> rare & 1 else len(failing) < len(passing)
    listed = failing if outside else passing
    return Condition(column, bool(gene & GAPS), outside, codes=listed.tolist())
