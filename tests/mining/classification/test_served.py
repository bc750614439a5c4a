import polars as pl
import pytest

from tests.support.classifiers import first_rule_met, fit
from tests.support.service import checked, refusal

CLASS = {"target": "class"}


def tree(service, dataset, params=None, input=CLASS, **spec):
    return service.run(dataset, "decision_tree", params, input=input, **spec)


def classes(service, job, *rows):
    return [p["class"] for p in checked(service.predict(job, rows=rows), 200)["predictions"]]


def warned(job, words):
    return any(words in warning for warning in job["warnings"])


def test_the_weather_tree_is_the_textbook_one(service, public):
    job = tree(service, public("tables/weather.csv"))
    assert {rule["text"] for rule in service.rows(job, "rules")} == {
        "IF outlook = overcast THEN class = yes",
        "IF outlook = rainy AND windy = false THEN class = yes",
        "IF outlook = rainy AND windy = true THEN class = no",
        "IF outlook = sunny AND humidity = high THEN class = no",
        "IF outlook = sunny AND humidity = normal THEN class = yes",
    }
    root = service.rows(job, "nodes")[0]
    assert (root["test"], root["counts"]) == ("outlook", {"no": 5, "yes": 9})
    assert root["gain"] == pytest.approx(0.2467, abs=1e-4)
    assert job["result"]["summary"]["accuracy"] is None
    assert warned(job, "Evaluation was skipped") and warned(job, "Pruning was skipped")


@pytest.mark.parametrize("format", ["csv", "ndjson", "parquet", "arrow"])
def test_every_table_downloads(service, public, format):
    job = tree(service, public("tables/votes.csv"))
    assert set(job["result"]["tables"]) == {
        "rules",
        "nodes",
        "tree",
        "importances",
        "confusion",
        "classes",
    }
    for name, described in job["result"]["tables"].items():
        assert checked(service.table(job, name), 200)["total"] == described["rows"]
        download = service.table(job, name, format=format)
        assert download.status_code == 200 and download.content


def test_single_and_batch_predictions_follow_the_printed_rules(service, public, shared):
    adult = public("tables/adult.csv.gz")
    job = tree(service, adult)
    summary = job["result"]["summary"]
    assert summary["accuracy_interval"][0] > 0.84 > summary["baseline_accuracy"]
    batch = service.run(adult, "predict", {"model": job["id"]})
    predictions = service.arrow(batch, "predictions")
    frame = pl.read_csv(shared / "tables" / "adult.csv.gz", null_values="?")
    assert (pl.Series(predictions["class"]) == frame["class"]).mean() == summary[
        "training_accuracy"
    ]

    rows, expected = frame.tail(50).to_dicts(), predictions[-50:].drop_columns("row").to_pylist()
    assert checked(service.predict(job, rows=rows), 200)["predictions"] == expected
    texts = [rule["text"] for rule in service.rows(job, "rules")]
    seen = {column.name: set(column.unique()) for column in frame}
    for row, prediction in zip(rows, expected, strict=True):
        assert first_rule_met(texts, row, seen) == (prediction["rule"], prediction["class"])
    page = checked(service.table(batch, "predictions", rule=expected[0]["rule"], sort="rule"), 200)
    assert page["total"] == service.rows(job, "rules")[expected[0]["rule_id"]]["rows"]
    assert "thresholds" in checked(service.get(f"/v1/models/{job['id']}"), 200)["learned"]


def test_folds_on_workers_give_what_one_thread_does(service, public, shared):
    evaluation = {"method": "cv", "folds": 4}
    job = tree(service, public("tables/thyroid.csv"), evaluation=evaluation, seed=3)
    table = pl.read_csv(shared / "tables" / "thyroid.csv", infer_schema_length=None)
    here = fit(table.rename({"class": "y"}).to_arrow(), evaluation=evaluation, seed=3).summary
    assert job["result"]["summary"] == here
    assert here["test_rows"] == 7200 and here["accuracy"] > 0.99


def test_a_separate_test_data_set(service):
    training = service.upload("x,class\n" + "".join(f"{x},{x > 14}\n" for x in range(2, 30)))
    test = service.upload("class,x,extra\ntrue,20,a\nfalse,3,b\nfalse,25,c\n", name="exam")
    job = tree(service, training, evaluation={"method": "dataset", "dataset": "exam"})
    assert job["spec"]["evaluation"]["dataset"] == test["id"]
    assert job["result"]["summary"]["accuracy"] == 2 / 3
    lacking = service.upload("z,class\n1,true\n2,false\n")
    response = service.submit(
        training, "decision_tree", input=CLASS, evaluation={"dataset": lacking["id"]}
    )
    assert "evaluation.dataset: The model needs the column 'x'" in refusal(response)


