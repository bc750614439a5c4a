"""A fitted list of rules, and the tables that describe it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from filone.arrays import Floats, Ints
from filone.data.labelled import Labelled
from filone.mining.classification.classifier import Decisions, Description
from filone.mining.classification.wording import quoted
from filone.mining.evolution.engine import HISTORY_PREVIEW, Evolution
from filone.mining.evolution.rules.conditions import Condition
from filone.mining.evolution.rules.fitness import Criteria, comprehensibility, weighted
from filone.mining.evolution.rules.forest import Champion
from filone.mining.evolution.rules.genes import INTEREST, add_traits
from filone.mining.evolution.rules.grid import Grid
from filone.mining.evolution.rules.settling import RuleList
from filone.tables.table import Table

SUMMARY_TEXT_CHARACTERS = 4000

_CONDITIONS = pa.list_(
    pa.struct(
        {"column": pa.string()}
        | dict.fromkeys(("above", "at_most"), pa.float64())
        | dict.fromkeys(("in", "not_in"), pa.list_(pa.string()))
        | dict.fromkeys(("outside", "missing"), pa.bool_())
    )
)

Columns = dict[str, Any]


def ratio(part: Ints, whole: Ints) -> Floats:
    """0/0 is 0."""
    share: Floats = part / np.maximum(whole, 1)
    return share


@dataclass(frozen=True)
class FittedRules(ABC):
    rules: RuleList
    training: Labelled
    evolution: Evolution

    @property
    def size(self) -> int:
        return len(self.rules.model.premises.columns)

    def decide(self, values: Floats) -> Decisions:
        return self.rules.model.decide(values)

    def describe(self) -> Description:
        rules = self._rule_columns()
        text = "\n".join(rules["text"])
        summary = {
            "rules": len(rules["text"]),
            "conditions": self.size,
            "text": text if len(text) <= SUMMARY_TEXT_CHARACTERS else None,
            **self.evolution.summary(),
        }
        tables = {name: Table.of(pa.table(each)) for name, each in self._tables(rules).items()}
        tables["history"] = self.evolution.history()
        return Description(summary, tables, HISTORY_PREVIEW, self.rules.model.parcel())

    @abstractmethod
    def _tables(self, rules: Columns) -> dict[str, Columns]:
        """`rules` first."""

    def _rule_columns(self) -> Columns:
        features, classes = self.training.features, self.rules.model.classes
        numbers, premises = np.arange(len(classes), dtype=np.int32), self.rules.conditions
        counts = self._counts(numbers, numbers + 1, classes)
        as_data = [[each.as_data(features[each.column]) for each in rule] for rule in premises]
        return {
            "rule": numbers,
            "text": list(map(self._text, premises, classes)),
            "class": self.training.target.classes.take(classes),
            "rows": self.rules.decided.sum(axis=1),
            "right": self.rules.decided[numbers, classes],
            **counts,
            "confidence_factor": ratio(counts["tp"], counts["tp"] + counts["fp"]),
            "completeness": ratio(counts["tp"], counts["tp"] + counts["fn"]),
            "conditions": pa.array(as_data, _CONDITIONS),
        }

    def _text(self, rule: list[Condition], label: int) -> str:
        features, target = self.training.features, self.training.target
        premise = " AND ".join(each.text(features[each.column]) for each in rule) or "always"
        return f"IF {premise} THEN {quoted(target.name)} = {quoted(target.labels[label])}"

    def _counts(self, starts: Any, stops: Any, labels: Any) -> dict[str, Ints]:
        """For each run of rules and its class, over all rows, as if there were no other rules."""
        training, premises = self.training, self.rules.model.premises
        tp, covered = np.empty((2, len(labels)), np.int64)
        for run, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
            met = training.classes[premises.first_met(training.values, start, stop) < stop]
            tp[run], covered[run] = np.count_nonzero(met == labels[run]), len(met)
        fp, fn = covered - tp, training.class_counts()[labels] - tp
        return {"tp": tp, "fp": fp, "fn": fn, "tn": len(training) - covered - fn}


@dataclass(frozen=True)
class FittedGaRules(FittedRules):
    grid: Grid
    criteria: Criteria

    def _tables(self, rules: Columns) -> dict[str, Columns]:
        criteria, model = self.criteria, self.rules.model
        traits = np.zeros((len(model.classes), 3))
        for rule, own in zip(self.rules.genes, traits, strict=False):
            add_traits(self.grid, rule, own)
        conditions = np.diff(model.premises.starts).astype(float)
        accuracy = rules["confidence_factor"] * rules["completeness"]
        interest = traits[:, INTEREST] + criteria.class_interest[model.classes]
        terms = {
            "comprehensibility": [comprehensibility(criteria, each) for each in conditions],
            "interest": interest,
            "fitness": [
                weighted(criteria, *each)
                for each in zip(accuracy, conditions, interest, strict=True)
            ],
        }
        return {"rules": rules | terms}


@dataclass(frozen=True)
class FittedGpRules(FittedRules):
    champions: list[Champion]

    def _tables(self, rules: Columns) -> dict[str, Columns]:
        model = self.rules.model
        labels = np.array([each.label for each in self.champions], np.int64)
        lengths = np.bincount(model.classes[:-1], minlength=model.shares.shape[1])[labels]
        stops = np.cumsum(lengths)
        conditions = model.premises.starts[stops] - model.premises.starts[stops - lengths]
        counts = self._counts(stops - lengths, stops, labels)
        sensitivity = ratio(counts["tp"], counts["tp"] + counts["fn"])
        specificity = ratio(counts["tn"], counts["tn"] + counts["fp"])
        sets = {
            "class": self.training.target.classes.take(labels),
            "run": labels,
            "evolved_fitness": np.array([each.fitness for each in self.champions]),
            "rules": lengths,
            "complexity": 2 * (lengths + conditions),
            **counts,
            "sensitivity": sensitivity,
            "specificity": specificity,
            "fitness": sensitivity * specificity,
        }
        return {"rules": rules, "rule_sets": sets}
