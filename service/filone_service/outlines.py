"""The tables and columns that a job may give, so that clients can check a query before it runs.

These describe results, and never check them. Parameters and data decide which of them one job has,
and `input.id` passes a column of the data set through as well.
"""

from typing import Any

from filone.mining import summaries
from filone.mining.algorithm import Algorithm

_RULES = {
    "itemsets": "items count support",
    "rules": """antecedent consequent count support confidence lift leverage conviction correlation
        antecedent_count consequent_count kulczynski imbalance_ratio jaccard cosine chi_squared
        p_value p_adjusted""",
}
_CLUSTERS = {
    "assignments": "row cluster",
    "clusters": "cluster size center sse",
    "profiles": "cluster column value inside overall z",
    "sweep": """k clusters sse cost silhouette davies_bouldin calinski_harabasz ari nmi
        recommended""",
}
_EVALUATION = {
    "confusion": "actual predicted count",
    "classes": "class rows support precision recall f1",
}
_TREE = {
    "rules": "rule text class rows coverage confidence node conditions",
    "nodes": """node parent depth branch test column threshold values rows counts class entropy
        entropy_after gain score rule""",
    "tree": "node text",
    "importances": "column importance splits",
}
_RULE_LIST = {
    "rules": "rule text class rows right tp fp fn tn confidence_factor completeness conditions"
}
_PROGRAMS = {
    "programs": "program text size class",
    "rules": "rule text class rows coverage confidence",
    "nodes": "program node parent text",
    "fills": "column value",
}
_COMPARISON = {
    "ranking": """rank candidate algorithm params error error_deviation error_low error_high size
        seconds""",
    "folds": "candidate fold rows errors size error",
}
_HISTORY = {"history": "run island generation best mean"}
_MERGES = {"merges": "left right height size"}

_BY_FAMILY = {
    summaries.RulesSummary: _RULES,
    summaries.ClustersSummary: _CLUSTERS,
    summaries.TreeSummary: _TREE | _EVALUATION,
    summaries.RuleListSummary: _RULE_LIST | _EVALUATION,
    summaries.ProgramsSummary: _PROGRAMS | _EVALUATION,
    summaries.ComparisonSummary: _COMPARISON,
}
_MORE = {
    "apriori": {"passes": "length candidates pruned frequent baskets occurrences"},
    "multilevel": {"itemsets": "level", "rules": "level"},
    "gar": {"itemsets": "intervals amplitude fitness"},
    "agnes": _MERGES,
    "diana": _MERGES,
    "birch": {"entries": "size radius diameter center cluster"},
    "cure": {"representatives": "cluster point"},
    "ga_rules": {"rules": "comprehensibility interest fitness"},
    "gp_rules": {
        "rule_sets": """class run evolved_fitness rules complexity tp fp fn tn sensitivity
            specificity fitness"""
    },
}


def outline(algorithm: Algorithm[Any, Any]) -> dict[str, list[str]] | None:
    """None if it is not known beforehand."""
    if algorithm.summary not in _BY_FAMILY:
        return None
    evolved = _HISTORY if "generations" in algorithm.params.model_fields else {}
    tables: dict[str, list[str]] = {}
    for part in (_BY_FAMILY[algorithm.summary], _MORE.get(algorithm.name, {}), evolved):
        for name, columns in part.items():
            tables.setdefault(name, []).extend(columns.split())
    return tables
