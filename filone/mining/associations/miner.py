"""Runs `apriori`: chooses the search, pushes the constraints into it, and derives the rules."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pyarrow as pa

from filone.arrays import Ints
from filone.data.baskets import Baskets, Census
from filone.data.selection import require_rows
from filone.mining.algorithm import Result, Source
from filone.mining.associations import thresholds
from filone.mining.associations.constraints import Focus, side_limits
from filone.mining.associations.findings import (
    Findings,
    itemsets_table,
    possible_rules,
    rule_result,
    rules_table,
)
from filone.mining.associations.index import CountIndex, hide_covered
from filone.mining.associations.itemsets import flat_pieces, tree_pieces
from filone.mining.associations.params import Thresholds, least_count
from filone.mining.associations.rules import RuleFilter, derive
from filone.mining.associations.search import closed, eclat, partition
from filone.mining.associations.search.counting import true_counts
from filone.mining.associations.search.hashing import Hashing
from filone.mining.associations.search.levelwise import Levelwise, Pass
from filone.mining.context import Context
from filone.tables.table import Table

if TYPE_CHECKING:
    from filone.mining.associations.apriori import AprioriParams

MEMORY_PER_BYTE = 4  # what mining takes, over the size of the data
PART_BYTES = 32 << 20
BYTES_WORTH_WORKERS = 4 << 20
USUAL_PARTS = 4
PART_COUNT = 20  # a part's own threshold should not fall below this, or its itemsets explode


class Miner:
    def __init__(self, source: Source[Baskets], params: "AprioriParams", context: Context) -> None:
        self._source, self._params = source, params
        self._method = _method(source, params, context)
        self._census: Census
        if self._method == "partition":
            self._plan = _plan(source, params, context)
            self._census = partition.take_census(source, self._plan, context.stage(0, 0.15))
            context = context.stage(0.15, 1)
        else:
            self._census = source.whole()
        require_rows(self._census.size)
        self._context = context
        self._sides = side_limits(params, self._census)
        self._focus = Focus.of(params, *self._sides)

    def result(self) -> Result:
        params, census, context = self._params, self._census, self._context
        if params.has_support:
            count = params.min_count or least_count(params.min_support or 0, census.size)
            least = Thresholds(
                count, params.min_confidence or 0, params.min_lift or 0, params.longest
            )
            found = self._find(least, context)
        else:
            data = thresholds.Range(census.size, int(census.counts.max(initial=0)))
            found = thresholds.search(self._find, params, data, context)
        summary = {"method": self._method}
        parts = {"partitions": self._plan.parts} if self._method == "partition" else {}
        return rule_result(found, census, params, context, summary | parts)

    def _find(self, least: Thresholds, context: Context) -> Findings:
        params, census, focus = self._params, self._census, self._focus
        items, is_condensed = census.frequent_end(least.count), params.itemsets != "all"
        is_maximal, is_focused = params.itemsets == "maximal", focus.drops_baskets
        is_plain = self._method == "eclat" and focus.allowed.all() and not is_focused
        if is_condensed and is_plain and not params.rules:
            search = closed.Search(least.count, least.length, is_maximal)
            pieces = flat_pieces(closed.mine(self._source.whole(), search, context), items)
            return Findings(least, {"itemsets": itemsets_table(pieces, census, items)})

        # Whether an itemset is closed shows only in those that are one item longer.
        halfway = 0.6 if params.rules else 1
        nodes, passes = self._search(
            least.count, least.length + is_condensed, context.stage(0, halfway)
        )
        index = CountIndex.of_tree(nodes, items) if params.rules or is_condensed else None
        shown = hide_covered(nodes, index, is_maximal) if index and is_condensed else nodes
        if is_condensed or is_focused:
            shown = focus.hide_others(shown, least.length)
        pieces = tree_pieces(shown, items, census.size, has_hidden=shown is not nodes)
        tables = {"itemsets": itemsets_table(pieces, census, items)}
        if index and params.rules:
            wanted = RuleFilter.of(census.size, least, self._sides, params)
            pieces = derive(shown, index, items, wanted, context.stage(halfway, 1))
            tables["rules"] = rules_table(pieces, census, items, params, possible_rules(shown))
        if self._method != "eclat":
            columns = {name: [row[n] for row in passes] for n, name in enumerate(Pass._fields)}
            tables["passes"] = Table.of(
                pa.table(columns, pa.schema(dict.fromkeys(columns, pa.int64())))
            )
        return Findings(least, tables, commonest_first=shown is nodes)

    def _search(self, min_count: int, max_length: int, context: Context) -> tuple[Ints, list[Pass]]:
        if self._method == "partition":
            context = replace(context, workers=self._context.workers)  # even in a trial
            return partition.mine(
                self._source, self._census, self._plan, self._focus, min_count, max_length, context
            )
        baskets = self._source.whole()
        narrowed, passes = self._focus.narrowed(baskets), []
        if self._method == "eclat":
            nodes = eclat.mine(narrowed, min_count, max_length, context)
        else:
            search = (Hashing if self._method == "hash" else Levelwise)(
                narrowed, min_count, context
            )
            nodes, passes = search.mine(max_length), search.passes
        return true_counts(nodes, self._focus, baskets, min_count, context), passes


def _method(source: Source[Baskets], params: "AprioriParams", context: Context) -> str:
    """Eclat is the fastest wherever the data fits in memory."""
    if params.method != "auto":
        return params.method
    fits = source.input.columns is not None or source.bytes * MEMORY_PER_BYTE <= context.max_bytes
    return "eclat" if fits and not params.partitions else "partition"


def _plan(source: Source[Baskets], params: "AprioriParams", context: Context) -> partition.Plan:
    """A table's bins depend on all of it, so each worker would have to prepare the whole."""
    is_table = source.input.columns is not None
    here = not params.partitions and (is_table or source.bytes < BYTES_WORTH_WORKERS)
    parts = params.partitions or _partitions(source, params, context)
    return partition.Plan(parts, from_whole=here or is_table, here=here)


def _partitions(source: Source[Baskets], params: "AprioriParams", context: Context) -> int:
    """From the data and the spec alone, so that `passes` does not depend on the workers."""
    count = params.min_count or (params.min_support or 0) * source.rows
    usual = USUAL_PARTS if count >= USUAL_PARTS * PART_COUNT else 2 if count >= 4 else 1
    part_bytes = min(PART_BYTES, context.max_bytes // (4 * MEMORY_PER_BYTE))
    return min(max(usual, -(-source.bytes // part_bytes)), 1024)
