"""Conditions in words and as data, a whole tree's at a time."""

import numpy as np
import pyarrow as pa

from filone.arrays import Bools, Floats, Int32s, Ints
from filone.data.features import Feature
from filone.data.labelled import Labelled
from filone.mining.classification.trees.conditions import Categories, Conditions
from filone.mining.classification.trees.tree import Tree
from filone.mining.classification.wording import (
    category_phrase,
    date_texts,
    joined,
    number_texts,
    quoted,
)

TEXT_LIST = pa.list_(pa.string())

# By whether there is a lower bound (1), an upper one (2), or only gaps pass (4).
_NUMBER_PHRASES = ("{} is present", "{} > ", "{} <= ", " < {} <= ", "{} is missing")
_BETWEEN, _ONLY_GAPS = 3, 4
_OPENINGS, _CLOSINGS = pa.array(["", "("]), pa.array(["", " or missing)"])


class Phrasebook:
    def __init__(self, tree: Tree, training: Labelled) -> None:
        self._features = training.features
        self._bounds = np.append(tree.thresholds, np.nan)  # so that −1 is no bound
        self.names = pa.array([feature.name for feature in self._features], pa.string())
        self._had_gaps = np.zeros(len(self._features), bool)
        used = np.unique(tree.columns[tree.columns >= 0])
        self._had_gaps[used] = [np.isnan(training.values[column].min()) for column in used]
        self._phrase_starts = np.zeros(len(self._features), np.int64)
        self._phrase_starts[used] = 1 + len(_NUMBER_PHRASES) * np.arange(len(used))
        names = [quoted(self._features[column].name) for column in used]
        self._phrases = ["", *(phrase.format(name) for name in names for phrase in _NUMBER_PHRASES)]

        is_date = np.array([feature.type == "date" for feature in self._features])[tree.columns]
        is_finite = np.isfinite(tree.thresholds)
        numbers, dates = np.flatnonzero(is_finite & ~is_date), np.flatnonzero(is_finite & is_date)
        texts = [pa.array([""]), number_texts(tree.thresholds[numbers])]
        texts += [date_texts(tree.thresholds[dates])] if len(dates) else []
        self._bound_texts = pa.concat_arrays(texts)
        self._bound_places = np.zeros(len(self._bounds), np.int64)
        self._bound_places[np.append(numbers, dates)] = np.arange(1, len(self._bound_texts))

    def texts(self, conditions: Conditions) -> pa.Array:
        """By node. Gaps are mentioned only for a column that had some in training."""
        above, at_most = (
            self._bound_places[conditions.above],
            self._bound_places[conditions.at_most],
        )
        only_gaps = self._only_gaps(conditions)
        kinds = np.where(only_gaps, _ONLY_GAPS, (above > 0) + 2 * (at_most > 0))
        phrases = self._phrase_starts[conditions.columns] + kinds
        nodes = list(conditions.categories)
        phrases[nodes], phrases[0] = len(self._phrases) + np.arange(len(nodes)), 0
        tested = [self._features[column] for column in conditions.columns[nodes].tolist()]
        worded = list(map(_category_phrase, nodes, tested, conditions.categories.values()))
        or_missing = (conditions.gaps & self._had_gaps[conditions.columns] & ~only_gaps).view(
            np.int8
        )
        return joined(
            _OPENINGS.take(or_missing),
            self._bound_texts.take(above * (kinds == _BETWEEN)),
            pa.array(self._phrases + worded, pa.string()).take(phrases),
            self._bound_texts.take(np.where(at_most, at_most, above) * ~only_gaps),
            _CLOSINGS.take(or_missing),
        )

    def as_data(self, conditions: Conditions) -> pa.StructArray:
        """By node, and exact for every value."""
        count, only_gaps = len(conditions.columns), self._only_gaps(conditions)
        lists: list[list[str] | None] = [None, []]
        allowed, excluded = only_gaps.astype(np.int64), np.zeros(count, np.int64)
        is_listed = np.ones(count, bool)
        for node, (codes, is_excluded) in conditions.categories.items():
            if codes is None:
                is_listed[node] = False
            else:
                (excluded if is_excluded else allowed)[node] = len(lists)
                lists.append(self.labels(conditions.columns[node], codes))
        values = pa.array(lists, TEXT_LIST)
        fields = {
            "column": self.names.take(conditions.columns.clip(0)),
            "above": finite_or_null(np.where(only_gaps, np.nan, self._bounds[conditions.above])),
            "at_most": finite_or_null(self._bounds[conditions.at_most]),
            "in": values.take(allowed),
            "not_in": values.take(excluded),
            "as_in_node": pa.array(np.arange(count, dtype=np.int32), mask=is_listed),
            "missing": pa.array(conditions.gaps),
        }
        return pa.StructArray.from_arrays(list(fields.values()), list(fields))

    def labels(self, column: int, codes: list[int]) -> list[str]:
        labels = self._features[column].labels or []
        return [labels[code] for code in codes]

    def _only_gaps(self, conditions: Conditions) -> Bools:
        only_gaps: Bools = np.isinf(self._bounds[conditions.above])
        only_gaps[[n for n, c in conditions.categories.items() if c == ([], False)]] = True
        return only_gaps


def _category_phrase(node: int, feature: Feature, categories: Categories) -> str:
    labels, (codes, excluded) = feature.labels or [], categories
    if codes is None:
        return f"{quoted(feature.name)} as in node {node}"
    if codes and excluded and len(labels) <= 2 * len(codes):
        codes, excluded = sorted(set(range(len(labels))).difference(codes)), False
    return category_phrase(feature, codes, excluded)


def finite_or_null(numbers: Floats) -> pa.Array:
    return pa.array(numbers, mask=~np.isfinite(numbers))


def index_or_null(indices: Ints | Int32s) -> pa.Array:
    return pa.array(indices, mask=indices < 0)
