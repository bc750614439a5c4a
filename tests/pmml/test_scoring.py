"""Other programs make our predictions from our PMML, on missing and unseen values too."""

from datetime import datetime, timedelta
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pytest

from filone.data.new_rows import table_of_baskets, table_of_rows
from filone.errors import ConflictError
from filone.mining.catalogue import CATALOGUE
from filone.pmml import as_pmml
from tests.support.mining import basket_table, mine

ODD = 'a "b" <c> & d\te\nf'
TOWNS = [
    "Zürich",
    "St Gallen",
    "Bern",
    "<b>&amp;",
    'the "Gap"',
    "back\\",
    "two\nlines\r\x85.",
    "a=[b]c",
]
NUMBERS = ["income", ODD, "cluster"]
COLUMNS = [*NUMBERS, "town", "housing", "insured"]


def people(count, seed, gaps=0.12):
    """Every column, and every column's gaps, say something of the class."""
    random = np.random.default_rng(seed)
    town, housing = random.integers(len(TOWNS), size=count), random.integers(3, size=count)
    income, odd = random.normal(50, 20, count).round(), random.normal(0, 1e-3, count)
    insured, minutes = random.random(count) < 0.5, random.integers(10**6, size=count)
    columns = {
        "income": income,
        ODD: odd,
        "cluster": random.integers(4, size=count),  # also the name of an output
        "town": np.array(TOWNS)[town],
        "housing": np.array(["own", "rent", "family"])[housing],
        "insured": insured,
        "since": [datetime(2020, 1, 1) + timedelta(minutes=int(each)) for each in minutes],
    }
    missing = random.random((len(columns), count)) < gaps
    score = (income > 50) + town % 3 + housing + insured + (odd > 0) + (minutes > 4e5) + missing[0]
    cells = {n: pa.array(c, mask=m) for (n, c), m in zip(columns.items(), missing, strict=True)}
    label = np.array(["low", ODD, "high"])[np.digitize(score + 2 * missing[3], [3, 5])]
    return pa.table(cells | {"class": label, "grade": score // 2, "good": score > 3})


def new_rows(columns, gaps=0.2):
    rows = people(60, 1, gaps).to_pylist()
    for number, row in enumerate(rows):
        row["since"] = row["since"] and row["since"].isoformat()
        if number % 4 == 0:
            row["since"] = row["since"] and row["since"][:10]
        if number % 5 == 0:
            row["town"] = "unseen"
        if number % 7 == 0:
            row |= {"housing": "boat", "income": 1000.0 * (number - 30), "cluster": 9}
    return [{name: row[name] for name in columns} for row in rows]


def exported(algorithm, table, params, **spec):
    """The document, and our own way to predict."""
    result = mine(algorithm, table, params, input=spec)
    tables = {name: result.tables[name] for name in result.model.tables}
    predictor = CATALOGUE[algorithm].predictor(result.model.learned, tables)

    def predict(rows):
        is_baskets = isinstance(rows[0], list)
        new = table_of_baskets(rows) if is_baskets else table_of_rows(rows, result.model.inputs)
        return predictor(new, 1000).to_pylist()

    return b"".join(as_pmml(ODD, algorithm, result.model.learned, tables)), predict


TREES = {
    "subsets": ({"categories": "subset"}, {}),
    "multiway": ({"categories": "multiway", "criterion": "gain_ratio"}, {}),
    "bins": ({}, {"bins": {"count": 4}, "target": "grade"}),
    "imputed": ({"class_weights": "balanced"}, {"missing": "impute", "target": "good"}),
    "imputed bins": ({}, {"missing": "impute", "bins": {"income": {"edges": [40, 50, 60]}}}),
    "gaps never met": ({}, {"missing": "drop"}),
    "dates": ({}, {"columns": ["since", "income"], "missing": "impute"}),
    "dates with gaps": ({}, {"columns": ["since"]}),
    "one leaf": ({"max_depth": 0}, {}),
}


@pytest.mark.parametrize("case", TREES)
def test_trees(scorer, case):
    params, spec = TREES[case]
    spec = {"columns": COLUMNS, "target": "class"} | spec
    params = {"prune": False, "min_leaf": 3} | params
    document, predict = exported("decision_tree", people(600, 0), params, **spec)
    rows, score = new_rows(spec["columns"]), scorer(document)
    for row, ours in zip(rows, predict(rows), strict=True):
        theirs = score(row)
        assert theirs[f"predicted({spec['target']})"] == ours["class"], row
        shares = {label: theirs[f"probability({label})"] for label in ours["probabilities"]}
        assert shares == pytest.approx(ours["probabilities"])


CLUSTERS = {
    "kmeans": ("kmeans", {"columns": NUMBERS, "missing": "impute"}),
    "standard": ("kmeans", {"columns": NUMBERS, "missing": "impute", "scale": "standard"}),
    "evolved": ("fgka", {"columns": NUMBERS, "missing": "impute", "scale": "standard"}),
    "birch": ("birch", {"columns": NUMBERS, "missing": "impute", "scale": "minmax"}),
    "modes": ("kmodes", {"columns": ["town", "housing", "insured"]}),
    "imputed modes": ("kmodes", {"columns": ["town", "housing"], "missing": "impute"}),
    "prototypes": ("kmodes", {"columns": COLUMNS, "scale": "minmax"}),
}


@pytest.mark.parametrize("case", CLUSTERS)
def test_clusters(scorer, case):
    algorithm, spec = CLUSTERS[case]
    document, predict = exported(algorithm, people(300, 0), {"k": 5}, **spec)
    rows, score = new_rows(spec["columns"]), scorer(document)
    output = "cluster_" if "cluster" in spec["columns"] else "cluster"
    for row, ours in zip(rows, predict(rows), strict=True):
        theirs = score(row)
        assert int(theirs[output]) == ours["cluster"], row
        assert theirs["distance"] == pytest.approx(ours["distance"])


@pytest.mark.parametrize(
    ("algorithm", "params"), [("kmeans", {"k": 2}), ("decision_tree", {"prune": False})]
)
def test_a_gap_that_we_refuse_gets_no_prediction(jpmml, algorithm, params):
    spec = {"columns": ["income", ODD], "target": "class", "missing": "error"}
    score = jpmml(exported(algorithm, people(400, 0, gaps=0), params, **spec)[0])
    assert score({"income": 50.0, ODD: 0.0})
    with pytest.raises(Exception, match="cannot accept missing value"):
        score({"income": None, ODD: None})


def assert_same_suggestions(theirs, ours, is_held):
    """Their ten best rules name our best items, in our order."""
    ranked = [theirs[f"consequent({rank})"] for rank in range(1, 11)]
    items = [item for side in ranked for item in side or () if not is_held(item)]
    items, ours = list(dict.fromkeys(items)), [each["item"] for each in ours["items"]]
    assert items == (ours if ranked[-1] is None else ours[: len(items)])
    assert bool(items) == bool(ours)


def test_rules_of_baskets(jpmml):
    random = np.random.default_rng(0)
    baskets = [list(map(str, random.choice(TOWNS, random.integers(1, 7)))) for _ in range(150)]
    params = {"min_count": 3, "min_confidence": 0.3}
    document, predict = exported("apriori", basket_table(baskets), params)
    score, new = jpmml(document), [*baskets[:40], ["unseen"], ["unseen", "Bern"]]
    for basket, ours in zip(new, predict(new), strict=True):
        assert_same_suggestions(score(basket), ours, basket.__contains__)


RULES = {
    "values": ("apriori", {"min_count": 6}, {"bins": {"count": 4}, "flags": False}),
    "flags": ("apriori", {"min_count": 6}, {"bins": {}, "flags": True, "target": "class"}),
    "intervals": (
        "gar",
        {"min_support": 0.1, "generations": 20, "max_itemsets": 30},
        {"target": "class"},
    ),
}


@pytest.mark.parametrize("case", RULES)
def test_rules_of_a_table(jpmml, case):
    algorithm, params, spec = RULES[case]
    params = params | {"min_confidence": 0.3}
    document, predict = exported(algorithm, people(300, 0), params, columns=COLUMNS, **spec)
    score, rows = jpmml(document), new_rows(COLUMNS, gaps=0.3)
    for row, ours in zip(rows, predict(rows), strict=True):
        held = tuple(f"{name}=" for name, cell in row.items() if cell is not None)
        assert_same_suggestions(
            score(row),
            ours,
            lambda item, row=row, held=held: item.startswith(held) or row.get(item),
        )
    assert sum(bool(each["items"]) for each in predict(rows)) > 5


def test_pypmml_fires_the_same_rules_on_binned_rows(pypmml):
    """Only which they are is compared, since it ranks them backwards."""
    spec = {"columns": ["income", "housing"], "target": "good", "bins": {"count": 3}}
    params = {"min_count": 5, "min_confidence": 0.55, "consequent": "good"}
    document, predict = exported("apriori", people(300, 0), params, **spec)
    score, rows = pypmml(document), new_rows(spec["columns"])
    ours = [{each["item"] for each in prediction["items"]} for prediction in predict(rows)]
    assert [set(score(row).values()) - {None} for row in rows] == ours and any(ours)


def test_no_rules_is_a_model_too(jpmml):
    document, _ = exported("apriori", basket_table([["a"], ["b"]]), {"min_count": 2})
    assert ElementTree.fromstring(document)[2].get("numberOfRules") == "0"
    assert jpmml(document)(["a"])["consequent(1)"] is None


def test_what_pmml_cannot_say_is_refused(monkeypatch):
    with pytest.raises(ConflictError, match=r"cure model has no PMML form.*one centre each"):
        exported("cure", people(50, 0), {"k": 2}, columns=NUMBERS, missing="impute")
    with pytest.raises(ConflictError, match="Only decision trees"):
        exported("rock", basket_table([["a", "b"]] * 3), {"k": 1, "theta": 0.5})
    with pytest.raises(ConflictError, match=r"character '\\x1b' of 'b\\x1b'"):
        exported("apriori", basket_table([["a", "b\x1b"]]), {"min_count": 1})
    monkeypatch.setattr("filone.pmml.rules.MOST_RULES", 1)
    with pytest.raises(ConflictError, match=r"2 rules.*top_k"):
        exported("apriori", basket_table([["a", "b"]]), {"min_count": 1})
