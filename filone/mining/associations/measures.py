"""Measures of itemsets and rules. Only counts are stored; these are computed on reading.

Each is one division of products of counts, so that it is correctly rounded (below 94 million
baskets) and a threshold equal to the printed value includes the row.
"""

from collections.abc import Callable

import numpy as np

from filone.arrays import Floats
from filone.tables.table import Formula

Lookup = Callable[[str], Floats]


def support(of: Lookup) -> Floats:
    return of("count") / of("baskets")


def confidence(of: Lookup) -> Floats:
    return of("count") / of("antecedent_count")


def lift(of: Lookup) -> Floats:
    return of("count") * of("baskets") / (of("antecedent_count") * of("consequent_count"))


def leverage(of: Lookup) -> Floats:
    excess = of("count") * of("baskets") - of("antecedent_count") * of("consequent_count")
    return excess / of("baskets") ** 2


def conviction(of: Lookup) -> Floats:
    """Infinite for a rule that never fails."""
    expected_failures = of("antecedent_count") * (of("baskets") - of("consequent_count"))
    failures = (of("antecedent_count") - of("count")) * of("baskets")
    infinite = np.full_like(failures, np.inf)
    return np.divide(expected_failures, failures, out=infinite, where=failures > 0)


MEASURES: dict[str, Formula] = {
    measure.__name__: measure for measure in (support, confidence, lift, leverage, conviction)
}
