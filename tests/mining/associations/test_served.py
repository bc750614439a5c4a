import gzip
from collections import Counter

import polars as pl
import pytest

from tests.support.brute_rules import as_itemsets, as_rules
from tests.support.service import checked, refusal

METHODS = ["eclat", "levelwise", "hash", "partition"]


def spelt(baskets):
    """`ab c` is a basket of a and b, and one of c."""
    return "".join(",".join(basket) + "\n" for basket in baskets.split())


def mined(service, text, **params):
    return service.run(service.upload(text, format="baskets"), "apriori", params)


def counts(service, job):
    return {",".join(sorted(s)): n for s, n in as_itemsets(service.rows(job, "itemsets")).items()}


def rules(service, job):
    rows = service.table(job, "rules").json()["rows"]
    return {">".join(",".join(sorted(r[s])) for s in ("antecedent", "consequent")): r for r in rows}


@pytest.mark.parametrize(
    ("name", "support", "expected"),
    [
        *(
            ("chess.dat", *pair)
            for pair in [(0.9, 622), (0.8, 8227), (0.7, 48_731), (0.6, 254_944)]
        ),
        *(
            ("mushroom.dat.gz", *pair)
            for pair in [(0.4, 565), (0.3, 2735), (0.2, 53_583), (0.1, 574_431)]
        ),
        *(("retail.dat.gz", *pair) for pair in [(0.01, 159), (0.005, 580), (0.001, 7589)]),
        *(("T10I4D100K.dat.gz", *pair) for pair in [(0.01, 385), (0.005, 1073), (0.001, 27_532)]),
    ],
)
@pytest.mark.parametrize("method", METHODS)
def test_published_itemset_counts(service, public, name, support, expected, method):
    params = {"min_support": support, "rules": False, "method": method}
    job = service.run(public(f"baskets/{name}"), "apriori", params)
    assert job["result"]["summary"]["itemsets"] == expected


@pytest.mark.parametrize(
    ("support", "confidence", "expected"),
    [
        (0.01, 0.5, (333, 15, 15)),
        (0.006, 0.25, (747, 463, 467)),
        (0.001, 0.8, (13_492, 410, 413)),
        (0.001, 0.5, (13_492, 5668, 5829)),
    ],
)
def test_published_groceries_counts(service, public, support, confidence, expected):
    groceries, params = public("baskets/groceries.csv"), {"MINSUPP": support, "MINCONF": confidence}
    every = service.run(groceries, "apriori", params)["result"]["summary"]
    single = service.run(groceries, "apriori", params | {"consequent": {"max_length": 1}})
    assert (every["itemsets"], single["result"]["summary"]["rules"], every["rules"]) == expected


def test_codes_are_text(service):
    found = counts(
        service,
        service.run(
            service.upload("007,NA\n7,NA\n", format="baskets"),
            "apriori",
            {"min_count": 1, "max_length": 1},
        ),
    )
    assert found == {"007": 1, "7": 1, "NA": 2}


@pytest.mark.parametrize(
    "text",
    [
        "a,b,\na,,\n",
        "a,b\n1,1\n1,0\n",
        "a,b\nTRUE,true\nTRUE,false\n",
        "a,b\nYes,yes\nyes,no\n",
        "a,b\n1,1\n1,\n",
    ],
)
def test_absence_is_no_item(service, text):
    job = service.run(service.upload(text), "apriori", {"min_count": 1})
    assert counts(service, job) == {"a": 2, "b": 1, "a,b": 1}


def test_a_repeated_item_counts_once(service):
    assert rules(service, mined(service, spelt("abb a c"), min_count=1))["a>b"]["confidence"] == 0.5


def test_thresholds_are_inclusive_and_exact(service):
    assert (
        counts(service, mined(service, spelt("ab " * 7 + "c " * 93), min_support=0.07))["a,b"] == 7
    )
    assert "a>b" in rules(
        service, mined(service, spelt("ab ab ab a c"), min_support=0.6, min_confidence=0.75)
    )


def test_an_explosion_stops_early_and_names_the_limit(service):
    twins = service.upload((",".join(f"i{n}" for n in range(40)) + "\n") * 2, format="baskets")
    detail = service.run(twins, "apriori", {"min_support": 0.5}, ending="failed")["error"]["detail"]
    assert "limits.result_rows" in detail and "max_length" in detail
    summary = service.run(twins, "apriori", {"min_support": 0.5, "max_length": 2})["result"][
        "summary"
    ]
    assert (summary["itemsets"], summary["rules"]) == (820, 1560)


def test_nothing_found_is_a_success_with_a_hint(service):
    job = mined(service, spelt("a b c"), min_support=0.5)
    assert service.rows(job, "itemsets") == service.rows(job, "rules") == []
    assert "highest support is 1/3" in job["warnings"][0]
    assert service.predict(job, baskets=[["a"]]).json() == {"predictions": [{"items": []}]}
    dataset = {"id": job["spec"]["dataset"]}
    assert "greater than 0" in refusal(service.submit(dataset, "apriori", {"min_support": 0}))
    assert "0.5 for 50%" in refusal(service.submit(dataset, "apriori", {"min_support": 50}))


