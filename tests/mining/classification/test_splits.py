"""Splits against brute force, scikit-learn and published values."""

from collections import Counter
from itertools import combinations
from math import log2

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from tests.support.classifiers import fit, labelled_tables, predict
from tests.support.mining import rows_of


def entropy(sizes):
    return -sum(size / sum(sizes) * log2(size / sum(sizes)) for size in sizes if size)


def gini(sizes):
    return 1 - sum((size / sum(sizes)) ** 2 for size in sizes)


def gain(branches, impurity, weights):
    def cost(rows):
        counts = Counter(row["y"] for row in rows)
        sizes = [count * weights.get(label, 1) for label, count in counts.items()]
        return sum(sizes) * impurity(sizes), sum(sizes)

    before, weight = cost([row for branch in branches for row in branch])
    return (before - sum(cost(branch)[0] for branch in branches)) / weight


def every_split(rows, name, categories):
    values = {row[name] for row in rows}
    if any(isinstance(value, float) for value in values):
        known = sorted(values - {None})
        lefts = [set(known[:place]) for place in range(1, len(known) + 1)]
        lefts += [left | {None} for left in lefts]
    elif categories == "multiway":
        return [[[row for row in rows if row[name] == value] for value in values]] * (
            len(values) > 1
        )
    else:
        lefts = [set(c) for size in range(1, len(values)) for c in combinations(values, size)]
    splits = [
        [[r for r in rows if (r[name] in left) == s] for s in (True, False)] for left in lefts
    ]
    return [split for split in splits if all(split)]


def rows_by_node(result, table):
    nodes, reached = rows_of(result.tables["nodes"]), {}
    leaves = [rule["node"] for rule in rows_of(result.tables["rules"])]
    for row, prediction in zip(table.to_pylist(), predict(result, table), strict=True):
        node = leaves[prediction["rule_id"]]
        while node is not None:
            reached.setdefault(node, []).append(row)
            node = nodes[node]["parent"]
    return [(node, reached.get(node["node"], [])) for node in nodes]


@settings(max_examples=300)
@given(
    labelled_tables(),
    st.sampled_from(["information_gain", "gini"]),
    st.sampled_from(["multiway", "subset"]),
    st.sampled_from([None, {"p": 3.5}]),
    st.integers(1, 3),
)
def test_every_node_has_the_best_split(table, criterion, categories, weights, min_leaf):
    check_every_node(table, criterion, categories, weights, min_leaf)


