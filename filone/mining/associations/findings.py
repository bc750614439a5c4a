"""What a rule miner found at one set of thresholds, and the job's result made of it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from filone.arrays import Ints
from filone.data.baskets import Census
from filone.mining.algorithm import Model, Preview, Result
from filone.mining.associations import nodes as tree
from filone.mining.associations.codecs import CODECS
from filone.mining.associations.measures import OPTIONAL, USUAL
from filone.mining.associations.params import UNLIMITED, RuleParams, Thresholds
from filone.mining.context import Context, Parcel
from filone.tables.query import parse_query
from filone.tables.scan import page
from filone.tables.table import Layout, Piece, Table


@dataclass(frozen=True)
class Findings:
    thresholds: Thresholds
    tables: dict[str, Table]
    #: Whether `itemsets` is a whole prefix tree, which starts with the commonest itemsets.
    commonest_first: bool = False
    if_empty: str = ""  # the warning, where the items' counts do not explain it

    @property
    def wanted(self) -> Table:
        return self.tables["rules" if "rules" in self.tables else "itemsets"]


def itemsets_table(pieces: list[Piece], census: Census, items: int, *extra: str) -> Table:
    columns = ["items", "count", "support", *extra]
    layout = Layout(sizes=[], columns=columns, constants={"baskets": census.size})
    return Table.of_pieces(pieces, layout, _names(census, items), CODECS["itemsets"])


def rules_table(
    pieces: list[Piece], census: Census, items: int, params: RuleParams, tests: float, *extra: str
) -> Table:
    measures = [*USUAL, *dict.fromkeys(params.measures)]
    layout = Layout(
        sizes=[],
        columns=["antecedent", "consequent", "count", *measures, *_SIDE_COUNTS, *extra],
        optional=[name for name in OPTIONAL if name not in measures],
        constants={"baskets": census.size, "tests": tests},
    )
    return Table.of_pieces(pieces, layout, _names(census, items), CODECS["rules"])


_SIDE_COUNTS = ["antecedent_count", "consequent_count"]


def _names(census: Census, items: int) -> pa.Array:
    """A copy, since a slice would be stored with all the infrequent names behind it."""
    return census.names.take(np.arange(items))


def possible_rules(shown: Ints) -> float:
    by_length = np.bincount(tree.lengths(shown[tree.counts(shown) > 0]), minlength=1)[1:]
    return float(by_length @ (2.0 ** np.arange(1, len(by_length) + 1) - 2))


def rule_result(
    found: Findings,
    census: Census,
    params: RuleParams,
    context: Context,
    summary: dict[str, Any],
    learned: dict[str, Any] | None = None,
) -> Result:
    tables = dict(found.tables)
    if params.top_k:
        name, order = (
            ("rules", "-count,-confidence,-lift") if params.rules else ("itemsets", "-count")
        )
        tables[name] = _first_rows(tables[name], order, params.top_k)
    itemsets, rules = len(tables["itemsets"]), len(tables.get("rules", ()))
    if not itemsets:
        context.warn(found.if_empty or _nothing_frequent(census, found.thresholds.count))
    elif params.rules and not rules:
        cure = "lower thresholds or fewer constraints" if params.longest > 1 else "max_length 2"
        context.warn(f"No rule qualifies; try {cure}.")

    model = None
    if params.rules:
        fields = {"preparation": census.preparation, **(learned or {})}
        model = Model(census.inputs, Parcel(fields), tables=("rules",))
    totals = {
        "itemsets": itemsets,
        "rules": rules,
        "baskets": census.size,
        "items": len(census.names),
    }
    used = {
        "min_count": found.thresholds.count,
        "min_support": found.thresholds.count / census.size,
        "min_confidence": found.thresholds.confidence,
        "min_lift": found.thresholds.lift,
        "max_length": found.thresholds.length if found.thresholds.length < UNLIMITED else None,
    }
    previews = {
        "itemsets": Preview("-count", first_chunk_only=found.commonest_first),
        "rules": Preview("-lift,-confidence,-count"),
    }
    return Result(totals | used | summary, tables, previews, model)


def _first_rows(table: Table, order: str, count: int) -> Table:
    first = Table.of(pa.table(page(table, parse_query(table, order), 0, count).rows))
    layout = table.layout.model_copy(update={"sizes": first.layout.sizes})
    return replace(table, layout=layout, stored=first.stored)


def _nothing_frequent(census: Census, min_count: int) -> str:
    if not len(census.counts):
        return "The baskets hold no items."
    if (count := census.counts[0]) >= min_count:
        return "No frequent itemset meets the constraints; loosen them, or lower min_support."
    return (
        f"No item is frequent enough. The highest support is {count}/{census.size} "
        f"({count / census.size:.4g}), of '{census.names[0]}'; try a lower min_support."
    )
