"""Runs `multilevel`: one search for each level, of the itemsets whose deepest item is there."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from filone.arrays import Bools, Int32s, Ints
from filone.data.baskets import Baskets
from filone.data.selection import choose_rows, require_rows
from filone.mining.algorithm import Result, Source
from filone.mining.associations import thresholds
from filone.mining.associations.constraints import Focus, side_limits
from filone.mining.associations.explained import unexplained
from filone.mining.associations.findings import (
    Findings,
    itemsets_table,
    possible_rules,
    rule_result,
    rules_table,
)
from filone.mining.associations.index import CountIndex
from filone.mining.associations.itemsets import TOO_MANY_ITEMSETS, tree_pieces, unpack_chunk
from filone.mining.associations.params import Thresholds, least_count
from filone.mining.associations.rules import TOO_MANY_RULES, RuleFilter, derive
from filone.mining.associations.search.counting import true_counts
from filone.mining.associations.search.levelwise import Level, Levelwise
from filone.mining.associations.taxonomy import build_hierarchy
from filone.mining.context import Context
from filone.tables.table import Piece

if TYPE_CHECKING:
    from filone.mining.associations.multilevel import MultilevelParams


class _Unrelated(Levelwise):
    """Drops each pair of an item and its ancestor; pruning then keeps it out of longer itemsets."""

    def __init__(
        self, baskets: Baskets, min_count: int, context: Context, ancestors: Int32s
    ) -> None:
        super().__init__(baskets, min_count, context)
        self._ancestors = ancestors

    def _pairs(self, items: Ints) -> tuple[Level, int, int]:
        level, candidates, pruned = super()._pairs(items)
        related = (self._ancestors[level.rows] == level.rows[:, ::-1, None]).any(axis=(1, 2))
        return level.where(~related), candidates, pruned


class LevelMiner:
    def __init__(
        self, source: Source[Baskets], params: "MultilevelParams", context: Context
    ) -> None:
        require_rows(source.whole().size)
        assert params.levels is not None
        taxonomy = source.dataset(params.taxonomy)
        if params.taxonomy is None:
            taxonomy = choose_rows(taxonomy, source.input, [], context.warn).table
        taxonomy = taxonomy.select(params.levels)
        self._hierarchy = build_hierarchy(source.whole(), taxonomy, context.warn)
        self._baskets, self._levels = self._hierarchy.baskets, params.levels
        self._params, self._context = params, context
        self._sides = side_limits(params, self._baskets)
        self._focus = Focus.of(params, *self._sides)

    def result(self) -> Result:
        params, baskets = self._params, self._baskets
        if params.has_support:
            counts = params.by_level(params.min_count) or [
                least_count(support, baskets.size)
                for support in params.by_level(params.min_support)
            ]
            confidences = params.by_level(params.min_confidence)
            least = [
                Thresholds(*pair, params.min_lift or 0, params.longest)
                for pair in zip(counts, confidences, strict=True)
            ]
            found = self._find(least, self._context)
        else:
            data = thresholds.Range(baskets.size, int(baskets.counts.max(initial=0)))
            found = thresholds.search(
                lambda same, trial: self._find([same] * len(self._levels), trial),
                params,
                data,
                self._context,
            )
            least = [found.thresholds] * len(self._levels)
        levels = [
            {"level": level, "min_count": each.count, "min_confidence": each.confidence}
            for level, each in zip(self._levels, least, strict=True)
        ]
        groups = {"groups": self._hierarchy.groups_by_name()} if params.rules else None
        return rule_result(found, baskets, params, self._context, {"levels": levels}, groups)

    def _find(self, least: list[Thresholds], context: Context) -> Findings:
        params, baskets = self._params, self._baskets
        items = baskets.frequent_end(min(each.count for each in least))
        itemsets: list[Piece] = []
        rules: list[Piece] = []
        tests = 0.0
        for depth, level in enumerate(self._levels):
            stage = context.stage(depth / len(least), (depth + 1) / len(least))
            nodes, shown = self._search(depth, least, stage.stage(0, 0.6))
            itemsets += _at(
                level, tree_pieces(shown, items, baskets.size, has_hidden=True), unpack_chunk
            )
            context.check_rows(sum(piece.rows for piece in itemsets), "itemsets", TOO_MANY_ITEMSETS)
            if params.rules:
                wanted = RuleFilter.of(baskets.size, least[depth], self._sides, params)
                index = CountIndex.of_tree(nodes, items)
                rules += _at(level, derive(shown, index, items, wanted, stage.stage(0.6, 1)))
                context.check_rows(sum(piece.rows for piece in rules), "rules", TOO_MANY_RULES)
                tests += possible_rules(shown)
        tables = {"itemsets": itemsets_table(itemsets, baskets, items, "level")}
        if params.rules:
            if params.prune_explained:
                rules = unexplained(
                    rules, self._hierarchy, params.min_interest, context.stage(1, 1)
                )
            tables["rules"] = rules_table(rules, baskets, items, params, tests, "level")
        return Findings(least[-1], tables)

    def _search(self, depth: int, least: list[Thresholds], context: Context) -> tuple[Ints, Ints]:
        """All the itemsets searched, and the same with those of other levels hidden."""
        params, depths, min_count = self._params, self._hierarchy.depths, least[depth].count
        allowed = self._focus.allowed & (depths <= depth if params.cross_level else depths == depth)
        if params.direction == "top_down":
            allowed &= self._under_frequent_groups(least)
        focus = self._focus._replace(allowed=allowed)
        search = _Unrelated(
            focus.narrowed(self._baskets), min_count, context, self._hierarchy.ancestors
        )
        nodes = true_counts(
            search.mine(least[depth].length), focus, self._baskets, min_count, context
        )
        here = focus._replace(groups=np.vstack([focus.groups, depths == depth]))
        return nodes, here.hide_others(nodes, least[depth].length)

    def _under_frequent_groups(self, least: list[Thresholds]) -> Bools:
        needed = np.array([each.count for each in least])[self._hierarchy.depths]
        is_frequent = np.append(self._baskets.counts >= needed, True)  # for −1, no group
        return np.asarray(is_frequent[self._hierarchy.ancestors].all(axis=1))


def _at(
    level: str,
    pieces: list[Piece],
    unpack: Callable[[pa.RecordBatch], pa.RecordBatch] = lambda rows: rows,
) -> list[Piece]:
    def with_level(piece: Piece) -> pa.RecordBatch:
        return unpack(piece.make()).append_column("level", pa.repeat(level, piece.rows))

    return [Piece(piece.rows, partial(with_level, piece)) for piece in pieces]