def test_an_infinite_measure_is_null(service):
    job = mined(service, spelt("ab ab c"), min_count=1)
    rule = rules(service, job)["a>b"]
    assert (rule["confidence"], rule["lift"], rule["conviction"]) == (1, 1.5, None)
    assert job["result"]["tables"]["rules"]["preview"][0]["conviction"] is None


def test_a_fixed_consequent_keeps_the_true_confidence(service):
    found = rules(service, mined(service, spelt("ab ab a b c"), min_support=0.4, consequent=["b"]))
    assert {name: (r["confidence"], r["lift"]) for name, r in found.items()} == {
        "a>b": (2 / 3, 10 / 9)
    }


def test_redundant_rules_go_on_request(service):
    every, pruned = (
        rules(service, mined(service, spelt("abc ac ab a b"), min_count=1, prune_redundant=prune))
        for prune in (False, True)
    )
    assert {"a>c", "a,b>c"} <= set(every) and "a>c" in pruned and "a,b>c" not in pruned


@pytest.mark.parametrize(
    "path", ["baskets/groceries.csv", "baskets/connect.dat.gz", "tables/mushroom.csv"]
)
def test_a_spec_without_thresholds_chooses_some_and_says_so(service, public, path):
    job = service.run(public(path), "apriori")
    summary = job["result"]["summary"]
    assert 100 <= summary["rules"] < 2000 and summary["min_lift"] > 1
    assert f"min_count {summary['min_count']}" in job["warnings"][-1]
    chosen = {
        name: summary[name] for name in ("min_support", "min_confidence", "min_lift", "max_length")
    }
    assert service.rows(service.run(public(path), "apriori", chosen), "rules") == service.rows(
        job, "rules"
    )


@pytest.mark.parametrize("method", ["eclat", "partition"])
def test_invoice_lines_become_baskets(service, public, shared, method):
    path = "formats/BreadBasket_DMS.csv.gz"
    lines = pl.read_csv(gzip.decompress((shared / path).read_bytes())).filter(
        pl.col("Item") != "NONE"
    )
    baskets = lines.group_by("Transaction").agg(pl.col("Item").str.strip_chars().unique())["Item"]
    pairs = Counter(
        frozenset((a, b)) for basket in baskets for a in basket for b in basket if a <= b
    )
    where = [{"column": "Item", "op": "!=", "value": "NONE"}]
    job = service.run(
        public(path),
        "apriori",
        {"min_count": 100, "max_length": 2, "method": method},
        input={"transaction": "Transaction", "item": "Item", "where": where},
    )
    assert job["result"]["summary"]["baskets"] == len(baskets)
    assert as_itemsets(service.rows(job, "itemsets")) == {
        s: n for s, n in pairs.items() if n >= 100
    }


@pytest.mark.parametrize("method", ["width", "depth", "entropy"])
def test_printed_intervals_give_the_printed_counts(service, public, shared, method):
    wine = pl.read_csv(shared / "tables/wine.csv", infer_schema_length=None)
    bins = {"method": method, "count": 3, wine.columns[0]: {"edges": [12.5, 13]}}
    params = {"min_support": 0.15, "consequent": "class", "max_length": 3}
    job = service.run(
        public("tables/wine.csv"), "apriori", params, input={"target": "class", "bins": bins}
    )

    def holds(item):
        name, value = item.rsplit("=", 1)
        if value[0] not in "[(":
            return pl.col(name) == float(value)
        low, high = map(float, value[1:-1].split(","))
        return pl.col(name).is_between(low, high, "both" if value[-1] == "]" else "left")

    found = as_rules(service.rows(job, "rules"))
    assert len(found) > 20
    for (left, right), (both, antecedents, _) in found.items():
        assert [item.split("=")[0] for item in right] == ["class"]
        assert len(wine.filter(map(holds, left))) == antecedents
        assert len(wine.filter(map(holds, left | right))) == both


def test_an_identifier_is_no_item_unless_named(service):
    dataset = service.upload(
        "id,colour,label\n" + "".join(f"{n},{'rb'[n % 2]},{'ny'[n > 4]}o\n" for n in range(1, 9))
    )
    job = service.run(dataset, "apriori", {"min_count": 1, "max_length": 1})
    assert set(counts(service, job)) == {"colour=r", "colour=b", "label=no", "label=yo"}
    assert "identifier: 'id'" in job["warnings"][0]
    named = service.run(dataset, "apriori", {"min_count": 1}, input={"columns": ["id"]})
    assert all(item.startswith("id=") for item in counts(service, named))


