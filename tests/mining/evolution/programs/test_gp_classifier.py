"""The five methods, as users meet them."""

from collections import Counter
from datetime import date, datetime, timedelta
from typing import get_args

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from filone.errors import InvalidError
from filone.mining.evolution.gp_classifier import ALGORITHM, Method
from tests.support.classifiers import NO_EVALUATION, evaluate, labelled_tables
from tests.support.formulas import follow
from tests.support.mining import rows_of
from tests.support.rare import rare_beside_noise

METHODS = get_args(Method)
each_method = pytest.mark.parametrize("method", METHODS)
QUICK = {"population": 100, "generations": 15}
LEVELS = pa.table({"x": [0, 5, 10] * 10, "y": ["low", "mid", "high"] * 10})


def fit(table, *, evaluation=NO_EVALUATION, input=None, seed=0, threads=1, **params):
    options = {"input": input, "seed": seed, "threads": threads}
    return evaluate(ALGORITHM.params(**params), table, evaluation, **options)


def predict(result, table):
    return ALGORITHM.predictor(result.model.learned, result.tables)(table, 1).to_pylist()


def assert_text_predicts(result, table):
    fills = {row["column"]: row["value"] for row in rows_of(result.tables["fills"])}
    predictions = predict(result, table)
    read = [follow(result.summary["formula"], fills, row) for row in table.to_pylist()]
    assert read == [(said["rule"], str(said["class"])) for said in predictions]
    for said in predictions:
        assert sum(said["probabilities"].values()) == pytest.approx(1)
        assert said["probability"] == said["probabilities"][str(said["class"])]
    return predictions


def mixed(rows, seed, colours=("red", "dark blue", "if")):
    random = np.random.default_rng(seed)
    a, b, c, d = random.normal(size=(4, rows))
    colour, is_member = random.choice(colours, rows), random.random(rows) < 0.4
    score = a * b + c - d + 1.5 * (colour == "red") - is_member
    columns = {
        "a-b": (a * 1e-7).tolist(),
        "2 b": (1.7e9 + b).tolist(),
        "output": [date(2020, 1, 1) + timedelta(int(300 * x)) for x in c],
        "seen": [datetime(2024, 1, 1) + timedelta(hours=x) for x in d],
        "colour": colour.tolist(),
        "member": is_member.tolist(),
    }
    gappy = {name: pa.array(v, mask=random.random(rows) < 0.05) for name, v in columns.items()}
    return pa.table(gappy | {"y": np.array(["1", "no way", "ok"])[np.digitize(score, [-1, 1])]})


@each_method
@pytest.mark.parametrize(
    "input",
    [{"missing": "impute"}, {"missing": "drop"}, {"missing": "impute", "bins": {"count": 3}}],
)
def test_the_text_reproduces_every_prediction_of_new_rows(method, input):
    result = fit(mixed(400, 0), method=method, input=input, parsimony=0.2, **QUICK)
    assert result.summary["training_accuracy"] > result.summary["baseline_accuracy"] + 0.08
    assert_text_predicts(result, mixed(150, 1, ("red", "dark blue", "if", "unseen")))


@settings(max_examples=150)
@given(labelled_tables(), st.sampled_from(METHODS), st.integers(3, 30), st.booleans())
def test_any_table_gives_a_model_whose_tables_agree(table, method, max_size, is_plain):
    plain = {"fitness": "errors", "tuning_rate": 0} if is_plain else {}
    params = {"population": 20, "generations": 3, "max_size": max_size, "parsimony": 0.01} | plain
    result = fit(table, method=method, input={"missing": "impute"}, **params)
    predictions = assert_text_predicts(result, table)
    fired = Counter(said["rule_id"] for said in predictions)
    right = Counter(
        said["rule_id"]
        for said, actual in zip(predictions, table["y"].to_pylist(), strict=True)
        if said["class"] == actual
    )
    for rule in rows_of(result.tables["rules"]):
        assert rule["rows"] == fired[rule["rule"]]
        assert rule["confidence"] == (right[rule["rule"]] / rule["rows"] if rule["rows"] else None)
    sizes = {row["program"]: row["size"] for row in rows_of(result.tables["programs"])}
    assert Counter(row["program"] for row in rows_of(result.tables["nodes"])) == sizes
    assert sum(sizes.values()) == result.summary["size"]
    assert max(sizes.values(), default=0) <= max_size


@each_method
@pytest.mark.parametrize("seed", range(3))
def test_all_three_levels_are_predicted(method, seed):
    result = fit(LEVELS, method=method, seed=seed)
    assert [said["class"] for said in assert_text_predicts(result, LEVELS)] == LEVELS[
        "y"
    ].to_pylist()
    assert result.summary["programs"] == (2 if method == "binary_decomposition" else 1)


