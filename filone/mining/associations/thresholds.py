"""Finds the support at which a wanted number of rules or itemsets appears."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from filone.errors import LimitError
from filone.mining.associations.findings import Findings
from filone.mining.associations.params import RuleParams, Thresholds
from filone.mining.context import Context
from filone.tables.query import parse_query
from filone.tables.scan import page

Attempt = Callable[[Thresholds, Context], Findings]

STEP = 0.6  # the count is lowered by this factor until enough is found
TRIAL_ROWS = 500_000  # a trial that finds more than this, and 20 times what is wanted, backs off
CLOSE = 0.002  # how near it then tries to get to that count
SHORT = 4  # items, when the user gave no support and no length
ENOUGH, FEW = 100, 10  # rules, when the user gave no support
# The confidence and lift to try in turn, when the user gave none.
LADDER = [(0.5, 1.2), (0.2, 1.2), (0.05, 1.2), (0.5, 0.0)]


class Range(NamedTuple):
    baskets: int
    highest_count: int


def search(attempt: Attempt, params: RuleParams, data: Range, context: Context) -> Findings:
    """For parameters that name no support."""
    if params.top_k:
        lowest = Thresholds(1, params.min_confidence, params.min_lift or 0, params.longest)
        return _Descent(attempt, params.top_k, data, context).down_to(lowest)

    # A rule seen only once or twice says nothing, unless there is hardly any data.
    floor = min(max(data.baskets // 1000, 2), 10) if data.baskets >= 10 else 1
    shortest = params.antecedent.min_length + params.consequent.min_length
    required = len(params.antecedent.has) + len(params.consequent.has) + 1
    length = (
        params.longest if params.max_length else min(max(SHORT, shortest, required), params.longest)
    )
    ladder = dict.fromkeys(
        (_or(params.min_confidence, confidence), _or(params.min_lift, lift))
        for confidence, lift in (LADDER if params.rules else LADDER[-1:])
    )
    descent, tried = _Descent(attempt, ENOUGH, data, context), []
    for confidence, lift in ladder:
        tried.append(descent.down_to(Thresholds(floor, confidence, lift, length)))
        if len(tried[-1].wanted) >= FEW:
            break
    found = max(tried, key=lambda findings: len(findings.wanted))
    count, confidence, lift, _ = found.thresholds
    chosen = f"min_count {count} (a support of {count / data.baskets:.3g}), max_length {length}"
    chosen += f", min_confidence {confidence:g}, min_lift {lift:g}" if params.rules else ""
    context.warn(f"No support was given, so these were used: {chosen}.")
    return found


def _or(given: float | None, default: float) -> float:
    return default if given is None else given


class _Descent:
    def __init__(self, attempt: Attempt, wanted: int, data: Range, context: Context) -> None:
        self._attempt, self._wanted, self._context = attempt, wanted, context
        self._highest = max(data.highest_count, 1)
        self._exploded = 0  # the highest count known to give too much
        most = min(max(TRIAL_ROWS, 20 * wanted), context.max_rows)
        self._trial = replace(context.for_part(), max_rows=most)

    def down_to(self, lowest: Thresholds) -> Findings:
        """The findings at the highest count, not below `lowest`'s, that gives enough rows."""
        count = max(self._highest, lowest.count)
        # No support is higher, so if this is too much, only the job's own limit can decide.
        found = self._attempt(lowest._replace(count=count), self._context.for_part())
        while len(found.wanted) < self._wanted and count > lowest.count:
            if count - self._exploded <= max(CLOSE * count, 1):
                self._context.warn(
                    f"Below a count of {count} there are over {self._trial.max_rows:,} itemsets "
                    "or rules, so the search stopped there. Set max_length, or give min_count."
                )
                break
            lower = max(int(count * STEP), (count + self._exploded) // 2, lowest.count)
            self._context.progress(1 - lower / self._highest, f"Trying a count of {lower}")
            try:
                found, count = self._attempt(lowest._replace(count=lower), self._trial), lower
            except LimitError:
                self._exploded = lower
        if len(found.wanted) < self._wanted:
            return found
        last = page(found.wanted, parse_query(found.wanted, "-count"), self._wanted - 1, 1).rows
        return self._attempt(
            lowest._replace(count=last["count"][0].as_py()), self._context.for_part()
        )
