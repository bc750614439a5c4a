"""Imputation and bins for labelled rows, fitted on training rows and repeated on any others."""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from filone.arrays import Floats
from filone.data.bins import Bins, Intervals, fit_intervals
from filone.data.features import Feature
from filone.data.labelled import Labelled
from filone.errors import InvalidError


class Recipe(BaseModel):
    features: list[Feature]  # as read, before binning
    fill: dict[str, float] = {}  # a category's is its code
    intervals: dict[str, Intervals] = {}
    refuses_gaps: bool = False

    @classmethod
    def fit(cls, training: Labelled) -> "Recipe":
        spec = training.spec
        recipe = cls(features=training.features, refuses_gaps=spec.missing == "error")
        if spec.missing != "impute" and not spec.bins:
            return recipe
        for feature, cells in zip(training.features, training.values, strict=True):
            known = ~np.isnan(cells)
            if not known.any():
                continue
            if spec.missing == "impute":
                recipe.fill[feature.name] = typical(feature, cells[known])
            if spec.bins and feature.type == "number":
                bins, classes = spec.bins.of(feature.name), training.classes[known].astype(np.int64)
                cuts = fit_intervals(cells[known], bins, classes).cuts
                recipe.intervals[feature.name] = _open_ended(cuts)
        return recipe

    def apply(self, values: Floats) -> Floats:
        """Leaves `values` as they are."""
        if self.refuses_gaps and (gaps := np.isnan(values).any(axis=1)).any():
            raise InvalidError(
                f"A row has no value in column '{self.features[gaps.argmax()].name}', and the "
                "model's input.missing is 'error'. Give a value."
            )
        if not self.fill and not self.intervals:
            return values
        values = values.copy()
        for feature, cells in zip(self.features, values, strict=True):
            if feature.name in self.fill:
                cells[np.isnan(cells)] = self.fill[feature.name]
            if intervals := self.intervals.get(feature.name):
                np.copyto(cells, intervals.locate(cells), where=~np.isnan(cells))
        return values

    def prepared(self, rows: Labelled) -> Labelled:
        """A binned column becomes one of categories, labelled by their intervals."""
        features = [
            Feature(name=feature.name, type=feature.type, labels=intervals.labels)
            if (intervals := self.intervals.get(feature.name))
            else feature
            for feature in self.features
        ]
        return replace(rows, features=features, values=self.apply(rows.values))


def typical(feature: Feature, known: Floats) -> float:
    """What stands in for a gap: the median, or the median's bin, or the commonest category."""
    if feature.type in ("number", "date"):
        middle = (len(known) - 1) // 2
        return float(np.partition(known, middle)[middle])
    return float(np.bincount(known.astype(np.int64)).argmax())


def _open_ended(cuts: list[float]) -> Intervals:
    """The end intervals take new values beyond those of training, and their labels say so."""
    if not cuts:
        return Intervals(cuts=[], labels=["(-inf,inf)"])
    return fit_intervals(np.empty(0), Bins(edges=cuts))
