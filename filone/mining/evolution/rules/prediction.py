"""Predictions from a stored list of rules."""

from collections.abc import Mapping

from filone.mining.algorithm import Predictor
from filone.mining.classification.prediction import class_predictor
from filone.mining.context import Parcel
from filone.tables.table import Table


def predictor(learned: Parcel, tables: Mapping[str, Table]) -> Predictor:
    from filone.mining.evolution.rules.model import RuleModel

    return class_predictor(learned, tables, RuleModel.of(learned).decide)
