"""Evolved boxes as itemsets and rules, in the tables that every rule miner has."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Int32s
from filone.data.baskets import Census
from filone.data.items import as_text
from filone.data.ordered import Ordered
from filone.mining.algorithm import Model, Preview, Result
from filone.mining.associations.constraints import SideLimits
from filone.mining.associations.findings import (
    Findings,
    possible_rules,
    rule_result,
    rules_table,
)
from filone.mining.associations.index import CountIndex
from filone.mining.associations.nodes import node_of
from filone.mining.associations.params import Thresholds
from filone.mining.associations.rules import RuleFilter, derive
from filone.mining.context import Context, Parcel
from filone.mining.evolution.engine import HISTORY_PREVIEW
from filone.mining.evolution.gar import GarParams
from filone.mining.evolution.intervals.boxes import covers_of
from filone.mining.evolution.intervals.covers import subset_counts
from filone.mining.evolution.intervals.goal import Goal
from filone.mining.evolution.intervals.operators import kind_of
from filone.tables.table import Table

_INTERVAL = pa.struct({"column": pa.string(), "low": pa.float64(), "high": pa.float64()})
ITEMSETS = pa.schema(
    {
        "items": pa.list_(pa.string()),
        "count": pa.int32(),
        "support": pa.float64(),
        "intervals": pa.list_(_INTERVAL),
        "amplitude": pa.float64(),
        "fitness": pa.float64(),
    }
)


class Item(NamedTuple):
    column: int
    low: int  # a place, as in a box
    high: int


class Found:
    def __init__(
        self,
        data: Ordered,
        goal: Goal,
        boxes: list[Int32s],
        fitness: list[float],
        target: str | None,
        if_empty: str,
    ) -> None:
        self._if_empty = if_empty
        self._data, self._goal, self._fitness, self._target = data, goal, fitness, target
        itemsets = [[Item(n, *pair) for n, pair in enumerate(b.tolist()) if pair[1]] for b in boxes]
        self._items = sorted({item for itemset in itemsets for item in itemset})
        self._itemsets = [tuple(map(self._items.index, itemset)) for itemset in itemsets]
        self._names = [self._name(item) for item in self._items]

    def result(
        self,
        params: GarParams,
        sides: tuple[SideLimits, SideLimits],
        summary: dict[str, Any],
        history: Table,
        context: Context,
    ) -> Result:
        counts = self._counts(context)
        sizes = np.array([item.high - item.low for item in self._items], np.int64)
        census = Census(len(self._data), pa.array(self._names, pa.string()), sizes)
        least = Thresholds(
            self._goal.min_count, params.min_confidence, params.min_lift or 0, params.longest
        )
        tables = {"itemsets": self._itemsets_table(counts, params.amplitude_factor)}
        if params.rules:
            tables["rules"] = self._rules(counts, census, least, params, sides, context)
        findings = Findings(least, tables | {"history": history}, if_empty=self._if_empty)
        result = rule_result(findings, census, params, context, summary)
        previews = result.previews | HISTORY_PREVIEW | {"itemsets": Preview("-fitness")}
        return replace(result, previews=previews, model=self._model() if params.rules else None)

    def _bounds(self, item: Item) -> list[float]:
        return [float(self._data.columns.values[item.column, p]) for p in (item.low, item.high - 1)]

    def _name(self, item: Item) -> str:
        feature, bounds = self._data.features[item.column], self._bounds(item)
        if feature.labels is not None:
            return f"{feature.name}={feature.labels[int(bounds[0])]}"
        low, high = as_text(pa.array(bounds)).to_pylist()
        return f"{feature.name}={low}" if low == high else f"{feature.name}=[{low},{high}]"

    def _counts(self, context: Context) -> dict[tuple[int, ...], int]:
        """Of every part of every itemset."""
        subsets = sum(1 << len(itemset) for itemset in self._itemsets)
        context.check_rows(subsets, "ways to split the itemsets", "Lower max_length.")
        counts: dict[tuple[int, ...], int] = {}
        for itemset in self._itemsets:
            boxes = np.zeros((len(itemset), len(self._data.features), 2), np.int32)
            parts: list[tuple[int, ...]] = [()]
            for box, number in zip(boxes, itemset, strict=True):
                box[self._items[number].column] = self._items[number][1:]
                parts += [(*part, number) for part in parts]
            bitsets = covers_of(self._data, list(boxes), after=len(boxes) + 1)
            counts.update(
                zip(parts[1:], subset_counts(bitsets, len(boxes))[1:].tolist(), strict=True)
            )
        return counts

    def _itemsets_table(self, counts: dict[tuple[int, ...], int], factor: float) -> Table:
        rows = []
        for itemset, fitness in zip(self._itemsets, self._fitness, strict=True):
            intervals, widths = [], []
            for item in (self._items[number] for number in itemset):
                if self._goal.is_numeric[item.column]:
                    low, high = self._bounds(item)
                    name = self._data.features[item.column].name
                    intervals.append({"column": name, "low": low, "high": high})
                    widths.append(
                        (high / 2 - low / 2) / (self._goal.caps[item.column] * factor or 1)
                    )
            count, names = counts[itemset], [self._names[number] for number in itemset]
            amplitude = np.mean(widths) if widths else None
            cells = names, count, count / len(self._data), intervals, amplitude, fitness
            rows.append(dict(zip(ITEMSETS.names, cells, strict=True)))
        return Table.of(pa.Table.from_pylist(rows, ITEMSETS))

    def _rules(
        self,
        counts: dict[tuple[int, ...], int],
        census: Census,
        least: Thresholds,
        params: GarParams,
        sides: tuple[SideLimits, SideLimits],
        context: Context,
    ) -> Table:
        parts, wholes = sorted(counts), set(self._itemsets)  # sorted is a prefix tree's order
        nodes, shown = (
            np.array([node_of(count(part), part[-1], len(part)) for part in parts], np.int64)
            for count in (counts.__getitem__, lambda part: counts[part] * (part in wholes))
        )
        kinds = [kind_of(self._data.columns, self._goal, *item[:2]) for item in self._items]
        limits = (s._replace(allowed=s.allowed[kinds], groups=s.groups[kinds]) for s in sides)
        wanted = RuleFilter.of(census.size, least, limits, params)
        items = len(self._items)
        pieces = derive(shown, CountIndex.of_tree(nodes, items), items, wanted, context)
        return rules_table(pieces, census, items, params, possible_rules(shown))

    def _model(self) -> Model:
        features = [f for f in self._data.features if f.name != self._target]
        items = [
            {"column": self._data.features[item.column].name}
            | ({"interval": self._bounds(item)} if self._goal.is_numeric[item.column] else {})
            for item in self._items
        ]
        learned = Parcel(
            {"preparation": None, "columns": [f.name for f in features], "items": items}
        )
        return Model({feature.name: feature.type for feature in features}, learned, ("rules",))
