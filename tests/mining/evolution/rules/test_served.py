import json

import polars as pl
import pytest

from tests.support.classifiers import first_rule_met
from tests.support.service import checked, refusal

CLASS = {"target": "class"}


@pytest.mark.parametrize("algorithm", ["ga_rules", "gp_rules"])
def test_a_stored_model_predicts_what_its_rules_say(service, public, shared, algorithm):
    job = service.run(public("tables/votes.csv"), algorithm, input=CLASS, evaluation={"folds": 3})
    summary, texts = job["result"]["summary"], [r["text"] for r in service.rows(job, "rules")]
    assert summary["accuracy"] > 0.92 and summary["size"] < 20
    assert summary["text"] == "\n".join(texts) and service.rows(job, "history")
    rows = pl.read_csv(shared / "tables" / "votes.csv", null_values="?").to_dicts()
    predictions = checked(service.predict(job, rows=rows), 200)["predictions"]
    for row, prediction in zip(rows, predictions, strict=True):
        assert first_rule_met(texts, row) == (prediction["rule"], prediction["class"])
    del rows[0]["mx-missile"]
    assert "mx-missile" in refusal(service.predict(job, rows=rows[:1]))
    assert checked(service.get(f"/v1/models/{job['id']}"), 200)["learned"]


@pytest.mark.parametrize(
    ("algorithm", "params", "stall"),
    [("ga_rules", {}, 11), ("gp_rules", {}, 40), ("gp_rules", {"stall": 3}, 3)],
)
def test_the_usual_stall_suits_the_table(service, public, algorithm, params, stall):
    """It has 35 columns and 4 classes."""
    job = service.run(public("tables/soybean-small.csv"), algorithm, params, input=CLASS)
    assert job["spec"]["params"]["stall"] == stall


def test_a_comparison_gives_parameters_that_repeat_a_candidate(service, public):
    dataset, folds = public("tables/iris.csv"), {"folds": 2}
    candidate = {"algorithm": "ga_rules", "params": {"approach": "pittsburgh", "stall": 20}}
    job = service.run(
        dataset, "compare", {"candidates": [candidate]}, input=CLASS, evaluation=folds
    )
    best = service.rows(job, "ranking")[0]
    own = service.run(
        dataset, "ga_rules", json.loads(best["params"]), input=CLASS, evaluation=folds
    )
    assert own["spec"]["params"] == job["spec"]["params"]["candidates"][0]["params"]
    assert best["error"] == pytest.approx(1 - own["result"]["summary"]["accuracy"])


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"interest": {"outlok": 1}}, "Did you mean 'outlook'?"),
        ({"interest": {"outlook": {"snowy": 1}}}, "'outlook' has no value 'snowy'"),
        ({"interest": {"class": 1}}, "Weigh its classes instead"),
        ({"interest_weight": 0.5}, "needs `interest`"),
        (
            {"approach": "pittsburgh", "population": 100_000, "max_rules": 5000},
            "The individuals can need",
        ),
    ],
)
def test_what_cannot_work_is_refused_before_queueing(service, public, params, words):
    response = service.submit(public("tables/weather.csv"), "ga_rules", params, input=CLASS)
    assert words in refusal(response)
