"""From training rows to a list of rules: index the rows, evolve, prune, and settle the list."""

from operator import attrgetter

import numpy as np

from filone.arrays import Ints
from filone.data.labelled import Labelled
from filone.mining.classification.folds import FEWEST_ROWS
from filone.mining.context import Context
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.rules.fitness import Criteria
from filone.mining.evolution.rules.forest import champions
from filone.mining.evolution.rules.grid import Grid, Survey, survey_of
from filone.mining.evolution.rules.interest import Interest, Weights
from filone.mining.evolution.rules.michigan import covering_lists
from filone.mining.evolution.rules.params import GaRulesParams, GpRulesParams, RuleLearner
from filone.mining.evolution.rules.pittsburgh import RuleLists, fittest_list
from filone.mining.evolution.rules.pruning import Pruner
from filone.mining.evolution.rules.report import FittedGaRules, FittedGpRules
from filone.mining.evolution.rules.settling import settled

TIE_BREAKING = 1e-3  # a parsimony that never outweighs a row

_FITNESS = attrgetter("fitness")


def fit_ga_rules(training: Labelled, params: GaRulesParams, context: Context) -> FittedGaRules:
    survey, evolution = _start(training, params, params.interest, context)
    criteria = Criteria.of(
        survey,
        _parsimony(training, params, context),
        params.measure == "compression",
        (params.accuracy_weight, params.comprehensibility_weight, params.interest_weight),
        params.most_rules(len(survey.class_rows)),
    )
    rules = _no_rules(survey)
    if _can_learn(survey):
        rules = _ga_rules(survey.grid, criteria, params, evolution, context)
    return FittedGaRules(
        settled(rules, survey, training), training, evolution, survey.grid, criteria
    )


def _ga_rules(
    grid: Grid, criteria: Criteria, params: GaRulesParams, evolution: Evolution, context: Context
) -> Ints:
    if params.approach == "michigan":
        lists = covering_lists(grid, criteria, params, evolution)
    else:
        lists = [fittest_list(RuleLists(grid, criteria, params, context.threads), evolution)]
    if not params.prune:
        judge = Pruner(grid, criteria, reclassifies=False, one_value=False)
        return max(map(judge.judged, lists), key=_FITNESS).rules
    reclassifies = params.consequent != "encoded"
    pruner = Pruner(grid, criteria._replace(compresses=True), reclassifies, one_value=False)
    best = max(context.stage(0.9, 1).map(pruner.pruned, lists, "Pruning"), key=_FITNESS)
    if params.approach == "michigan":
        best = pruner.mended(best, np.random.default_rng([context.seed, 4]), evolution.has_time)
    return best.rules


def fit_gp_rules(training: Labelled, params: GpRulesParams, context: Context) -> FittedGpRules:
    survey, evolution = _start(training, params, {}, context)
    criteria = Criteria.of(
        survey, _parsimony(training, params, context), params.measure == "compression"
    )
    trees = []
    if _can_learn(survey):
        trees = champions(survey.grid, criteria, params, evolution, context.threads)
    rules = np.concatenate([_no_rules(survey), *(tree.rules for tree in trees)])
    if trees and params.prune:
        context.progress(0.9, "Pruning")
        criteria = criteria._replace(compresses=True)
        pruner = Pruner(survey.grid, criteria, reclassifies=False, one_value=True)
        rules = pruner.pruned(rules).rules
    return FittedGpRules(settled(rules, survey, training), training, evolution, trees)


def _start(
    training: Labelled, params: RuleLearner, weights: Weights, context: Context
) -> tuple[Survey, Evolution]:
    evolution = Evolution(params, context.stage(0.1, 0.9), training.values)
    return survey_of(training, Interest(weights, training), context.stage(0, 0.1)), evolution


def _parsimony(training: Labelled, params: RuleLearner, context: Context) -> float:
    if len(training) >= FEWEST_ROWS:
        return params.parsimony
    context.warn(
        f"The rules fit every row that they can: it takes {FEWEST_ROWS} rows to tell a pattern "
        "from chance."
    )
    return min(params.parsimony, TIE_BREAKING)


def _can_learn(survey: Survey) -> bool:
    return bool(survey.features) and survey.classes > 1


def _no_rules(survey: Survey) -> Ints:
    return np.empty((0, len(survey.features) + 1), np.int64)
