"""What the charts say, against independent sources. Nothing is painted here."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cut_tree, dendrogram
from sklearn.decomposition import PCA

from filone.plots import projection
from filone.plots.branches import placed
from filone.plots.chart import Dots, Text
from filone.plots.clusters import hues_apart
from filone.plots.hierarchy import Crown
from filone.plots.projection import principal_components, sample_of
from filone.plots.registry import PLOTS
from filone.plots.wording import percent, told_apart
from tests.support.mining import basket_table, rows_of
from tests.support.plots import blobs, finished


def chart_of(job, name):
    return PLOTS[name].chart(job)


def texts(chart):
    return [mark.text for mark in chart.marks if isinstance(mark, Text)]


def dots(chart):
    return next(mark for mark in chart.panels[0].marks if isinstance(mark, Dots))


@pytest.fixture(scope="module")
def baskets():
    holds = np.random.default_rng(0).random((200, 12)) < np.linspace(0.5, 0.9, 12)
    return [[f"item {n}" for n in np.flatnonzero(row)] for row in holds]


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
def test_an_items_share_is_exact_or_marked_as_a_bound(baskets, kind):
    params = {"min_support": 0.4, "itemsets": kind, "rules": False}
    words = texts(chart_of(finished("apriori", basket_table(baskets), params), "items"))
    counts = Counter(item for basket in baskets for item in basket)
    assert len(words) == 2 * 12
    for item, share in zip(words[::2], words[1::2], strict=True):
        if kind == "maximal" and share.startswith("≥"):
            assert float(share[2:-1]) <= counts[item] / 2
        else:
            assert share == percent(counts[item] / 200)


def test_rules_are_dots_at_their_measures_and_many_are_a_declared_sample(baskets):
    few = finished("apriori", basket_table(baskets), {"min_support": 0.6})
    chart, rules = chart_of(few, "rules"), rows_of(few.table("rules"))
    assert sorted(zip(*dots(chart)[:2], strict=True)) == sorted(
        (rule["support"], rule["confidence"]) for rule in rules
    )
    assert "sample" not in chart.note

    many = finished("apriori", basket_table(baskets), {"min_support": 0.05, "min_confidence": 0.1})
    chart = chart_of(many, "rules")
    assert len(dots(chart).x) == 20_000 and "sample of 20,000" in chart.note
    assert f"{many.count('rules'):,} rules" in chart.title
    assert f"of {many.count('rules'):,} rules" in chart_of(many, "graph").note


@pytest.mark.parametrize("shape", [(300, 3), (300, 40), (20, 500)])
def test_the_projection_is_the_principal_components(shape):
    features = np.random.default_rng(0).normal(size=shape) * 0.8 ** np.arange(shape[1]) + 5
    scores, shares = principal_components(features)
    reference = PCA(2, svd_solver="full").fit(features)
    assert shares == pytest.approx(reference.explained_variance_ratio_)
    for ours, theirs in zip(scores.T, reference.transform(features).T, strict=True):
        assert abs(np.corrcoef(ours, theirs)[0, 1]) == pytest.approx(1)


def test_a_sample_has_the_chosen_rows_in_their_own_units_and_misses_no_small_cluster(monkeypatch):
    monkeypatch.setattr(projection, "MOST_DOTS", 600)
    data = blobs(200_000, 2)
    far = pa.table({"x0": [1e5] * 3, "x1": [1e5] * 3, "class": ["far"] * 3})
    data, where = pa.concat_tables([data, far]), [{"column": "class", "op": "!=", "value": "0"}]
    params = {"k": 2, "init": [[0, 0], [1e5, 1e5]], "refine": False}
    job = finished("kmeans", data, params, columns=["x0", "x1"], scale="standard", where=where)
    sample = sample_of(job)
    rows = data.take(job.read("assignments")["row"].take(sample.places))
    assert sample.plane.x == pytest.approx(rows["x0"].to_numpy())
    assert Counter(sample.clusters) == {0: 597, 1: 3}
    assert "sample of 600" in chart_of(job, "scatter").note


def test_sampled_invoices_keep_their_clusters(monkeypatch):
    monkeypatch.setattr(projection, "MOST_DOTS", 60)
    random = np.random.default_rng(0)
    orders = random.permutation(np.repeat(np.arange(200), 6))
    lines = pa.table({"order": orders, "item": [f"{o % 2}-{random.integers(6)}" for o in orders]})
    sample = sample_of(finished("rock", lines, {"k": 2}, transaction="order", item="item"))
    sides = {cluster: set(sample.plane.x[sample.clusters == cluster] > 0) for cluster in (0, 1)}
    assert len(sample.places) == 60 and sides[0].isdisjoint(sides[1])


def test_neighbouring_clusters_differ_in_colour():
    grid = np.array([(x, y) for x in range(6) for y in range(6)], float)
    data = pa.table(dict(zip("xy", grid.T, strict=True)))
    sample = sample_of(finished("kmeans", data, {"k": 36}, columns=["x", "y"]))
    hues = hues_apart(sample, 36)[sample.clusters].reshape(6, 6)
    assert np.diff(hues, axis=0).all() and np.diff(hues, axis=1).all()


@pytest.mark.parametrize("tips", [2, 7, 40, 500])
def test_the_top_of_a_dendrogram_is_scipys(tips):
    job = finished("agnes", blobs(120, 3), {"k": 3}, columns=["x0", "x1", "x2"])
    linkage = np.column_stack(job.read("merges").columns).astype(float)
    crown, tips = Crown.of(job, tips), min(tips, 120)
    theirs = cut_tree(linkage, tips).ravel()
    assert len(set(zip(crown.tip_of_row, theirs, strict=True))) == len(set(theirs)) == tips
    leaves = dendrogram(linkage, no_plot=True)["leaves"]
    assert (np.diff(crown.tip_of_row[leaves]) >= 0).all()


@settings(max_examples=60)
@given(st.lists(st.integers(0, 10**6), max_size=120), st.integers(1, 30), st.integers(1, 20))
def test_any_tree_is_laid_out_within_its_room_and_says_what_it_hides(draws, bushiness, rows):
    parents = np.array([0, *(draw % min(n + 1, bushiness) for n, draw in enumerate(draws))])
    spots = placed(parents, np.array([0, *draws]), rows, deepest=4)
    assert all(spot.row <= rows - 1 and spot.depth <= 4 for spot in spots)
    for depth in range(5):
        assert (np.diff(sorted(s.row for s in spots if s.depth == depth)) >= 1).all()
    shown = {spot.node for spot in spots} - {None}
    hidden = [n for n in range(1, len(parents)) if parents[n] in shown and n not in shown]
    assert sum(spot.hidden for spot in spots) == len(hidden)


def test_a_confusion_matrix_of_many_classes_loses_no_row():
    job = finished("decision_tree", blobs(3000, 2, 60), {}, columns=["x0", "x1"], target="class")
    chart = chart_of(job, "confusion")
    cells = [m for m in chart.marks if isinstance(m, Text) and m.room == 1]
    assert sum(int(cell.text) for cell in cells) == job.summary["test_rows"] == 600
    assert "26 of 60 classes" in chart.note and "34 others" in texts(chart)


def test_numbers_keep_the_digits_that_matter():
    assert told_apart(48.8512, 48.8134) == ["48.851", "48.813"]
    assert told_apart(1234.5, 3.14159) == ["1,234", "3.14"]
    assert [*map(percent, (0, 0.000012, 0.5, 0.99999, 1))] == [
        "0%",
        "0.0012%",
        "50%",
        ">99.9%",
        "100%",
    ]


def test_a_candidate_is_described_by_its_parameters():
    candidate = {"algorithm": "decision_tree", "params": {"criterion": "gini", "max_depth": 2}}
    data, params = blobs(60, 2), {"candidates": [candidate]}
    job = finished("compare", data, params, columns=["x0", "x1"], target="class")
    assert "criterion=gini, max_depth=2" in texts(chart_of(job, "ranking"))