def test_flags_can_be_chosen_or_refused(service):
    dataset = service.upload("milk,tea,shop\n1,0,north\n1,1,north\n0,1,south\n")
    params = {"min_count": 2, "max_length": 1}
    assert set(counts(service, service.run(dataset, "apriori", params))) == {
        "milk=1",
        "tea=1",
        "shop=north",
    }
    flagged = service.run(dataset, "apriori", params, input={"flags": True})
    assert set(counts(service, flagged)) == {"milk", "tea", "shop=north"}


def test_a_group_counts_once_a_basket_and_never_beside_its_item(service):
    baskets = service.upload("cola,tea,chips\ncola\ntea,chips\nchips\n", format="baskets")
    taxonomy = service.upload("item,group\ncola,drink\ntea,drink\n", format="csv")
    job = service.run(baskets, "multilevel", {"taxonomy": taxonomy["id"], "min_count": 1})
    found = counts(service, job)
    assert found["group=drink"] == 3
    assert {items for items in found if "drink" in items} == {"group=drink", "chips,group=drink"}
    assert rules(service, job)["group=drink>chips"]["confidence"] == 2 / 3
    assert "'chips'" in job["warnings"][0]
    suggested = checked(service.predict(job, baskets=[["cola"]]), 200)["predictions"][0]["items"]
    assert (suggested[0]["item"], suggested[0]["rule"]["antecedent"]) == ("chips", ["group=drink"])


def test_groceries_with_its_taxonomy(service, public):
    groceries, taxonomy = public("baskets/groceries.csv"), public("baskets/groceries-taxonomy.csv")
    params = {"taxonomy": taxonomy["id"], "min_support": [0.1, 0.03, 0.01]}
    job = service.run(groceries, "multilevel", params)
    found = counts(service, job)
    assert (found["sausage"], found["level2=sausage"], job["warnings"]) == (924, 1860, [])
    assert sum("=" not in items for items in found) == 333
    fewer = service.run(groceries, "multilevel", params | {"prune_explained": True})
    assert set(as_rules(service.rows(fewer, "rules"))) < set(as_rules(service.rows(job, "rules")))
    assert "one for each of level1, level2" in refusal(
        service.submit(groceries, "multilevel", params | {"min_support": [0.1, 0.2]})
    )


def test_a_taxonomy_from_columns_must_be_a_tree(service):
    text = "order,item,aisle\n1,cola,drinks\n1,nuts,snacks\n2,tea,drinks\n2,nuts,snacks\n"
    params, roles = {"levels": ["aisle"], "min_count": 2}, {"transaction": "order", "item": "item"}
    job = service.run(service.upload(text), "multilevel", params, input=roles)
    assert counts(service, job)["aisle=drinks,nuts"] == 2
    tangled = service.upload(text + "3,tea,snacks\n")
    job = service.run(tangled, "multilevel", params, input=roles, ending="failed")
    assert "'tea' under both" in job["error"]["detail"]


def test_levels_skip_other_columns_and_follow_where(service):
    baskets, params = service.upload("cola,nuts\ntea,nuts\n", format="baskets"), {"min_count": 2}
    priced = service.upload(
        "id,item,group,price\n1,cola,drink,1.5\n2,tea,drink,1.5\n3,nuts,snack,2\n"
    )
    job = service.run(baskets, "multilevel", params | {"taxonomy": priced["id"]})
    assert job["spec"]["params"]["levels"] == ["group", "item"]

    pairs = service.upload("child,parent\ncola,drink\ntea,drink\ndrink,food\n", format="csv")
    job = service.run(baskets, "multilevel", params | {"taxonomy": pairs["id"]}, ending="failed")
    assert "one column for each level" in job["error"]["detail"]

    lines = service.upload(
        "order,item,aisle,n\n1,cola,drinks,1\n2,tea,drinks,1\n2,cola,returns,-1\n"
    )
    sold = {"where": [{"column": "n", "op": ">", "value": 0}]}
    job = service.run(lines, "multilevel", params | {"levels": ["aisle"]}, input=sold)
    assert counts(service, job) == {"aisle=drinks": 2}


def test_a_taxonomy_groups_a_tables_column(service):
    people = service.upload("city,plan\nRome,plus\nMilan,plus\nLyon,basic\n", format="csv")
    places = service.upload("city,country\nRome,IT\nMilan,IT\nLyon,FR\n", format="csv")
    job = service.run(people, "multilevel", {"taxonomy": places["id"], "min_count": 2})
    assert (counts(service, job)["country=IT,plan=plus"], job["warnings"]) == (2, [])


def test_a_search_for_thresholds_says_where_it_had_to_stop(service):
    alike = service.upload(
        (",".join("abcdefghijklmnopqrstuvwxyz") + "\n") * 2 + "a,b\n", format="baskets"
    )
    job = service.run(alike, "apriori", {"top_k": 10})
    assert set(rules(service, job)) == {"a>b", "b>a"} and "max_length" in job["warnings"][0]
