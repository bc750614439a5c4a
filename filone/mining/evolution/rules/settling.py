"""An evolved list in the data's own terms, counted on all the training rows."""

from dataclasses import dataclass

import numpy as np

from filone.arrays import Ints
from filone.data.labelled import Labelled
from filone.mining.evolution.rules.conditions import Condition, conditions_of
from filone.mining.evolution.rules.grid import Survey
from filone.mining.evolution.rules.model import Premises, RuleModel


@dataclass(frozen=True)
class RuleList:
    genes: Ints  # of all rules but the default
    conditions: list[list[Condition]]  # by rule; the last is the default, and has none
    decided: Ints  # by rule and class, the training rows that meet it first
    model: RuleModel


def settled(rules: Ints, survey: Survey, training: Labelled) -> RuleList:
    """Adds the default rule, and leaves out those that decide no row or only do its work."""
    conditions = [conditions_of(rule, survey) for rule in rules]
    decided = _decided(Premises.of([*conditions, []]), training)
    kept = np.flatnonzero(decided[:-1].any(axis=1)).tolist()
    default = decided[-1].argmax() if decided[-1].any() else rules[kept[-1], -1]
    while kept and rules[kept[-1], -1] == default:
        decided[-1] += decided[kept.pop()]
    conditions, decided = [*(conditions[rule] for rule in kept), []], decided[[*kept, -1]]
    classes = np.append(rules[kept, -1], default).astype(np.int32)
    model = RuleModel(Premises.of(conditions), classes, decided / decided.sum(axis=1)[:, None])
    return RuleList(rules[kept], conditions, decided, model)


def _decided(premises: Premises, training: Labelled) -> Ints:
    rules, classes = len(premises.starts) - 1, len(training.target.labels)
    fired = premises.first_met(training.values).astype(np.int64)
    counts = np.bincount(fired * classes + training.classes, minlength=rules * classes)
    return counts.reshape(rules, classes)
