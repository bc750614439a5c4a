"""`gp_classifier` through HTTP."""

import polars as pl
import pytest

from tests.support.formulas import follow
from tests.support.service import checked, refusal

TARGET = {"target": "class"}


def test_gaps_are_imputed_and_the_published_formula_is_the_model(service, public, shared):
    job = service.run(public("tables/votes.csv"), "gp_classifier", input=TARGET, seed=0)
    summary = job["result"]["summary"]
    assert summary["accuracy"] > 0.9
    assert job["spec"]["input"]["missing"] == "impute" and "Imputed" in str(job["warnings"])
    assert len(service.rows(job, "history")) == summary["generations"] + 1

    rows = pl.read_csv(shared / "tables/votes.csv", null_values="?").to_dicts()
    fills = {row["column"]: row["value"] for row in service.rows(job, "fills")}
    said = checked(service.predict(job, rows=rows), 200)["predictions"]
    read = [follow(summary["formula"], fills, row) for row in rows]
    assert [(each["rule"], each["class"]) for each in said] == read
    assert f"'{next(iter(rows[0]))}'" in refusal(service.predict(job, rows=[{"other": 1}]))


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"ranges": [0, 1]}, "only for the method 'static_range'"),
        ({"method": "static_range", "ranges": [0]}, "3 classes take 2 cuts"),
        ({"crossover": "uniform"}, "subtree"),
        ({"population": 100_000, "islands": 64, "max_size": 2000}, "Lower it"),
    ],
)
def test_what_cannot_work_is_refused_before_queueing(service, public, params, reason):
    response = service.submit(public("tables/iris.csv"), "gp_classifier", params, input=TARGET)
    assert reason in refusal(response)
