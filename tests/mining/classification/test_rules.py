"""The printed rules reproduce every prediction, for values that training never showed too."""

from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filone.mining.classification.trees.conditions import MOST_LISTED
from tests.support.classifiers import (
    first_rule_met,
    fit,
    labelled_tables,
    meets,
    predict,
    probes_for,
)
from tests.support.mining import rows_of


def assert_text_reproduces(result, training, table):
    texts = [rule["text"] for rule in rows_of(result.tables["rules"])]
    seen = {name: set(cells) for name, cells in training.to_pydict().items()}
    for row, prediction in zip(table.to_pylist(), predict(result, table), strict=True):
        assert first_rule_met(texts, row, seen) == (prediction["rule"], prediction["class"])


@settings(max_examples=200)
@given(
    labelled_tables(),
    st.sampled_from(["auto", "multiway", "subset"]),
    st.booleans(),
    st.integers(1, 2),
)
def test_rules_reproduce_predictions(table, categories, prune, min_leaf):
    result = fit(table, categories=categories, prune=prune, min_leaf=min_leaf)
    probes, rules = probes_for(table), rows_of(result.tables["rules"])
    assert_text_reproduces(result, table, probes)
    for row, prediction in zip(probes.to_pylist(), predict(result, probes), strict=True):
        met = [rule["rule"] for rule in rules if all(meets(row, c) for c in rule["conditions"])]
        assert met == [prediction["rule_id"]]
    assert result.summary["size"] == sum(len(rule["conditions"]) for rule in rules)
    for rule in rules:
        columns = [condition["column"] for condition in rule["conditions"]]
        assert len(set(columns)) == len(columns)
        covered = [
            r["y"] for r in table.to_pylist() if all(meets(r, c) for c in rule["conditions"])
        ]
        assert (rule["rows"], rule["coverage"]) == (len(covered), len(covered) / len(table))
        assert rule["confidence"] == (
            covered.count(rule["class"]) / len(covered) if covered else None
        )


def test_conditions_on_one_column_merge():
    result = fit(pa.table({"x": [2.4, 2.5, 3, 4, 5], "y": ["a", "b", "b", "c", "c"]}))
    assert {rule["text"] for rule in rows_of(result.tables["rules"])} == {
        "IF x <= 2.45 THEN y = a",
        "IF 2.45 < x <= 3.5 THEN y = b",
        "IF x > 3.5 THEN y = c",
    }
    assert result.summary["tree"].splitlines() == [
        "x <= 3.5",
        "|   x > 2.45: b (2/2)",
        "|   x <= 2.45: a (1/1)",
        "x > 3.5: c (2/2)",
    ]


@pytest.mark.parametrize("method", ["width", "depth", "entropy"])
def test_binned_numbers_split_only_at_their_edges(method):
    x = np.arange(100.0)
    table = pa.table({"x": x, "y": np.where(x // 25 % 2, "odd", "even")})
    result = fit(table, input={"bins": {"method": method, "count": 4}}, categories="multiway")
    assert (result.summary["leaves"], result.summary["depth"]) == (4, 1)
    assert_text_reproduces(result, table, pa.table({"x": [-1e6, 24.9, 25, 60, 1e6, None]}))


@pytest.mark.parametrize("start", [date(1969, 12, 1), datetime(2024, 1, 1, 8, 30, 0, 1)])
def test_dates_are_compared_and_shown_as_dates(start):
    days = [start + timedelta(days=day) for day in range(60)]
    table = pa.table({"day": days, "y": ["early"] * 20 + ["late"] * 30 + ["early"] * 10})
    result = fit(table)
    assert result.summary["leaves"] == 3
    assert f"{days[19]:%Y-%m-%d}T" in result.summary["tree"]
    assert_text_reproduces(result, table, table)


@pytest.mark.parametrize("categories", ["multiway", "subset"])
def test_an_unseen_category_is_not_taken_for_a_gap(categories):
    colours = [None] * 60 + ["red"] * 25 + ["blue"] * 15
    table = pa.table({"colour": colours, "y": ["hidden"] * 60 + ["shown"] * 40})
    predictions = predict(fit(table, categories=categories), pa.table({"colour": ["green", None]}))
    assert [prediction["class"] for prediction in predictions] == ["shown", "hidden"]


def test_a_set_too_large_to_list_is_given_by_its_node():
    random, values = np.random.default_rng(0), 100_000
    codes, x = random.integers(values, size=2 * values), random.random(2 * values)
    labels = (codes % 2 == 0) ^ (x > 0.9) ^ (random.random(2 * values) < 0.01)
    result = fit(pa.table({"code": codes.astype(str), "x": x, "y": labels}), prune=False, threads=2)
    assert result.summary["training_accuracy"] == 1
    rules = pa.Table.from_batches(result.tables["rules"].chunks())
    assert max(map(len, rules["text"].to_pylist())) < 10 * MOST_LISTED
    assert "code as in node " in rules["text"][0].as_py()
    nodes = pa.Table.from_batches(result.tables["nodes"].chunks())
    assert max(len(listed or ()) for listed in nodes["values"].to_pylist()) > values // 4


def test_hundreds_of_classes():
    codes = np.arange(6000) % 600
    table = pa.table({"x": codes // 20, "code": (codes % 20).astype(str), "y": codes})
    result = fit(table, evaluation={})
    assert (result.summary["accuracy"], result.summary["leaves"]) == (1, 600)
    assert len(result.tables["confusion"]) == 600


@pytest.mark.parametrize(
    "classes",
    [
        [False, True],
        [2, 10],
        [-0.5, 1e22],
        [date(2024, 1, 1), date(2024, 2, 1)],
        [datetime(2024, 1, 1), datetime(2024, 1, 1, 0, 0, 0, 5)],
    ],
)
def test_a_class_keeps_its_type(classes):
    table = pa.table({"x": [1, 2], "y": classes})
    assert [prediction["class"] for prediction in predict(fit(table), table)] == classes
