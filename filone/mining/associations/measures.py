"""Measures of itemsets and rules. Only counts are stored; these are computed on reading.

The ratios are one division of products of counts, so that they are correctly rounded (below 94
million baskets) and a threshold equal to the printed value includes the row.
"""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np
import pyarrow as pa

from filone.arrays import Floats
from filone.tables.table import Formula

Lookup = Callable[[str], Floats]
OptionalMeasure = Literal[
    "kulczynski", "imbalance_ratio", "jaccard", "cosine", "chi_squared", "p_value", "p_adjusted"
]

USUAL = ["support", "confidence", "lift", "leverage", "conviction", "correlation"]
OPTIONAL: list[str] = list(get_args(OptionalMeasure))


def support(of: Lookup) -> Floats:
    return of("count") / of("baskets")


def confidence(of: Lookup) -> Floats:
    return of("count") / of("antecedent_count")


def lift(of: Lookup) -> Floats:
    return of("count") * of("baskets") / _product(of)


def leverage(of: Lookup) -> Floats:
    return _excess(of) / of("baskets") ** 2


def conviction(of: Lookup) -> Floats:
    """Infinite for a rule that never fails."""
    expected_failures = of("antecedent_count") * (of("baskets") - of("consequent_count"))
    failures = (of("antecedent_count") - of("count")) * of("baskets")
    return _ratio(expected_failures, failures, otherwise=np.inf)


def correlation(of: Lookup) -> pa.Array:
    signs = np.sign(_excess(of)).astype(np.int8) + 1
    return pa.DictionaryArray.from_arrays(
        signs, ["negative", "independent", "positive"], safe=False
    )


def kulczynski(of: Lookup) -> Floats:
    return of("count") * (of("antecedent_count") + of("consequent_count")) / (2 * _product(of))


def imbalance_ratio(of: Lookup) -> Floats:
    return np.abs(of("antecedent_count") - of("consequent_count")) / _either(of)


def jaccard(of: Lookup) -> Floats:
    return of("count") / _either(of)


def cosine(of: Lookup) -> Floats:
    return of("count") / np.sqrt(_product(of))


def chi_squared(of: Lookup) -> Floats:
    """Pearson's, without Yates's correction; 0 if a side is in every basket."""
    absences = (of("baskets") - of("antecedent_count")) * (of("baskets") - of("consequent_count"))
    return _ratio(of("baskets") * _excess(of) ** 2, _product(of) * absences, otherwise=0)


def p_value(of: Lookup) -> Floats:
    from filone.mining.associations.fisher import two_sided

    return two_sided(
        of("count"), of("antecedent_count"), of("consequent_count"), float(of("baskets"))
    )


def p_adjusted(of: Lookup) -> Floats:
    """Bonferroni's, for every rule that the frequent itemsets could make, not only those kept."""
    return np.minimum(p_value(of) * of("tests"), 1)


def _product(of: Lookup) -> Floats:
    return of("antecedent_count") * of("consequent_count")


def _excess(of: Lookup) -> Floats:
    return of("count") * of("baskets") - _product(of)


def _either(of: Lookup) -> Floats:
    return of("antecedent_count") + of("consequent_count") - of("count")


def _ratio(above: Floats, below: Floats, otherwise: float) -> Floats:
    return np.divide(above, below, out=np.full_like(below, otherwise), where=below > 0)


MEASURES: dict[str, Formula] = {
    measure.__name__: measure
    for measure in (
        *(support, confidence, lift, leverage, conviction, correlation),
        *(kulczynski, imbalance_ratio, jaccard, cosine, chi_squared, p_value, p_adjusted),
    )
}
