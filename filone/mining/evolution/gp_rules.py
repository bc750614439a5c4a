"""`gp_rules`: each class's rules evolved as a tree in disjunctive normal form."""

from filone.data.labelled import LABELLED
from filone.mining.algorithm import Algorithm
from filone.mining.classification.evaluation import Evaluation
from filone.mining.classification.job import classify
from filone.mining.evolution.rules.params import GpRulesParams
from filone.mining.evolution.rules.prediction import predictor
from filone.mining.summaries import RuleListSummary

ALGORITHM = Algorithm(
    name="gp_rules",
    description="A set of rules for each class, evolved by genetic programming.",
    params=GpRulesParams,
    form=LABELLED,
    run=classify,
    summary=RuleListSummary,
    examples=[{"generations": 30}],
    predictor=predictor,
    sections={"evaluation": Evaluation},
)
