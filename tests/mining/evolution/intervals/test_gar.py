from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filone.data.input import Input
from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Context
from filone.mining.evolution.intervals import sample
from filone.mining.evolution.intervals.covers import FIRST_INTERVAL, least_lift
from filone.mining.memory import MemorySource
from tests.support.boxes import planted
from tests.support.clusters import table_of
from tests.support.mining import basket_table, mine, rows_of

QUICK = {"population": 30, "generations": 25, "max_itemsets": 4}


def gar(table, seed=0, target=None, **params):
    columns = [name for name in table.column_names if name != target]
    return mine("gar", table, params, input={"columns": columns, "target": target}, seed=seed)


def holders(rows, items):
    """The rows that hold these items, judged from their printed text alone."""

    def holds(row, item):
        column, text = item.split("=")
        if row[column] is None or isinstance(row[column], str):
            return row[column] == text
        bounds = [float(bound) for bound in text.strip("[]").split(",")]
        return bounds[0] <= row[column] <= bounds[-1]

    return {n for n, row in enumerate(rows) if all(holds(row, item) for item in items)}


@st.composite
def tables(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    size = draw(st.sampled_from([5, 63, 130, 600]))
    group = random.integers(3, size=size)
    columns = {
        "a": group + random.normal(size=size) / 3,
        "b": group * 2 + random.integers(3, size=size),
        "c": random.lognormal(size=size) * draw(st.sampled_from([1e-9, 1, -1e22])),
        "d": np.array(["x", "y", "z"])[group],
        "e": np.ones(size),
    }
    gaps = draw(st.sampled_from([0, 0.15]))
    return pa.table({n: pa.array(c, mask=random.random(size) < gaps) for n, c in columns.items()})


@settings(max_examples=20)
@given(tables(), st.sampled_from(["uniform", "one_point", "two_point"]))
def test_printed_intervals_give_the_printed_counts_and_every_confident_rule(table, crossover):
    rows, result = table.to_pylist(), gar(table, min_confidence=0.6, crossover=crossover, **QUICK)
    expected, earlier = {}, []
    for itemset in rows_of(result.tables["itemsets"]):
        items, covered = set(itemset["items"]), holders(rows, itemset["items"])
        assert len(covered) == itemset["count"] >= 0.2 * len(rows) and len(items) >= 2
        assert all(len(covered & other) <= len(covered | other) / 2 for other in earlier)
        assert all(len(holders(rows, [item])) < len(rows) for item in items)
        earlier.append(covered)
        for interval in itemset["intervals"]:
            values = [rows[n][interval["column"]] for n in covered]
            assert (interval["low"], interval["high"]) == (min(values), max(values))
        for left in (set(c) for n in range(1, len(items)) for c in combinations(items, n)):
            counts = len(covered), len(holders(rows, left)), len(holders(rows, items - left))
            if counts[0] / counts[1] >= 0.6:
                expected[frozenset(left), frozenset(items - left)] = counts
    assert expected == {
        (frozenset(r["antecedent"]), frozenset(r["consequent"])): (
            (r["count"], r["antecedent_count"], r["consequent_count"])
        )
        for r in rows_of(result.tables["rules"])
    }
    assert result.summary["coverage"] == pytest.approx(len(set().union(*earlier)) / len(rows))


def test_fitness_is_the_four_terms_with_the_given_weights():
    points = np.random.default_rng(0).random((300, 3))
    weights = {"marked_weight": 0.3, "amplitude_weight": 0.2, "attributes_weight": 0.9}
    table = table_of(points)
    result = gar(
        table, min_support=0.1, amplitude_factor=1.5, min_interval_lift=0, **weights, **QUICK
    )
    marked, caps = set(), dict(zip(table.column_names, np.ptp(points, axis=0) / 1.5, strict=True))
    for itemset in rows_of(result.tables["itemsets"]):
        covered = holders(table.to_pylist(), itemset["items"])
        widths = [(i["high"] - i["low"]) / caps[i["column"]] for i in itemset["intervals"]]
        shares = (len(covered) - 0.3 * len(covered & marked)) / 300
        assert itemset["fitness"] == pytest.approx(
            shares - 0.2 * np.mean(widths) + 0.3 * len(widths)
        )
        assert max(widths) <= 1 and itemset["amplitude"] == pytest.approx(np.mean(widths) / 1.5)
        was_marked = covered & marked
        marked |= covered
    assert was_marked


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("noise", "support", "likeness"), [(0, 0.2, 1), (100, 0.15, 0.8)])
def test_the_five_planted_boxes_are_found_first(seed, noise, support, likeness):
    table = table_of(planted(seed, noise=noise))
    itemsets = rows_of(gar(table, seed, min_support=support).tables["itemsets"])[:5]
    found = [holders(table.to_pylist(), itemset["items"]) for itemset in itemsets]
    for box in (set(range(200 * n, 200 * n + 200)) for n in range(5)):
        assert max(len(box & rows) / len(box | rows) for rows in found) >= likeness


