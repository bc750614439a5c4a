"""`ga_rules`: rules evolved as strings of genes, one rule at a time or as whole lists."""

from filone.data.labelled import LABELLED
from filone.mining.algorithm import Algorithm
from filone.mining.classification.evaluation import Evaluation
from filone.mining.classification.job import classify
from filone.mining.evolution.rules.params import GaRulesParams
from filone.mining.evolution.rules.prediction import predictor
from filone.mining.summaries import RuleListSummary

ALGORITHM = Algorithm(
    name="ga_rules",
    description="A short list of rules that predicts a class, evolved by a genetic algorithm.",
    params=GaRulesParams,
    form=LABELLED,
    run=classify,
    summary=RuleListSummary,
    examples=[{"approach": "michigan"}, {"approach": "pittsburgh", "generations": 5}],
    predictor=predictor,
    sections={"evaluation": Evaluation},
)
