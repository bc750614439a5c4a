import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from filone.mining.classification.trees import fitting
from tests.support.classifiers import fit, labelled_tables
from tests.support.mining import rows_of


def children_of(nodes):
    return [[child for child in nodes if child["parent"] == node["node"]] for node in nodes]


def errors_of(node):
    return node["rows"] - max(node["counts"].values())


@given(labelled_tables(most_rows=60), st.sampled_from(["auto", "multiway", "subset"]))
def test_no_split_leads_only_to_leaves_of_one_class(table, categories):
    nodes = rows_of(fit(table, categories=categories).tables["nodes"])
    children = children_of(nodes)

    def classes(node):
        below = children[node["node"]]
        return set().union(*map(classes, below)) if below else {node["class"]}

    assert all(len(classes(node)) > 1 for node in nodes if node["column"])


@pytest.mark.parametrize("price", [0.3, 0.7, 1.4, 3.1])
def test_the_pruned_tree_is_the_cheapest_of_all_subtrees(monkeypatch, price):
    random = np.random.default_rng(1)
    x, z = random.random((2, 60))
    table = pa.table({"x": x, "z": z, "y": x + z + random.normal(0, 0.3, 60) > 1})
    nodes = rows_of(fit(table, prune=False).tables["nodes"])
    children = children_of(nodes)

    def every_cost(node):
        own, below = [errors_of(node) + price], children[node["node"]]
        return (
            own + [a + b for a in every_cost(below[0]) for b in every_cost(below[1])]
            if below
            else own
        )

    monkeypatch.setattr(fitting, "prices_for", lambda _: np.array([price]))
    leaves = [node for node in rows_of(fit(table).tables["nodes"]) if not node["column"]]
    assert sum(errors_of(leaf) + price for leaf in leaves) == pytest.approx(
        min(every_cost(nodes[0]))
    )


@pytest.mark.parametrize("rows", [1_000, 5_000, 20_000])
def test_a_planted_tree_is_recovered_from_noise(rows):
    random = np.random.default_rng(0)
    a, b, noise = random.integers(20, size=(3, rows))
    labels = ((a > 7) & (b > 9)) ^ (random.random(rows) < 0.1)
    result = fit(pa.table({"a": a, "b": b, "noise": noise, "y": labels}))
    assert result.summary["leaves"] == 3
    (rule,) = [rule for rule in rows_of(result.tables["rules"]) if rule["class"]]
    assert {(c["column"], c["above"]) for c in rule["conditions"]} == {("a", 7.5), ("b", 9.5)}


@pytest.mark.parametrize("criterion", ["information_gain", "gain_ratio", "gini"])
@pytest.mark.parametrize("categories", ["multiway", "subset"])
def test_a_column_of_many_meaningless_values_does_not_crowd_out_the_signal(criterion, categories):
    random, rows = np.random.default_rng(0), 4000
    x, codes = random.random(rows), random.integers(2000, size=rows).astype(str)
    table = pa.table({"code": codes, "x": x, "y": (x > 0.5) ^ (random.random(rows) < 0.2)})
    result = fit(table, evaluation={}, criterion=criterion, categories=categories)
    assert result.summary["accuracy"] > 0.76
    assert rows_of(result.tables["importances"])[0]["column"] == "x"


def test_the_tree_is_the_same_however_it_is_evaluated():
    random = np.random.default_rng(0)
    x = random.random(500)
    table = pa.table({"x": x, "y": np.sin(20 * x) > random.normal(0, 0.5, 500)})
    methods = ("none", "holdout", "cv")
    assert len({fit(table, evaluation={"method": m}).summary["tree"] for m in methods}) == 1