def test_a_search_on_a_sample_ends_with_exact_counts_on_all_rows(monkeypatch):
    monkeypatch.setattr(sample, "FEWEST_ROWS", 100)
    monkeypatch.setattr(sample, "FEWEST_COVERED", 150)
    table = table_of(planted(0, each=600, noise=300))
    result, rows = gar(table, min_support=0.15, max_itemsets=5), table.to_pylist()
    itemsets = rows_of(result.tables["itemsets"])
    found = [holders(rows, itemset["items"]) for itemset in itemsets]
    assert [itemset["count"] for itemset in itemsets] == list(map(len, found))
    assert min(map(len, found)) >= 0.15 * len(rows)
    for box in (set(range(600 * n, 600 * n + 600)) for n in range(5)):
        assert max(len(box & some) / len(box | some) for some in found) >= 0.8
    last = {row["run"]: row["generation"] for row in rows_of(result.tables["history"])}
    assert [last[run] for run in range(1, 10, 2)] == [10] * 5


def test_a_rule_is_reported_once_and_no_interval_covers_everything():
    table = pa.table({"x": [1, 2, 3, 4], "y": [10, 10, 20, 20]})
    for factor in (2, 1):
        rules = rows_of(gar(table, amplitude_factor=factor).tables["rules"])
        (rule,) = (
            r for r in rules if (r["antecedent"], r["consequent"]) == (["x=[1,2]"], ["y=10"])
        )
        assert (rule["support"], rule["confidence"], rule["lift"]) == (0.5, 1, 2)
        assert "y=[10,20]" not in str(rules) and "x=[1,4]" not in str(rules)


def source_of(table):
    return MemorySource(CATALOGUE["gar"].form, table, Input(columns=table.column_names))


def warned(table, **params):
    entry, warnings = CATALOGUE["gar"], []
    result = entry.run(source_of(table), entry.params(**params), Context(warn=warnings.append))
    return result, " ".join(warnings)


@pytest.mark.parametrize("length", [2, 3, 5])
def test_the_least_lift_is_that_of_a_direct_count(length):
    random = np.random.default_rng(length)
    columns = source_of(table_of(random.random((700, 5)) + random.random((700, 1)))).whole().columns
    box = np.zeros((5, 2), np.int32)
    box[:length] = np.column_stack(
        [random.integers(0, 200, length), random.integers(500, 700, length)]
    )
    held = ((box[:, :1] <= columns.places) & (columns.places < box[:, 1:]))[:length]
    lifts = [held[n][np.delete(held, n, 0).all(0)].mean() / held[n].mean() for n in range(length)]
    scratch = np.empty((FIRST_INTERVAL + 5, columns.first_rows.shape[2]), np.uint64)
    assert least_lift(columns, box, scratch) == pytest.approx(min(lifts))


@pytest.mark.parametrize(("draw", "others"), [("lognormal", 6), ("normal", 60)])
def test_unrelated_columns_stay_out_of_itemsets(draw, others):
    random = np.random.default_rng(0)
    points = getattr(random, draw)(size=(4000, 2 + others))
    points[:, 1] = points[:, 0] + random.normal(size=4000) / 4
    result, warnings = warned(table_of(points), max_itemsets=3)
    itemsets = rows_of(result.tables["itemsets"])
    assert [[i["column"] for i in row["intervals"]] for row in itemsets] == [["x0", "x1"]] * 3
    assert min(rule["lift"] for rule in rows_of(result.tables["rules"])) >= 1.2 and not warnings


def test_with_nothing_related_frequent_itemsets_come_with_a_warning():
    table = table_of(np.indices((30, 30)).reshape(2, -1).T * 1.0)
    result, warnings = warned(table, max_itemsets=2)
    assert result.summary["itemsets"] == 2 and "may be unrelated" in warnings


def test_finding_nothing_tells_the_support_that_was_within_reach():
    table = pa.table({"a": [*"xxxxxyyyyy"], "b": [*"pppqqrrqqq"]})
    result, warnings = warned(table, min_support=0.5)
    assert result.summary["itemsets"] == 0 and "holds 3 rows, a support of 0.3" in warnings


def labelled_boxes():
    return table_of(planted(0)).append_column(
        "box", pa.array([*"abcde"]).take(np.arange(1000) // 200)
    )


def test_the_search_serves_a_wanted_consequent():
    result = gar(labelled_boxes(), consequent=["box=b", "box=e"], antecedent={"lacks": ["x0"]})
    assert {tuple(r["consequent"]) for r in rows_of(result.tables["rules"])} == {
        ("box=b",),
        ("box=e",),
    }
    assert len(result.tables["itemsets"]) == 2 and "x0" not in str(
        rows_of(result.tables["itemsets"])
    )


def test_a_row_is_recommended_what_its_intervals_imply():
    table = labelled_boxes()
    result = gar(table, target="box")
    assert not any("box" in str(rule["antecedent"]) for rule in rows_of(result.tables["rules"]))
    predict = CATALOGUE["gar"].predictor(result.model.learned, result.tables)
    answers = predict(table.drop_columns("box"), 3)["items"].to_pylist()
    assert [found[0]["item"] for found in answers] == [f"box={b}" for b in table["box"].to_pylist()]
    assert all(item["item"].startswith("box=") for found in answers for item in found)

    baskets = basket_table([answers[0][0]["rule"]["antecedent"]] * 40)
    first, *others = predict(baskets, 9)["items"].to_pylist()
    assert "box=a" in [item["item"] for item in first] and others == [first] * 39
