"""The delivered tree as tables: rules, nodes, an outline in text, and column importances."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.data.labelled import Labelled
from filone.mining.algorithm import Preview
from filone.mining.classification.classifier import Description
from filone.mining.classification.trees.conditions import (
    listed_codes,
    merged_conditions,
    own_conditions,
)
from filone.mining.classification.trees.model import Census, TreeModel
from filone.mining.classification.trees.phrases import (
    TEXT_LIST,
    Phrasebook,
    finite_or_null,
    index_or_null,
)
from filone.mining.classification.trees.scores import SplitScores, split_scores
from filone.mining.classification.trees.tree import BELOW
from filone.mining.classification.wording import joined, quoted
from filone.tables.table import Layout, Table

CONDITIONS_A_CHUNK = 1 << 14  # about a megabyte
DEEPEST_INDENT = 32  # a deeper line gives its depth as a number
SUMMARY_TEXT_BYTES = 4000

_INDENT = "|   "
_RULE_COLUMNS = ["rule", "text", "class", "rows", "coverage", "confidence", "node", "conditions"]


def describe(model: TreeModel, census: Census, training: Labelled, criterion: str) -> Description:
    report = _Report(model, census, training)
    scores = split_scores(model.tree.parents, census, criterion)
    outline = report.outline()
    lines = outline["text"]
    summary = {
        "nodes": len(census.nodes),
        "leaves": len(model.classes),
        "depth": int(census.nodes["depth"].max()),
        "conditions": report.condition_count,
        "tree": "\n".join(lines.to_pylist()) if lines.nbytes <= SUMMARY_TEXT_BYTES else None,
    }
    tables = {
        "rules": report.rules(),
        "nodes": Table.of(report.nodes(scores)),
        "tree": Table.of(outline),
        "importances": Table.of(report.importances(scores)),
    }
    return Description(summary, tables, {"rules": Preview("-rows")}, model.parcel())


class _Report:
    def __init__(self, model: TreeModel, census: Census, training: Labelled) -> None:
        self._model, self._tree, self._census = model, model.tree, census
        self._target, self._book = training.target, Phrasebook(model.tree, training)
        nodes = census.nodes
        self._listed = listed_codes(self._tree)
        self._own = own_conditions(self._tree, nodes, self._listed)
        self._merged, self._paths = merged_conditions(self._tree, nodes, self._own)
        self._branch_texts = self._book.texts(self._own)
        self._is_leaf, self._rows = self._tree.columns < 0, nodes["stop"] - nodes["start"]
        self._majority = nodes["majority"].copy()
        self._right = census.counts[np.arange(len(nodes)), self._majority]
        self.condition_count = int(self._paths.starts[-1])

    def rules(self) -> Table:
        """Each chunk is made as it is stored, since rules repeat much of their paths."""
        texts, data = self._book.texts(self._merged), self._book.as_data(self._merged)
        opening = "IF " if self.condition_count else "IF always"
        name, leaves = quoted(self._target.name), np.flatnonzero(self._is_leaf)
        endings = pa.array([f" THEN {name} = {quoted(label)}" for label in self._target.labels])
        _, firsts = np.unique(self._paths.starts[:-1] // CONDITIONS_A_CHUNK, return_index=True)
        sizes = np.diff(firsts, append=len(leaves))

        def chunk(index: int) -> pa.RecordBatch:
            first = firsts[index]
            nodes = leaves[first : first + sizes[index]]
            starts = self._paths.starts[first : first + len(nodes) + 1]
            parts = pa.array(self._paths.nodes[starts[0] : starts[-1]])
            offsets = pa.array((starts - starts[0]).astype(np.int32))
            tests = pc.binary_join(pa.ListArray.from_arrays(offsets, texts.take(parts)), " AND ")
            classes, rows = pa.array(self._majority[nodes]), self._rows[nodes]
            columns = (
                self._model.rules[nodes],
                joined(opening, tests, endings.take(classes)),
                self._target.classes.take(classes),
                rows,
                rows / self._rows[0],
                pa.array(self._right[nodes] / rows.clip(1), mask=rows == 0),
                nodes,
                pa.ListArray.from_arrays(offsets, data.take(parts)),
            )
            return pa.record_batch(list(columns), _RULE_COLUMNS)

        return Table(Layout(sizes=sizes.tolist(), columns=_RULE_COLUMNS), chunk)

    def nodes(self, scores: SplitScores) -> pa.Table:
        tree, count = self._tree, len(self._rows)
        columns = self._book.names.take(index_or_null(tree.columns))
        is_number = ~np.isnan(tree.thresholds)
        below = self._branch_texts.take(tree.onward[:, BELOW].copy())
        lists = [
            self._book.labels(self._own.columns[n], codes) for n, codes in self._listed.items()
        ]
        places = np.full(count, -1)
        places[list(self._listed)] = np.arange(len(lists))
        by_class = list(np.ascontiguousarray(self._census.counts.T))
        return pa.table(
            {
                "node": np.arange(count, dtype=np.int32),
                "parent": index_or_null(tree.parents),
                "depth": self._census.nodes["depth"].copy(),
                "branch": self._branch_texts,
                "test": pc.if_else(is_number, below, columns),
                "column": columns,
                "threshold": finite_or_null(tree.thresholds),
                "values": pa.array(lists, TEXT_LIST).take(index_or_null(places)),
                "rows": self._rows,
                "counts": pa.StructArray.from_arrays(by_class, self._target.labels),
                "class": self._target.classes.take(self._majority),
                "entropy": scores.entropy,
                "entropy_after": pa.array(scores.entropy_after, mask=self._is_leaf),
                "gain": pa.array(scores.gain, mask=self._is_leaf),
                "score": pa.array(scores.score, mask=self._is_leaf),
                "rule": index_or_null(self._model.rules),
            }
        )

    def outline(self) -> pa.Table:
        """A line for each branch. A leaf's ends with its class, right rows and rows."""
        nodes = np.arange(len(self._rows) > 1, len(self._rows), dtype=np.int32)
        levels = (self._census.nodes["depth"][nodes] - 1).clip(0)
        indents = [
            _INDENT * level
            if level < DEEPEST_INDENT
            else f"{_INDENT * DEEPEST_INDENT}[{level + 1}] "
            for level in range(levels.max() + 1)
        ]
        leaves = np.flatnonzero(self._is_leaf)
        lead = ": " if len(leaves) > 1 else ""
        verdicts = joined(
            pa.array([f"{lead}{quoted(label)} (" for label in self._target.labels]).take(
                self._model.classes
            ),
            pa.array(self._right[leaves]).cast(pa.string()),
            "/",
            pa.array(self._rows[leaves]).cast(pa.string()),
            ")",
        )
        endings = pa.concat_arrays([pa.array([""]), verdicts]).take(self._model.rules[nodes] + 1)
        lines = joined(pa.array(indents).take(levels), self._branch_texts[nodes[0] :], endings)
        return pa.table({"node": nodes, "text": lines})

    def importances(self, scores: SplitScores) -> pa.Table:
        """Each column's share of all the impurity that splits remove."""
        splits, count = ~self._is_leaf, len(self._book.names)
        removed = np.bincount(self._tree.columns[splits], scores.removed[splits], count)
        order = np.argsort(-removed, kind="stable")
        return pa.table(
            {
                "column": self._book.names.take(order),
                "importance": removed[order] / (removed.sum() or 1),
                "splits": np.bincount(self._tree.columns[splits], minlength=count)[order],
            }
        )
