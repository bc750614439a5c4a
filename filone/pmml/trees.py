"""A decision tree as a TreeModel. A scorer takes the first child whose predicate holds."""

import math
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta

import numpy as np

from filone.arrays import Ints
from filone.data.features import Feature, Target
from filone.data.recipe import Recipe
from filone.mining.context import Parcel
from filone.pmml import expressions as say
from filone.pmml.document import Content, Fields
from filone.pmml.xml import element, escaped, opening
from filone.tables.table import Table

MOST_LISTED_CLASSES = 30  # with more, a leaf leaves out those that it lacks

_CLASS_TYPES = {"number": "double", "boolean": "boolean"}
_ALWAYS = element("True")
_SAFE_IN_ARRAY = re.compile(r'[^"\\\s]+( [^"\\\s]+)*')  # scorers differ on anything else
_EPOCH = datetime(1970, 1, 1)


def tree_model(learned: Parcel, tables: Mapping[str, Table], fields: Fields) -> Content:
    recipe, target = Recipe(**learned.fields["preparation"]), Target(**learned.fields["target"])
    for feature in recipe.features:
        fill = recipe.fill.get(feature.name)
        fields.column(
            feature.name,
            "double" if feature.type == "number" else "string",
            fill=None if fill is None else _value(feature, fill),
            is_required=recipe.refuses_gaps,
        )
    class_type = (
        "integer" if "int" in target.arrow_type else _CLASS_TYPES.get(target.type, "string")
    )
    fields.column(target.name, class_type, values=target.labels, usage="target")
    fields.output(f"predicted({target.name})", class_type, feature="predictedValue")
    for label in target.labels:
        fields.output(f"probability({label})", "double", feature="probability", value=label)
    fields.output("node", "string", feature="entityId")

    tested = [_tested(feature, recipe, fields) for feature in recipe.features]
    sizes = np.concatenate([chunk["rows"].to_numpy() for chunk in tables["rules"].chunks()])
    attributes = {"functionName": "classification", "missingValueStrategy": "none"}
    return Content("TreeModel", attributes, _Nodes(learned, tested, target, sizes).written())


def _tested(feature: Feature, recipe: Recipe, fields: Fields) -> Feature:
    """The column as the splits see it."""
    name, labels = feature.name, feature.labels
    if intervals := recipe.intervals.get(name):
        name = fields.derive(f"bin({name})", "string", say.binned(name, intervals))
        labels = intervals.labels
    elif feature.type == "boolean":
        name = fields.derive(f"truth({name})", "string", say.truth_of(name, say.is_yes(name)))
    elif feature.type == "date":
        name = fields.derive(f"time({name})", "double", say.time_digits(name))
    return Feature(name=name, type=feature.type, labels=labels)


def _value(feature: Feature, number: float) -> str | float:
    if feature.labels is not None:
        return feature.labels[int(number)]
    if feature.type == "date":
        return (_EPOCH + timedelta(microseconds=math.floor(number))).isoformat()
    return number


def _bound(feature: Feature, threshold: float) -> float:
    if feature.type != "date":
        return threshold
    digits = re.sub("[^0-9]", "", str(_value(feature, threshold))).ljust(17, "0")
    return float(f"{digits[:14]}.{digits[14:17]}")


class _Nodes:
    def __init__(
        self, learned: Parcel, features: list[Feature], target: Target, sizes: Ints
    ) -> None:
        from filone.mining.classification.trees.model import TreeModel

        self._model, self._features = TreeModel.of(learned), features
        self._tree, self._labels, self._sizes = self._model.tree, target.labels, sizes

    def written(self) -> Iterator[str]:
        """With a stack, since a tree can be thousands of levels deep."""
        waiting: list[tuple[int, str] | None] = [(0, _ALWAYS)]
        while waiting:
            if not (entry := waiting.pop()):
                yield "</Node>"
            elif self._tree.columns[entry[0]] < 0:
                yield self._leaf(*entry)
            else:
                yield opening("Node", id=entry[0]) + entry[1]
                waiting += [None, *reversed(self._branches(entry[0]))]

    def _leaf(self, node: int, predicate: str) -> str:
        model, rule = self._model, self._model.rules[node]
        size, cells = int(self._sizes[rule]), slice(*model.share_starts[rule : rule + 2])
        shares = dict(zip(model.share_classes[cells], model.shares[cells], strict=True))
        if len(self._labels) <= MOST_LISTED_CLASSES:
            shares = dict.fromkeys(range(len(self._labels)), 0.0) | shares
        distribution = (
            element(
                "ScoreDistribution",
                value=self._labels[label],
                recordCount=round(share * size, 6),
                probability=share,
            )
            for label, share in shares.items()
        )
        score = self._labels[model.classes[rule]]
        return element("Node", predicate, *distribution, id=node, score=score, recordCount=size)

    def _branches(self, node: int) -> list[tuple[int, str]]:
        feature, threshold = self._features[self._tree.columns[node]], self._tree.thresholds[node]
        below, above, gap = self._tree.onward[node].tolist()
        if np.isnan(threshold):
            tests, otherwise = self._memberships(node, feature), node + 1
        elif np.isinf(threshold):
            tests, otherwise = {}, below
        else:
            value = _bound(feature, float(threshold))
            at_most, more = (
                _test(feature, "lessOrEqual", value),
                _test(feature, "greaterThan", value),
            )
            tests, otherwise = {below: [at_most], above: [more]}, None
        tests.setdefault(gap, []).append(_test(feature, "isMissing"))
        branches = [(child, _any_of(each)) for child, each in tests.items() if child != otherwise]
        return branches if otherwise is None else [*branches, (otherwise, _ALWAYS)]

    def _memberships(self, node: int, feature: Feature) -> dict[int, list[str]]:
        tree, by_child = self._tree, dict[int, list[str]]()
        listed = slice(*tree.list_starts[node : node + 2])
        for code, child in zip(
            tree.listed_codes[listed], tree.listed_children[listed], strict=True
        ):
            by_child.setdefault(int(child), []).append(str(_value(feature, code)))
        return {child: _one_of(feature, values) for child, values in by_child.items()}


def _test(feature: Feature, operator: str, value: str | float | None = None) -> str:
    return element("SimplePredicate", field=feature.name, operator=operator, value=value)


def _one_of(feature: Feature, values: list[str]) -> list[str]:
    if len(values) == 1 or not all(map(_SAFE_IN_ARRAY.fullmatch, values)):
        return [_test(feature, "equal", value) for value in values]
    quoted = " ".join(f'"{escaped(value)}"' for value in values)
    array = element("Array", quoted, n=len(values), type="string")
    return [element("SimpleSetPredicate", array, field=feature.name, booleanOperator="isIn")]


def _any_of(tests: list[str]) -> str:
    return element("CompoundPredicate", *tests, booleanOperator="or") if tests[1:] else tests[0]