@each_method
def test_an_unseen_category_is_not_taken_for_a_gap(method):
    table = pa.table({"colour": ["red"] * 20 + [None] * 5 + ["blue", "pink"] * 8})
    table = table.append_column("y", pa.array(["hot"] * 25 + ["cold"] * 16))
    result = fit(table, method=method, input={"missing": "impute"}, **QUICK)
    said = assert_text_predicts(result, pa.table({"colour": ["red", None, "green"]}))
    assert [each["class"] for each in said] == ["hot", "hot", "cold"]


@each_method
def test_columns_match_by_name(method):
    table = pa.table({"age": [20, 60] * 10, "debt": [90, 10] * 10, "y": ["bad", "good"] * 10})
    swapped = pa.table({"debt": [90, 10], "extra": [1, 2], "age": [20, 60]})
    assert [said["class"] for said in predict(fit(table, method=method, **QUICK), swapped)] == [
        "bad",
        "good",
    ]


def planted(rows, seed):
    random = np.random.default_rng(seed)
    width, height, price, *noise = random.uniform(1, 10, (6, rows))
    columns = {"width": width, "height": height, "price": price * 100}
    return pa.table(
        columns | {f"noise{n}": x for n, x in enumerate(noise)} | {"y": width * height > 5 * price}
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_formula_is_recovered(seed):
    result, test = fit(planted(2000, seed), seed=seed), planted(5000, 99)
    said = [each["class"] for each in predict(result, test)]
    assert np.mean(said == test["y"].to_numpy()) > 0.99
    assert {row["column"] for row in rows_of(result.tables["fills"])} == {
        "width",
        "height",
        "price",
    }


def test_class_enumeration_recovers_planted_rules():
    random = np.random.default_rng(0)
    age, noise, plan = (
        random.integers(18, 80, 600),
        random.random(600),
        random.choice([*"abc"], 600),
    )
    y = np.where(age > 60, "stay", np.where(plan == "a", "leave", "unsure"))
    table = pa.table({"age": age, "noise": noise, "plan": plan, "y": y})
    summary = fit(table, method="class_enumeration").summary
    assert (summary["training_accuracy"], summary["size"]) == (1, 9)


@pytest.mark.parametrize(("factor", "shift"), [(1e-200, 0), (1e200, 0), (1, 1.7e12)])
def test_units_and_offsets_cost_no_accuracy(factor, shift):
    table = planted(500, 0)
    moved = {name: table[name].to_numpy() * factor + shift for name in ("width", "height", "price")}
    table = pa.table(moved | {"y": table["y"].cast(pa.int8())})
    result = fit(table, **QUICK)
    assert result.summary["training_accuracy"] > 0.96
    assert_text_predicts(result, table)


@pytest.mark.parametrize("fitness", ["log_loss", "errors"])
def test_probabilities_are_calibrated(fitness):
    x = np.random.default_rng(0).normal(size=3000)
    table = pa.table({"x": x, "y": 2 * x > np.random.default_rng(1).logistic(size=3000)})
    result = fit(table, fitness=fitness, parsimony=10, **QUICK)
    said = [each["probabilities"]["true"] for each in predict(result, table)]
    assert np.abs(said - 1 / (1 + np.exp(-2 * x))).mean() < 0.03


def test_a_rare_class_survives_sampling():
    x = np.random.default_rng(0).normal(size=30_000)
    result = fit(pa.table({"x": x, "y": x > 3.2}), sample=1000, **QUICK)
    said = np.array([each["class"] for each in predict(result, pa.table({"x": x}))])
    assert said[x > 3.2].mean() > 0.7 and not said[x < 2.8].any()


@pytest.mark.parametrize("method", ["binary_decomposition", "static_range", "class_enumeration"])
@pytest.mark.parametrize("seed", range(2))
def test_a_rare_class_is_kept_beside_classes_that_overlap(method, seed):
    """All its rows together are a hundredth of the errors that no model can avoid."""
    table, rare = rare_beside_noise(100_000, 3.1, seed)
    result = fit(table, method=method, seed=seed, generations=30)
    assert np.mean([each["class"] == "rare" for each in predict(result, rare)]) > 0.85


@pytest.mark.parametrize("params", [{"seeds": False}, {"tuning_rate": 0}])
def test_seeds_can_be_turned_off(params):
    """Two small random programs cannot do what a sum of several terms does."""
    table, tiny = planted(1000, 0), {"population": 2, "generations": 1, "initial_depth": 1}
    seeded, plain = (fit(table, **tiny, **more).summary for more in ({}, params))
    assert seeded["training_accuracy"] > 0.95 > 0.85 > plain["training_accuracy"]


@pytest.mark.parametrize(
    ("ranges", "rule"),
    [
        (None, "IF -0.5 <= output < 0.5 THEN y = low"),
        ([1000, 3000], "IF 1000 <= output < 3000 THEN y = low"),
        (
            {"mid": [10, 20], "high": [20, None], "low": [0, 10]},
            "IF 10 <= output < 20 THEN y = mid",
        ),
    ],
)
def test_static_ranges_are_the_users(ranges, rule):
    result = fit(LEVELS, method="static_range", ranges=ranges)
    assert rows_of(result.tables["rules"])[1]["text"] == rule
    assert result.summary["training_accuracy"] == 1
    assert_text_predicts(result, LEVELS)


@pytest.mark.parametrize(
    ("ranges", "reason"),
    [
        ([1, 1], "must increase"),
        ([1], "3 classes take 2 cuts"),
        (
            {"low": [0, 1], "mid": [2, 3], "high": [3, 4]},
            "'mid' must begin where that of 'low' ends",
        ),
        ({"low": [0, 1], "mid": [1, 3]}, "give one for 'high'"),
        ({"low": [0, 1], "mid": [1, 3], "hihg": [3, 4]}, "no class 'hihg'"),
        ({"low": [0, 1], "mid": [1, 3], "high": [3, 2]}, "must increase"),
    ],
)
def test_bad_ranges_are_refused(ranges, reason):
    with pytest.raises((ValidationError, InvalidError), match=reason):
        fit(LEVELS, method="static_range", ranges=ranges)


def test_evidence_lies_within_one():
    result = fit(mixed(300, 0), method="evidence_accumulation", **QUICK)
    texts = [row["text"] for row in rows_of(result.tables["nodes"])]
    amounts = [float(text[:-1].split()[-1]) for text in texts if text.startswith("add(")]
    assert amounts and max(map(abs, amounts)) <= 1


def test_nodes_come_in_preorder():
    table = pa.table({"x": [1, 2] * 10, "y": ["a", "b"] * 10})
    rows = rows_of(fit(table, method="class_enumeration", **QUICK).tables["nodes"])
    assert [(row["node"], row["parent"]) for row in rows] == list(enumerate([None, 0, 1, 1, 0, 0]))
    assert (rows[0]["text"], rows[2]["text"]) == ("if", "x")


@each_method
def test_threads_change_nothing(method):
    table, params = mixed(4000, 0), {"population": 100, "generations": 4, "islands": 2}
    one, three = (fit(table, method=method, threads=threads, **params) for threads in (1, 3))
    assert one.summary == three.summary


@pytest.mark.parametrize(("fitness", "cost"), [("errors", 3 * 0.2), ("log_loss", 0.5004)])
def test_every_block_of_a_long_table_counts(fitness, cost):
    """A fifth of the labels are wrong, and that has an entropy of 0.5004."""
    x, is_wrong = np.arange(60_000) % 2, np.arange(60_000) % 5 == 0
    table = pa.table({"x": x, "y": x != is_wrong})
    history = fit(table, fitness=fitness, population=50, generations=3, sample=60_000).tables[
        "history"
    ]
    assert rows_of(history)[-1]["best"] == pytest.approx(cost, abs=0.02)


def blobs(rows, classes, seed):
    centres = np.random.default_rng(0).normal(0, 2, (classes, 6))
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=rows)
    values = centres[y] + random.normal(size=(rows, 6))
    return pa.table({f"x{n}": x for n, x in enumerate(values.T)} | {"y": y}), values, y


def test_many_classes_evolved_on_small_samples_come_near_the_best_possible():
    (table, values, y), (test, new, actual) = blobs(12_000, 17, 1), blobs(3000, 17, 2)
    one, three = (fit(table, sample=300, population=30, threads=threads) for threads in (1, 3))
    assert one.summary == three.summary
    assert one.summary["generations"] == 400
    said = np.array([each["class"] for each in predict(one, test)])
    best = LinearDiscriminantAnalysis().fit(values, y).score(new, actual)
    assert np.mean(said == actual) > best - 0.04


@each_method
def test_a_column_that_varies_in_a_few_rows_of_a_long_table_is_used(method):
    is_rare = np.arange(40_000) % 2000 == 1999
    table = pa.table({"same": np.ones(40_000), "x": is_rare * 7.0, "y": is_rare})
    assert fit(table, method=method, sample=500, **QUICK).summary["training_accuracy"] == 1
