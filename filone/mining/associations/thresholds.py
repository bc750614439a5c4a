"""Finds the support at which a wanted number of rules or itemsets appears."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from filone.errors import LimitError
from filone.mining.associations.findings import Findings, Thresholds
from filone.mining.associations.params import RuleParams
from filone.mining.context import Context
from filone.tables.query import parse_query
from filone.tables.scan import page

Attempt = Callable[[Thresholds, Context], Findings]

STEP = 0.6  # the count is lowered by this factor until enough is found
TRIAL_ROWS = 500_000  # a trial that finds more than this, and 20 times what is wanted, backs off
ENOUGH, FEW = 100, 10  # rules, when the user gave no support
# The confidence and lift to try in turn, when the user gave none.
LADDER = [(0.5, 1.2), (0.2, 1.2), (0.05, 1.2), (0.5, 0.0)]


class Range(NamedTuple):
    baskets: int
    highest_count: int


def search(attempt: Attempt, params: RuleParams, data: Range, context: Context) -> Findings:
    """For parameters that name no support."""
    if params.top_k:
        lowest = Thresholds(1, params.min_confidence, params.min_lift or 0)
        return _most_frequent(attempt, lowest, params.top_k, data, context)

    # A rule seen only once or twice says nothing, unless there is hardly any data.
    floor = min(max(data.baskets // 1000, 2), 10) if data.baskets >= 10 else 1
    ladder = dict.fromkeys(
        (_or(params.min_confidence, confidence), _or(params.min_lift, lift))
        for confidence, lift in (LADDER if params.rules else LADDER[-1:])
    )
    tried = []
    for number, (confidence, lift) in enumerate(ladder):
        stage = replace(context.stage(number / len(ladder), 1), warn=lambda _: None)
        tried.append(
            _most_frequent(attempt, Thresholds(floor, confidence, lift), ENOUGH, data, stage)
        )
        if len(tried[-1].wanted) >= FEW:
            break
    found = max(tried, key=lambda findings: len(findings.wanted))
    count, confidence, lift = found.thresholds
    chosen = f"min_count {count} (a support of {count / data.baskets:.3g})"
    chosen += f", min_confidence {confidence:g} and min_lift {lift:g}" if params.rules else ""
    context.warn(f"No support was given, so these thresholds were used: {chosen}.")
    return found


def _or(given: float | None, default: float) -> float:
    return default if given is None else given


def _most_frequent(
    attempt: Attempt, lowest: Thresholds, wanted: int, data: Range, context: Context
) -> Findings:
    """The findings at the highest count, not below `lowest`, that gives `wanted` rows."""
    trial = replace(
        context.for_part(), max_rows=min(max(TRIAL_ROWS, 20 * wanted), context.max_rows)
    )
    too_low, too_high = lowest.count - 1, max(data.highest_count, lowest.count) + 1
    found, has_exploded = attempt(lowest._replace(count=too_high), trial), False
    while too_high - too_low > 1:
        halfway = (too_high + too_low) // 2
        count = halfway if has_exploded else max(int(too_high * STEP), too_low + 1)
        context.progress(1 - count / (data.highest_count + 1), f"Trying a count of {count}")
        try:
            found = attempt(lowest._replace(count=count), trial)
        except LimitError:
            too_low, has_exploded = count, True
            continue
        if len(found.wanted) >= wanted:
            last = page(found.wanted, parse_query(found.wanted, "-count"), wanted - 1, 1).rows
            return attempt(lowest._replace(count=last["count"][0].as_py()), trial)
        too_high = count
    if has_exploded:
        context.warn(
            f"Below a count of {too_high} there are over {trial.max_rows:,} itemsets or rules, so "
            "the search stopped there. Set max_length, or give min_count."
        )
    return found