def test_an_identifier_is_left_out_unless_named(service):
    lines = [f"{n},{'red' if n % 2 else 'blue'},{'no' if n < 5 else 'yes'}\n" for n in range(1, 9)]
    dataset = service.upload("id,colour,class\n" + "".join(lines))
    job = tree(service, dataset)
    assert warned(job, "identifier: 'id'")
    assert job["result"]["summary"]["training_accuracy"] == 0.5
    named = tree(service, dataset, input=CLASS | {"columns": ["id", "colour"]})
    assert warned(named, "a value of its own in 'id'")
    assert named["result"]["summary"]["training_accuracy"] == 1


def test_unseen_categories_are_answered_and_not_taken_for_gaps(service):
    job = tree(
        service,
        service.upload("colour,n,class\n" + ",1,gap\n" * 5 + "red,1,a\nred,1,a\nblue,1,b\n"),
    )
    assert classes(service, job, {"colour": "green", "n": 1}, {"colour": None, "n": 1}) == [
        "a",
        "gap",
    ]


def test_columns_match_by_name(service):
    job = tree(service, service.upload("age,debt,class\n20,90,bad\n60,10,good\n"))
    assert classes(service, job, {"debt": 90, "age": 20, "pet": "cat"}) == ["bad"]
    batch = service.run(service.upload("debt,age\n90,20\n"), "predict", {"model": job["id"]})
    assert service.rows(batch, "predictions")[0]["class"] == "bad"
    assert "'debt'" in refusal(service.predict(job, rows=[{"age": 20}]))


def test_a_tree_thousands_of_levels_deep(service):
    dataset = service.upload("x,class\n" + "".join(f"{x}.5,{'ab'[x % 2]}\n" for x in range(5000)))
    job = tree(service, dataset, {"prune": False})
    summary = job["result"]["summary"]
    assert (summary["depth"], summary["training_accuracy"], summary["tree"]) == (4999, 1, None)
    assert max(len(line["text"]) for line in service.rows(job, "tree")) < 200
    assert classes(service, job, *({"x": x + 0.5} for x in (0, 2501, 4999))) == ["a", "b", "b"]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("x,class\n1,a\n", "nothing to learn"),
        ("x,class\n" + "1,a\n2,a\n" * 20, "nothing to learn"),
        ("x,class\n" + "1,a\n2,b\n3,\n" * 20, "Left out 20 of 60 rows"),
        ("x,empty,class\n" + "1,,a\n" * 30 + "1,,b\n", "empty: 'empty'"),
    ],
)
def test_degenerate_data(service, content, warning):
    job = tree(service, service.upload(content, format="csv"))
    assert warned(job, warning)
    assert classes(service, job, {"x": 1}) == ["a"]


def test_class_weights_favour_a_rare_class(service):
    dataset = service.upload("x,class\n" + "1,ok\n" * 50 + "2,ok\n" * 30 + "2,fraud\n" * 20)
    for weights, expected in [(None, "ok"), ("balanced", "fraud"), ({"fraud": 2}, "fraud")]:
        job = tree(service, dataset, {"class_weights": weights})
        assert classes(service, job, {"x": 2}) == [expected]


def test_imputation_is_repeated_in_prediction(service):
    dataset = service.upload("x,class\n" + "1,a\n5,b\n5,b\n9,c\n,c\n9,c\n1,a\n" * 5)
    assert classes(service, tree(service, dataset), {"x": None}) == ["c"]
    job = tree(service, dataset, input=CLASS | {"missing": "impute"})
    assert classes(service, job, {"x": None}) == classes(service, job, {"x": 5}) == ["b"]


@pytest.mark.parametrize(
    ("params", "spec", "words"),
    [
        ({}, {"input": {}}, "input.target: name the column"),
        ({}, {"input": {"target": "clas"}}, "Did you mean 'class'?"),
        ({}, {"input": CLASS | {"missing": "error"}}, "has no value in column"),
        ({}, {"input": CLASS | {"bins": {"crime": {"count": 3}}}}, "not a column of numbers"),
        ({"class_weights": {"democrats": 2}}, {}, "Did you mean 'democrat'?"),
        ({"min_leaf": 0}, {}, "min_leaf"),
        ({}, {"evaluation": {"method": "holdout", "folds": 5}}, "goes with the method 'cv'"),
        ({}, {"evaluation": {"method": "dataset"}}, "needs `dataset`"),
        ({}, {"evaluation": {"dataset": "nowhere"}}, "evaluation.dataset"),
    ],
)
def test_mistakes_are_refused_before_queueing(service, public, params, spec, words):
    response = service.submit(
        public("tables/votes.csv"), "decision_tree", params, **{"input": CLASS} | spec
    )
    assert words in refusal(response)


def test_a_measurement_is_no_target(service, public):
    response = service.submit(
        public("tables/adult.csv.gz"), "decision_tree", input={"target": "fnlwgt"}
    )
    assert "at most 2,000 classes" in refusal(response)
