import io
import json

import polars as pl
import pytest

from tests.support.service import checked, refusal


@pytest.fixture(scope="module")
def job(service, public):
    return service.run(public("baskets/groceries.csv"), "apriori", {"min_support": 0.001})


@pytest.fixture(scope="module")
def rules(service, job):
    return service.rows(job, "rules")


def test_pages_lead_through_the_filtered_sorted_rows(service, job, rules):
    expected = [r for r in rules if r["lift"] >= 4 and "yogurt" in r["antecedent"]]
    expected.sort(key=lambda rule: (-rule["count"], rule["confidence"]))
    query = {"lift.gte": 4, "antecedent.has": "yogurt", "sort": "-count,confidence"}
    pages = [checked(service.table(job, "rules", **query), 200)]
    while pages[-1]["next"]:
        pages.append(service.get(pages[-1]["next"]).json())
    assert len(pages[0]["rows"]) == 100 < pages[0]["total"] == len(expected)
    paged = [(row["antecedent"], row["consequent"]) for page in pages for row in page["rows"]]
    assert paged == [(rule["antecedent"], rule["consequent"]) for rule in expected]
    assert service.rows(job, "rules", **query) == expected


def test_every_format_holds_the_same_rows(service, job, rules):
    def download(name):
        return io.BytesIO(service.table(job, "rules", format=name).content)

    finite = [r | {"conviction": None} if r["confidence"] == 1 else r for r in rules]
    assert [json.loads(line) for line in download("ndjson")] == finite
    assert pl.read_parquet(download("parquet")).to_dicts() == rules
    assert pl.read_ipc_stream(download("arrow")).to_dicts() == rules
    lists = pl.col("antecedent", "consequent").str.json_decode(pl.List(pl.String))
    assert pl.read_csv(download("csv")).with_columns(lists).to_dicts() == rules


def test_accept_chooses_the_format(service, job):
    response = service.get(job["result"]["tables"]["rules"]["href"], headers={"Accept": "text/csv"})
    assert response.headers["content-type"].startswith("text/csv")
    assert len(response.text.splitlines()) == 1 + 5829


def test_the_preview_is_the_strongest_rows(service, job, rules):
    tables = job["result"]["tables"]
    assert [r["lift"] for r in tables["rules"]["preview"]] == sorted(r["lift"] for r in rules)[
        :-11:-1
    ]
    commonest = service.rows(job, "itemsets", sort="-count", limit=10)
    assert tables["itemsets"]["preview"] == commonest and commonest[0]["count"] == 2513


def test_further_measures_appear_when_asked_for(service, job, rules):
    assert "jaccard" not in rules[0]
    significant = service.rows(job, "rules", sort="-jaccard", **{"p_adjusted.lt": 0.01})
    assert 0 < len(significant) < len(rules)
    assert significant[0]["jaccard"] == max(rule["jaccard"] for rule in significant)
    assert list(service.rows(job, "rules", columns="cosine,consequent")[0]) == [
        "cosine",
        "consequent",
    ]
    long = {"consequent.length.gte": 2, "correlation": "positive", "consequent.lacks": "nothing"}
    assert service.table(job, "rules", **long).json()["total"] == 5829 - 5668


def test_no_matching_row_is_still_a_table(service, job):
    none = {"antecedent.has": "unicorn", "sort": "lift"}
    assert service.table(job, "rules", **none).json() == {"rows": [], "total": 0, "next": None}
    assert service.table(job, "rules", format="csv", **none).text.startswith(
        "antecedent,consequent"
    )
    assert service.arrow(job, "rules", **none).num_rows == 0


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"sort": "-lfit"}, "Did you mean 'lift'?"),
        ({"lift.gtee": "2"}, "Did you mean 'gte'?"),
        ({"lift.gte": "high", "format": "csv"}, "give a number"),
        ({"sort": "antecedent"}, "antecedent.length"),
        ({"lift.has": "milk"}, "not a list"),
        ({"limit": 10_001}, "format=ndjson"),
        ({"format": "xml"}, "'parquet'"),
    ],
)
def test_a_bad_query_is_explained(service, job, query, expected):
    assert expected in refusal(service.table(job, "rules", **query))


def test_a_page_of_a_huge_table_does_not_load_it(service):
    baskets = service.upload((",".join(f"i{n}" for n in range(24)) + "\n") * 2, format="baskets")
    job = service.run(baskets, "apriori", {"min_count": 2, "rules": False})
    redis = service.redis()

    def reads():
        return redis.info("commandstats")["cmdstat_hget"]["calls"]

    before, page = reads(), service.table(job, "itemsets", offset=2**24 - 2).json()
    assert reads() - before < 32  # of 256 chunks; the reaper reads too
    assert (page["total"], len(page["rows"][0]["items"]), page["next"]) == (2**24 - 1, 24, None)
