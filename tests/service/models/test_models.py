from xml.etree import ElementTree

import pytest

from tests.support.service import checked, refusal, until

BASKETS = "bread,butter,jam\nbread,butter\nbread,butter\nbread,tea\ntea,milk\ntea,milk\n"


@pytest.fixture(scope="module")
def people(service):
    return service.upload("age,debt\n20,90\n60,10\n")


@pytest.fixture(scope="module")
def segments(service, people):
    return service.run(people, "kmeans", {"init": [[20, 90], [60, 10]]})


@pytest.fixture(scope="module")
def rules(service):
    return service.run(service.upload(BASKETS, format="baskets"), "apriori", {"min_count": 2})


def suggested(predictions):
    return [[each["item"] for each in prediction["items"]] for prediction in predictions]


def test_columns_match_by_name(service, segments):
    rows = [{"debt": 90, "age": "20", "extra": {"x": [1]}}, {"age": 60, "debt": None}]
    assert checked(service.predict(segments, rows=rows), 200)["predictions"] == [
        {"cluster": 0, "distance": 0},
        {"cluster": 1, "distance": 40},
    ]
    assert "'debt'" in refusal(service.predict(segments, rows=[{"age": 20}]))
    assert "rows.0.age" in refusal(service.predict(segments, rows=[{"age": "old", "debt": 1}]))
    assert "takes rows" in refusal(service.predict(segments, baskets=[["a"]]))


def test_a_recommendation_comes_with_its_rule(service, rules):
    predictions = service.predict(rules, baskets=[["bread"], ["milk", "butter", "new"], []]).json()
    assert predictions["predictions"][0]["items"] == [
        {
            "item": "butter",
            "confidence": 0.75,
            "lift": 1.5,
            "rule": {"antecedent": ["bread"], "consequent": ["butter"], "support": 0.5},
        }
    ]
    assert suggested(predictions["predictions"]) == [["butter"], ["tea", "bread"], []]
    best = service.predict(rules, baskets=[["milk", "butter"]], top=1).json()["predictions"]
    assert suggested(best) == [["tea"]]
    assert "baskets" in refusal(service.predict(rules, rows=[{"bread": 1}]))


def test_rules_from_a_table_fill_in_a_rows_gaps(service):
    table = service.upload(
        "age,car,plan\n" + "21,no,basic\n23,no,basic\n58,van,plus\n61,van,plus\n"
    )
    roles = {"target": "plan", "bins": {"age": {"edges": [40]}}}
    job = service.run(table, "apriori", {"min_count": 2}, input=roles)
    rows = [{"age": 99, "car": None}, {"age": 30, "car": "bike"}]
    answers = suggested(checked(service.predict(job, rows=rows), 200)["predictions"])
    assert list(map(set, answers)) == [{"car=van", "plan=plus"}, {"plan=basic"}]


def test_a_named_model_outlives_its_job_and_switches(service, people, rules):
    job = service.run(people, "kmeans", {"k": 1})
    assert checked(service.put("/v1/models/live", json={"job": job["id"]}), 200)["name"] == "live"
    service.delete(f"/v1/jobs/{job['id']}")
    live = {"id": "live"}
    assert (
        service.predict(live, rows=[{"age": 40, "debt": 50}]).json()["predictions"][0]["distance"]
        == 0
    )
    assert service.get("/v1/models/live").json()["learned"]["centers"] == [[40, 50]]

    service.put("/v1/models/live", json={"job": rules["id"]})
    assert suggested(service.predict(live, baskets=[["tea"]]).json()["predictions"]) == [["milk"]]
    exported = service.get("/v1/models/live").json()
    assert exported["tables"]["rules"] == service.table(rules, "rules").json()["rows"]
    listed = service.get("/v1/models").json()["models"]
    assert [model["job"] for model in listed if model["name"] == "live"] == [rules["id"]]
    until(lambda: not [key for key in service.owned_keys() if job["id"] in key])

    assert service.delete("/v1/models/live").status_code == 204
    refusal(service.predict(live, baskets=[["tea"]]), 404)
    assert service.predict(rules, baskets=[["tea"]]).status_code == 200


def test_only_a_model_can_be_named(service, rules):
    dataset = {"id": rules["spec"]["dataset"]}
    job = service.run(dataset, "apriori", {"rules": False})
    assert "no model" in refusal(service.put("/v1/models/none", json={"job": job["id"]}), 409)
    assert "looks like an id" in refusal(
        service.put(f"/v1/models/{job['id']}", json={"job": rules["id"]})
    )


def test_the_predict_job_scores_a_table(service, segments):
    new = service.upload("debt,cluster,age\n90,x,20\n12,y,61\n")
    job = service.run(new, "predict", {"model": segments["id"]}, input={"id": "cluster"})
    scored = [
        (r["input.cluster"], r["row"], r["cluster"]) for r in service.rows(job, "predictions")
    ]
    assert scored == [("x", 0, 0), ("y", 1, 1)]
    lacking = service.upload("age,n\n1,2\n3,4\n")
    assert "'debt'" in refusal(service.submit(lacking, "predict", {"model": segments["id"]}))


def test_the_predict_job_scores_baskets_and_invoice_lines(service, rules):
    params = {"model": rules["id"], "top": 1}
    baskets = service.run(service.upload("bread\njam\ntea\n", format="baskets"), "predict", params)
    assert suggested(service.rows(baskets, "predictions")) == [["butter"], [], ["milk"]]
    assert '""item"":""butter""' in service.table(baskets, "predictions", format="csv").text

    lines = service.upload("order,what\n7,bread\n9,tea\n7,butter\n")
    job = service.run(lines, "predict", params, input={"transaction": "order", "item": "what"})
    rows = service.rows(job, "predictions")
    assert ([row["transaction"] for row in rows], suggested(rows)) == ([7, 9], [[], ["milk"]])


def test_new_values_are_spelt_as_uploaded_ones_were(service):
    table = service.upload("big,drink,plan\n10000000000,café,a\n20000000000,tea,b\n")
    job = service.run(
        table, "apriori", {"min_count": 1, "consequent": "plan"}, input={"target": "plan"}
    )
    rows = [{"big": 1e10, "drink": None}, {"big": None, "drink": " cafe\u0301"}]
    assert suggested(service.predict(job, rows=rows).json()["predictions"]) == [["plan=a"]] * 2


def test_a_model_of_a_one_hot_table_scores_baskets(service):
    job = service.run(service.upload("tea,milk\n1,1\n1,1\n0,1\n"), "apriori", {"min_count": 2})
    scored = service.run(service.upload("tea\n", format="baskets"), "predict", {"model": job["id"]})
    assert suggested(service.rows(scored, "predictions")) == [["milk"]]


def test_a_model_downloads_as_pmml_or_says_why_not(service, segments, rules):
    def exported(job):
        return service.get(f"/v1/models/{job['id']}/pmml")

    centres = ElementTree.fromstring(exported(segments).content).findall(".//{*}Cluster/{*}Array")
    assert [centre.text for centre in centres] == ["20.0 90.0", "60.0 10.0"]
    found = ElementTree.fromstring(exported(rules).content).findall(".//{*}AssociationRule")
    assert len(found) == rules["result"]["summary"]["rules"]

    lines = service.upload("order,aisle,item\n1,dairy,milk\n1,drinks,tea\n")
    params = {"levels": ["aisle", "item"], "min_count": 1}
    job = service.run(lines, "multilevel", params, input={"transaction": "order", "item": "item"})
    assert "groups" in refusal(exported(job), 409)
