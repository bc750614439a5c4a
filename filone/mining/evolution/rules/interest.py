"""What the user finds interesting: weights on columns, on their values, or on classes."""

from collections.abc import Mapping

import numpy as np

from filone.arrays import Floats
from filone.data.labelled import Labelled
from filone.errors import InvalidError, suggestion
from filone.mining.algorithm import Facts

Weights = Mapping[str, float | Mapping[str, float]]


class Interest:
    """Weights as shares of the most that one rule could collect."""

    def __init__(self, weights: Weights, training: Labelled) -> None:
        self._weights, self._features, self._target = weights, training.features, training.target
        heaviest = (
            max(each.values(), default=0) if isinstance(each, Mapping) else each
            for each in weights.values()
        )
        self._total = sum(heaviest) or 1

    def names(self, column: int) -> bool:
        return self._features[column].name in self._weights

    def of_column(self, column: int) -> float:
        weight = self._weights.get(self._features[column].name, 0)
        return 0 if isinstance(weight, Mapping) else weight / self._total

    def of_values(self, column: int) -> dict[int, float]:
        """By code."""
        return self._by_code(self._features[column].name, self._features[column].labels or [])

    def of_classes(self) -> Floats:
        shares = np.zeros(len(self._target.labels))
        for code, share in self._by_code(self._target.name, self._target.labels).items():
            shares[code] = share
        return shares

    def _by_code(self, name: str, labels: list[str]) -> dict[int, float]:
        weights = self._weights.get(name)
        if not isinstance(weights, Mapping):
            return {}
        _check_values(name, weights, labels)
        return {labels.index(label): weight / self._total for label, weight in weights.items()}


def check_interest(weights: Weights, facts: Facts) -> None:
    used = [*(facts.input.columns or ()), str(facts.input.target)]
    columns = {column.name: column for column in facts.profile.columns}
    for name, weight in weights.items():
        if name not in used:
            raise InvalidError(
                f"params.interest: the job uses no column '{name}'. {suggestion(name, used)}"
            )
        column, is_target = columns[name], name == facts.input.target
        if not isinstance(weight, Mapping):
            if is_target:
                raise InvalidError(
                    f"params.interest: every rule speaks of the target '{name}'. Weigh its "
                    "classes instead, each by name."
                )
        elif column.type in ("number", "date") and not is_target:
            raise InvalidError(
                f"params.interest: '{name}' holds {column.type}s, not named values. Give the "
                "column one weight."
            )
        elif column.type == "category" and column.distinct == len(column.commonest):
            _check_values(name, weight, [str(known.value) for known in column.commonest])


def _check_values(name: str, weights: Mapping[str, float], labels: list[str]) -> None:
    for label in weights:
        if label not in labels:
            raise InvalidError(
                f"params.interest: '{name}' has no value '{label}'. {suggestion(label, labels)}"
            )
