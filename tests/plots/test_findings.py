"""The report's sentences, on results that can be worked out by hand."""

import pyarrow as pa

from filone.report.cells import excerpts
from filone.report.findings import findings
from tests.support.mining import basket_table
from tests.support.plots import finished


def test_a_rule_is_told_once_in_shares_of_baskets():
    baskets = basket_table([["tea", "milk"]] * 3 + [["tea"]] + [["jam"]] * 4)
    assert findings(finished("apriori", baskets, {"min_count": 3})) == [
        "The job found 4 frequent itemsets and 2 rules in 8 baskets.",
        "50% of them have “jam”.",
        "Of baskets with “milk”, 100% also have “tea”: 2 times as often as baskets at large. "
        "The rule rests on 3 baskets.",
    ]


def test_clusters_are_told_by_their_traits_and_ids_are_not_rounded():
    data = pa.table({"age": [19, 20, 21, 60], "ticket": [1234.5, 2.0, 3.0, 4.0]})
    job = finished("kmeans", data, {"k": 2, "init": [[20], [60]]}, columns=["age"], id="ticket")
    assert findings(job)[2:] == [
        "Cluster 0 (3 rows, 75%) has lower “age” (20 against 30 overall).",
        "Cluster 1 (1 row, 25%) has higher “age” (60 against 30 overall).",
    ]
    assert [*excerpts(job)][1].rows[0] == ["1234.5", "0", "0"]


def test_an_untested_model_is_not_called_accurate():
    data = pa.table({"x": [1, 2, 8, 9], "y": list("aabb")})
    first = findings(finished("decision_tree", data, {}, columns=["x"], target="y"))[0]
    assert "100% of the rows that it learned from. It was not tested" in first


def test_of_rules_in_order_only_the_first_is_quoted():
    data = pa.table({"x": list("aabbcdefgh") * 4, "y": list("ppqqrrrrrr") * 4})
    job = finished("ga_rules", data, {"generations": 5}, columns=["x"], target="y")
    first, *others = job.read("rules").to_pylist()
    assert first["rows"] < max(rule["rows"] for rule in others)
    assert findings(job)[-1].endswith(f"The first covers {first['rows']} rows: {first['text']}")
