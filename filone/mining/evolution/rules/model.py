"""A list of rules, as arrays that decide rows."""

from typing import NamedTuple

import numpy as np

from filone.arrays import Bools, Floats, Int32s, Ints
from filone.mining.classification.classifier import Decisions
from filone.mining.compiled.kernel import lean_kernel
from filone.mining.context import Parcel
from filone.mining.evolution.rules.conditions import Condition


class Premises(NamedTuple):
    """All rules' conditions. The last rule has none."""

    starts: Ints  # by rule, into the next six
    columns: Ints
    gaps: Bools
    outside: Bools
    above: Floats  # NaN for a category
    at_most: Floats
    code_starts: Ints  # into the next
    codes: Ints  # ascending within a condition

    @classmethod
    def of(cls, rules: list[list[Condition]]) -> "Premises":
        every = [condition for rule in rules for condition in rule]
        return cls(
            np.cumsum([0, *map(len, rules)]),
            np.array([each.column for each in every], np.int64),
            np.array([each.gaps for each in every], bool),
            np.array([each.outside for each in every], bool),
            np.array([each.above if each.codes is None else np.nan for each in every], float),
            np.array([each.at_most for each in every], float),
            np.cumsum([0, *(len(each.codes or ()) for each in every)]),
            np.array([code for each in every for code in each.codes or ()], np.int64),
        )

    def first_met(self, values: Floats, first: int = 0, last: int | None = None) -> Int32s:
        """By row, among the rules from `first` on. Those that meet none before `last` get that."""
        fired = np.empty(values.shape[1], np.int32)
        _fire(self, values, first, len(self.starts) - 2 if last is None else last, fired)
        return fired


class RuleModel(NamedTuple):
    premises: Premises
    classes: Int32s  # by rule
    shares: Floats  # by rule and class

    def decide(self, values: Floats) -> Decisions:
        fired = self.premises.first_met(values)
        return Decisions(self.classes[fired], self.shares[fired], fired)

    def parcel(self) -> Parcel:
        return Parcel(
            {}, self.premises._asdict() | {"classes": self.classes, "shares": self.shares}
        )

    @classmethod
    def of(cls, parcel: Parcel) -> "RuleModel":
        premises = Premises(*(parcel.arrays[name] for name in Premises._fields))
        return cls(premises, parcel.arrays["classes"], parcel.arrays["shares"])


@lean_kernel
def _fire(premises: Premises, values: Floats, first: int, last: int, fired: Int32s) -> None:
    for row in range(len(fired)):
        rule, test = first, premises.starts[first]
        while rule < last and test < premises.starts[rule + 1]:
            if _passes(premises, test, values[premises.columns[test], row]):
                test += 1
            else:
                rule += 1
                test = premises.starts[rule]
        fired[row] = rule


@lean_kernel
def _passes(premises: Premises, test: int, value: float) -> bool:
    if np.isnan(value):
        return bool(premises.gaps[test])
    if not np.isnan(premises.above[test]):
        return bool(
            (premises.above[test] < value <= premises.at_most[test]) != premises.outside[test]
        )
    low, high = premises.code_starts[test], premises.code_starts[test + 1]
    while low < high:
        middle = (low + high) // 2
        if premises.codes[middle] == value:
            return not premises.outside[test]
        low, high = (middle + 1, high) if premises.codes[middle] < value else (low, middle)
    return bool(premises.outside[test])
