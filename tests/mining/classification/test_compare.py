import json
from statistics import fmean, stdev

import pytest

from tests.support.service import refusal

CLASS = {"target": "class"}
STUMP = {"algorithm": "decision_tree", "params": {"max_depth": 1}}
TREE = {"algorithm": "decision_tree"}


def compare(service, dataset, *candidates, **spec):
    job = service.run(dataset, "compare", {"candidates": candidates}, input=CLASS, **spec)
    return job, service.rows(job, "ranking")


def test_candidates_score_on_workers_as_their_own_jobs_do(service, public):
    dataset, spec = public("tables/thyroid.csv"), {"evaluation": {"folds": 3}, "seed": 5}
    job, ranking = compare(service, dataset, STUMP, TREE, **spec)
    assert [(row["rank"], row["candidate"]) for row in ranking] == [(1, 1), (2, 0), (3, None)]
    assert job["spec"]["params"]["candidates"][1]["params"]["criterion"] == "information_gain"
    folds = service.rows(job, "folds")
    for row in ranking[:2]:
        own = service.run(dataset, row["algorithm"], json.loads(row["params"]), input=CLASS, **spec)
        summary = own["result"]["summary"]
        assert row["error"] == pytest.approx(1 - summary["accuracy"])
        assert [1 - row["error_high"], 1 - row["error_low"]] == pytest.approx(
            summary["accuracy_interval"]
        )
        mine = [fold for fold in folds if fold["candidate"] == row["candidate"]]
        assert row["error_deviation"] == pytest.approx(summary["accuracy_deviation"])
        assert row["error_deviation"] == pytest.approx(stdev(fold["error"] for fold in mine))
        assert row["size"] == fmean(fold["size"] for fold in mine) and row["seconds"] > 0
    assert ranking[1]["size"] == 2
    assert ranking[2]["algorithm"] == "majority"
    assert ranking[2]["error"] == pytest.approx(1 - summary["baseline_accuracy"])
    assert job["result"]["summary"]["best_candidate"] == 1


def test_ten_folds_by_default_and_a_warning_when_nothing_beats_the_baseline(service):
    dataset = service.upload("x,class\n" + "".join(f"1,{n % 3 == 0}\n" for n in range(30)))
    job, ranking = compare(service, dataset, TREE)
    assert len(service.rows(job, "folds")) == 10
    assert [row["algorithm"] for row in ranking] == ["majority", "decision_tree"]
    assert "No candidate errs less" in str(job["warnings"])


def test_a_separate_test_data_set(service):
    training = service.upload("x,class\n" + "".join(f"{x},{x > 14}\n" for x in range(2, 30)))
    test = service.upload("class,x\ntrue,20\nfalse,3\nfalse,25\n")
    _, ranking = compare(service, training, TREE, evaluation={"dataset": test["id"]})
    assert [(row["error"], row["error_deviation"]) for row in ranking] == [
        (1 / 3, None),
        (2 / 3, None),
    ]


@pytest.mark.parametrize(
    ("candidate", "words"),
    [
        ({"algorithm": "kmeans"}, "params.candidates.1: there is no classifier 'kmeans'"),
        ("decision_tree", "params.candidates.1: name a classifier"),
        (TREE | {"params": {"min_leaf": 0}}, "params.candidates.1.params.min_leaf: input should"),
        (TREE | {"params": {"max_dept": 2}}, "Did you mean 'max_depth'?"),
        (
            TREE | {"params": {"class_weights": {"maybe": 2}}},
            "params.candidates.1.params.class_weights: there is no class 'maybe'",
        ),
    ],
)
def test_a_bad_candidate_is_refused_before_queueing(service, public, candidate, words):
    params = {"candidates": [TREE, candidate]}
    response = service.submit(public("tables/weather.csv"), "compare", params, input=CLASS)
    assert words in refusal(response)
