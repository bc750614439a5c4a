"""Fits a model by one of the methods, and describes it."""

from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Floats, Ints
from filone.data.labelled import Labelled
from filone.mining.classification.classifier import Decisions, Description
from filone.mining.classification.wording import quoted
from filone.mining.context import Context, Parcel
from filone.mining.evolution.engine import HISTORY_PREVIEW
from filone.mining.evolution.gp_classifier import GpClassifierParams
from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.expression import Expression, parsed
from filone.mining.evolution.programs.methods import METHODS
from filone.mining.evolution.programs.model import ProgramModel
from filone.mining.evolution.programs.task import Breeder
from filone.mining.evolution.programs.wording import SYMBOLS, Writer, number
from filone.tables.table import Table

BATCH_CELLS = 1 << 19
SUMMARY_TEXT = 8000  # characters


def fit_programs(training: Labelled, params: GpClassifierParams, context: Context) -> "Fit":
    if len(training) > params.pooled_rows:
        context.warn(
            f"Programs were fitted to {params.pooled_rows:,} of the {len(training):,} rows. "
            "To use more, raise params.sample."
        )
    breeder = Breeder(training, params, context.stage(0, 0.98))
    programs, classes, cuts, slopes = METHODS[params.method](breeder)
    counts = np.zeros((len(classes), len(training.target.labels)), np.int64)
    joined, sizes = np.concatenate([np.empty(0, nodes.NODE), *programs]), list(map(len, programs))
    model = ProgramModel(
        params.method, joined, sizes, breeder.intake, classes, counts.astype(float), cuts, slopes
    )
    step = BATCH_CELLS // (len(training.features) + counts.shape[1]) + 1
    for batch in (slice(start, start + step) for start in range(0, len(training), step)):
        np.add.at(counts, (model.fire(training.values[:, batch]), training.classes[batch]), 1)
    # One more row, shared out as the classes are, so that no rule is certain or at a loss.
    shares = (counts + training.class_counts() / len(training)) / (counts.sum(axis=1)[:, None] + 1)
    context.progress(1, "Evolved")
    return Fit(model._replace(shares=shares), counts, training, breeder)


class Fit(NamedTuple):
    model: ProgramModel
    counts: Ints  # of training rows, by rule and class
    training: Labelled
    breeder: Breeder

    @property
    def size(self) -> int:
        return len(self.model.joined)

    def decide(self, values: Floats) -> Decisions:
        return self.model.decide(values)

    def describe(self) -> Description:
        writer = Writer(self.training.features, self.training.target.labels)
        texts = [writer.text(parsed(program)) for program in self.model.programs]
        rules = self._rule_texts(texts, writer)
        is_inline = self.model.method in ("binary_decomposition", "class_enumeration")
        formula = "\n".join(rules if is_inline else [f"output = {texts[0]}", *rules])
        summary = {
            "programs": len(texts),
            "formula": formula if len(formula) <= SUMMARY_TEXT else None,
            "mean_size": fmean(self.breeder.mean_sizes) if texts else None,
            **self.breeder.evolution.summary(),
        }
        tables = {
            "programs": Table.of(self._programs(texts)),
            "rules": Table.of(self._rules(rules)),
            "nodes": Table.of(self._nodes(writer)),
            "fills": Table.of(self._fills(writer)),
            "history": self.breeder.evolution.history(),
        }
        fields, arrays = self.model.parcel()
        learned = Parcel(fields | {"rules": rules}, arrays)
        return Description(summary, tables, HISTORY_PREVIEW, learned)

    def _rule_texts(self, texts: list[str], writer: Writer) -> list[str]:
        model, target = self.model, self.training.target
        labels = [quoted(target.labels[label]) for label in model.classes]
        if model.method == "binary_decomposition":
            tests = [*(f"{text} >= 0" for text in texts), "always"]
        elif model.method == "class_enumeration":
            tests = list(writer.paths(parsed(model.programs[0])))
        elif model.method == "evidence_accumulation":
            tests = [f"output favours {label}" for label in labels]
        else:
            tests = _range_tests(list(map(number, model.cuts)))
        openings = [f"IF {test} THEN" for test in tests]
        if len(tests) > 1 and tests[-1] == "always":
            openings[-1] = "OTHERWISE"
        name = quoted(target.name)
        return [f"{text} {name} = {label}" for text, label in zip(openings, labels, strict=True)]

    def _programs(self, texts: list[str]) -> pa.Table:
        model, count = self.model, len(texts)
        is_shared = np.full(count, model.method != "binary_decomposition")
        return pa.table(
            {
                "program": np.arange(count, dtype=np.int32),
                "text": pa.array(texts, pa.string()),
                "size": np.array(model.sizes, np.int32),
                "class": self.training.target.classes.take(
                    pa.array(model.classes[:count], mask=is_shared)
                ),
            }
        )

    def _rules(self, texts: list[str]) -> pa.Table:
        classes, rows = self.model.classes, self.counts.sum(axis=1)
        right = self.counts[np.arange(len(classes)), classes]
        return pa.table(
            {
                "rule": np.arange(len(classes), dtype=np.int32),
                "text": texts,
                "class": self.training.target.classes.take(classes),
                "rows": rows,
                "coverage": rows / len(self.training),
                "confidence": pa.array(right / rows.clip(1), mask=rows == 0),
            }
        )

    def _nodes(self, writer: Writer) -> pa.Table:
        rows = []
        for owner, program in enumerate(self.model.programs):
            parents: list[int | None] = [None]  # of the nodes to come, the next one's last
            for node, (op, _, *fields) in enumerate(program.tolist()):
                text = SYMBOLS.get(op) or writer.text(Expression(op, (), *fields))
                rows.append({"program": owner, "node": node, "parent": parents.pop(), "text": text})
                parents += [node] * nodes.ARITY[op]
        numbers = dict.fromkeys(("program", "node", "parent"), pa.int32())
        return pa.Table.from_pylist(rows, pa.schema(numbers | {"text": pa.string()}))

    def _fills(self, writer: Writer) -> pa.Table:
        used = nodes.columns_read(self.model.joined).tolist()
        fills = np.divide(*self.model.intake).tolist()
        return pa.table(
            {
                "column": pa.array([self.training.features[c].name for c in used], pa.string()),
                "value": pa.array([writer.value(c, fills[c]) for c in used], pa.string()),
            }
        )


def _range_tests(cuts: list[str]) -> list[str]:
    if not cuts:
        return ["always"]
    inner = [f"{low} <= output < {high}" for low, high in pairwise(cuts)]
    return [f"output < {cuts[0]}", *inner, f"output >= {cuts[-1]}"]