@pytest.mark.parametrize("seed", range(12))
def test_a_value_that_fills_most_of_a_column_hides_no_split(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(2, 70)).round(1) * (random.random((2, 70)) < 0.3)
    columns = [pa.array(cells, mask=random.random(70) < 0.1 * (seed % 2)) for cells in values]
    table = pa.table([*columns, random.choice(["p", "q", "r"], 70)], ["a", "b", "y"])
    criterion, weights = ["gini", "information_gain"][seed // 6], [None, None, {"p": 3.5}][seed % 3]
    check_every_node(table, criterion, "subset", weights, min_leaf=1 + seed % 4)


def check_every_node(table, criterion, categories, weights, min_leaf):
    weights = weights if "p" in table["y"].to_pylist() else None
    min_leaf = min_leaf if categories == "subset" else 1
    params = {"criterion": criterion, "categories": categories, "min_leaf": min_leaf}
    result = fit(table, prune=False, class_weights=weights, **params)
    for node, rows in rows_by_node(result, table):
        assert +Counter(node["counts"]) == Counter(row["y"] for row in rows)
        gains = [
            gain(split, gini if criterion == "gini" else entropy, weights or {})
            for name in table.column_names[:-1]
            for split in every_split(rows, name, categories)
            if min(map(len, split)) >= min_leaf
        ]
        if gains and len({row["y"] for row in rows}) > 1:
            assert node["score"] == pytest.approx(max(gains), abs=1e-9)
        else:
            assert node["column"] is None


@given(labelled_tables(), st.sampled_from(["multiway", "subset"]))
def test_gain_ratio_is_the_best_among_columns_of_at_least_average_gain(table, categories):
    rows, by_column = table.to_pylist(), []
    for name in table.column_names[:-1]:
        splits = every_split(rows, name, categories)
        scored = [(gain(split, entropy, {}), entropy(list(map(len, split)))) for split in splits]
        if scored:
            best = max(scored)[0]
            by_column.append((best, [g / size for g, size in scored if g > best - 1e-9]))
    result = fit(table, prune=False, criterion="gain_ratio", categories=categories, max_depth=1)
    score = rows_of(result.tables["nodes"])[0]["score"]
    if not by_column or len(table["y"].unique()) == 1:
        assert score is None
        return
    average = np.mean([best for best, _ in by_column])
    eligible = [ratios for best, ratios in by_column if best >= average - 1e-9]
    assert score >= max(map(min, eligible)) - 1e-9
    assert any(score == pytest.approx(r, abs=1e-9) for ratios in eligible for r in ratios)


@given(
    labelled_tables(), st.integers(1, 6), st.integers(0, 3), st.sampled_from(["multiway", "subset"])
)
def test_limits_hold(table, min_leaf, max_depth, categories):
    result = fit(table, prune=False, min_leaf=min_leaf, max_depth=max_depth, categories=categories)
    for node in rows_of(result.tables["nodes"])[1:]:
        assert node["depth"] <= max_depth
        assert node["rows"] >= min_leaf or node["rows"] == 0


@pytest.mark.parametrize(
    ("column", "published"),
    [("outlook", 0.2467), ("humidity", 0.1518), ("windy", 0.0481), ("temperature", 0.0292)],
)
def test_weather_gains(shared, column, published):
    weather = pyarrow.csv.read_csv(shared / "tables" / "weather.csv")
    result = fit(pa.table({column: weather[column], "y": weather["class"]}), prune=False)
    root = rows_of(result.tables["nodes"])[0]
    assert root["entropy"] == pytest.approx(0.9403, abs=1e-4)
    assert root["gain"] == pytest.approx(published, abs=1e-4)


@pytest.mark.parametrize("criterion", ["information_gain", "gini"])
@pytest.mark.parametrize("weights", [None, "balanced"])
def test_agrees_with_scikit_learn(criterion, weights):
    values, labels = make_classification(
        30_000, 8, n_informative=5, n_classes=3, weights=[0.6, 0.3], flip_y=0.1, random_state=0
    )
    values, limits = values.astype(np.float32), {"max_depth": 5, "min_leaf": 50}
    table = pa.table({**{f"x{n}": cells for n, cells in enumerate(values.T)}, "y": labels})
    result = fit(
        table, prune=False, criterion=criterion, class_weights=weights, threads=2, **limits
    )
    theirs = DecisionTreeClassifier(
        criterion="gini" if criterion == "gini" else "entropy",
        class_weight=weights,
        max_depth=5,
        min_samples_leaf=50,
        random_state=0,  # it breaks ties between equally good splits at random
    ).fit(values, labels)
    ours = [list(p["probabilities"].values()) for p in predict(result, table)]
    np.testing.assert_allclose(ours, theirs.predict_proba(values), atol=1e-9)
    importances = {r["column"]: r["importance"] for r in rows_of(result.tables["importances"])}
    ours = [importances[name] for name in table.column_names[:-1]]
    np.testing.assert_allclose(ours, theirs.feature_importances_, atol=1e-9)


def test_two_classes_get_the_best_subset_of_many_values():
    random = np.random.default_rng(0)
    codes = random.integers(12, size=120)
    table = pa.table({"x": codes.astype(str), "y": random.random(120) < random.random(12)[codes]})
    best = max(gain(split, entropy, {}) for split in every_split(table.to_pylist(), "x", "subset"))
    assert rows_of(fit(table, prune=False).tables["nodes"])[0]["gain"] == pytest.approx(best)


def test_a_split_that_gains_nothing_is_still_made():
    table = pa.table({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
    assert fit(table).summary["training_accuracy"] == 1


@pytest.mark.parametrize(
    "values",
    [
        1.7e9 + np.arange(200) * 1e-3,
        1 + np.arange(200) * 2.0**-52,
        -1 - np.arange(200) * 2.0**-52,
        np.arange(-100, 100) * 5e-324,
        np.linspace(-1, 1, 200) * 1.7e308,
    ],
)
def test_neighbouring_numbers_are_told_apart(values):
    order = np.random.default_rng(0).permutation(200)
    result = fit(pa.table({"x": values[order], "y": order // 3 % 2}), prune=False)
    assert (result.summary["training_accuracy"], result.summary["leaves"]) == (1, 67)


def test_an_empty_branch_takes_its_parents_majority():
    rows = [("a", "u", "p")] * 2 + [("a", "v", "q")] * 3 + [("b", size, "r") for size in "uvwuvw"]
    table = pa.table(dict(zip(["x", "z", "y"], zip(*rows, strict=True), strict=True)))
    (prediction,) = predict(fit(table), pa.table({"x": ["a"], "z": ["w"]}))
    assert prediction["rule"] == "IF x = a AND z = w THEN y = q"
    assert prediction["probabilities"] == {"p": 0.4, "q": 0.6, "r": 0}


@pytest.mark.parametrize("params", [{"prune": False}, {"categories": "multiway"}, {}])
def test_threads_change_nothing(params):
    random, rows = np.random.default_rng(0), 40_000
    numbers, codes = random.normal(size=(5, rows)).round(2), random.integers(30, size=rows)
    labels = (numbers[0] + numbers[1] * numbers[2] + codes % 3 + random.normal(size=rows)) // 2
    columns = {f"x{n}": pa.array(x, mask=x > 2) for n, x in enumerate(numbers)}
    table = pa.table(columns | {"code": codes.astype(str), "y": labels})
    one, three = (fit(table, threads=n, evaluation={}, **params) for n in (1, 3))
    assert one.summary == three.summary
    for name, array in one.model.learned.arrays.items():
        np.testing.assert_array_equal(array, three.model.learned.arrays[name])
