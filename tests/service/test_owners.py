"""What owners can learn of each other, and what an operator can learn of them all."""

import json
from itertools import product

from prometheus_client.parser import text_string_to_metric_families

from tests.support.routes import TABLE, Belongings, operations
from tests.support.service import ENDLESS, checked, noise_csv, refusal, until


def requests_for(things, routes):
    """Every route with every way to name those things, and a body that refers to them."""
    bodies = {
        "/v1/jobs": {"dataset": things.dataset["id"], "algorithm": "kmeans", "params": {"k": 1}},
        "/v1/models/{ref}": {"job": things.job["id"]},
        "/v1/models/{ref}/predict": {"rows": [{"size": 1, "weight": 2, "kind": "a"}]},
    }
    for method, path in routes:
        choices = things.choices(path)
        for values in product(*choices.values()):
            url = path.format(**dict(zip(choices, values, strict=True)))
            yield method, path, url, bodies.get(path) if method in ("POST", "PUT") else None


def test_no_route_shows_or_changes_what_is_anothers(tenants):
    ann, bob, routes = tenants.of("ann"), tenants.of("bob"), operations(tenants)

    def overview():
        return {
            path: bob.get(path).text
            for method, path in routes
            if method == "GET" and "{" not in path
        }

    before = overview()
    hook = f"http://127.0.0.1:{tenants.receiver_port}/ann"
    anns = Belongings(ann, "confidential", webhook=hook)
    assert overview() == before

    requests = list(requests_for(anns, routes))
    for method, path, url, body in requests:
        response = bob.request(method, url, json=body)
        if body or ("{" in path and "algorithms" not in path):
            assert refusal(response, 422 if body and "predict" not in path else 404), url
        else:
            assert not any(secret in response.text for secret in (anns.name, anns.job["id"])), url
    for method, _, url, body in requests:
        if method == "GET" or url.endswith("/predict"):
            query = {"column": "kind"} if url.endswith("/items") else {}
            assert ann.request(method, url, json=body, params=query).status_code == 200, url
    assert ann.job(anns.job) == anns.job
    assert len({owner.get("/v1/webhook-secret").text for owner in (ann, bob)}) == 2


def test_names_and_idempotency_keys_are_each_owners_own(tenants):
    made = []
    for owner, k in ((tenants.of("ann"), 1), (tenants.of("bob"), 2)):
        key, spec = {"Idempotency-Key": "same"}, {"dataset": "same", "algorithm": "kmeans"}
        dataset = owner.post("/v1/datasets?name=same", content=TABLE, headers=key).json()
        job = owner.post("/v1/jobs", json=spec | {"params": {"k": k}}, headers=key).json()
        assert owner.job(job, wait=30)["spec"]["dataset"] == dataset["id"]
        checked(owner.put("/v1/models/same", json={"job": job["id"]}), 200)
        made.append((owner, dataset["id"], job["id"]))
    for owner, dataset, job in made:
        assert owner.get("/v1/datasets/same").json()["id"] == dataset
        assert owner.get("/v1/models/same").json()["job"] == job


def metrics(client):
    """Each sample's value, by its name and its labels' values in order of their names."""
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


def test_metrics_count_an_owners_work_and_the_operator_sees_everyones(tenants):
    cy, operator = tenants.of("cy"), tenants.of("operator")
    noise = cy.upload(noise_csv(3000, 4))
    done = [cy.run(noise, "kmeans", {"k": 2}) for _ in range(3)]
    cy.run(noise, "kmeans", {"k": 2}, limits={"result_rows": 1}, ending="failed")
    active = [cy.start(noise, "kmeans", ENDLESS) for _ in range(3)]
    cy.running(active[1])
    own, everyones, stored = metrics(cy), metrics(operator), cy.get("/v1/usage").json()["bytes"]
    for job in reversed(active):
        cy.delete(f"/v1/jobs/{job['id']}")

    assert (own["filone_queue_depth", "cy"], own["filone_jobs_running", "cy"]) == (1, 2)
    assert 0 < own["filone_queue_age_seconds", "cy"] < 60
    assert own["filone_jobs_ended_total", "kmeans", "cy", "succeeded"] == 3
    assert own["filone_job_failures_total", "cy", "limit-reached"] == 1
    assert own["filone_job_duration_seconds_count", "kmeans", "cy"] == 3
    assert own["filone_job_duration_seconds_bucket", "kmeans", "100", "cy"] == 3
    assert own["filone_job_duration_seconds_sum", "kmeans", "cy"] > sum(
        job["timing"]["mining"] for job in done
    )
    assert own["filone_storage_bytes", "cy"] == stored
    assert all("cy" in key or len(key) == 1 for key in own)
    assert own.keys() < everyones.keys() and everyones["filone_queue_depth", "bob"] == 0
    refusal(operator.get("/v1/jobs"), 401)


def test_the_log_ties_a_request_to_its_job_and_holds_no_key(tenants):
    ann = tenants.of("ann")
    spec = {"dataset": ann.upload(TABLE)["id"], "algorithm": "kmeans", "params": {"k": 1}}
    response = ann.post("/v1/jobs", json=spec, headers={"X-Request-Id": "trace-7"})
    assert response.headers["x-request-id"] == "trace-7"
    refused = tenants.of("nobody").get("/v1/jobs/a%0Ab?key=ann-s3cret")

    def logged(**wanted):
        lines = map(json.loads, tenants.log.read_text().split("\n")[:-1])
        return [line for line in lines if wanted.items() <= line.items()]

    ids = {"request_id": "trace-7", "job_id": response.json()["id"], "owner": "ann"}
    until(lambda: logged(**ids, message="Job succeeded", level="info"))
    assert logged(**ids, message="Request", path="/v1/jobs", status=202)
    until(lambda: logged(request_id=refused.headers["x-request-id"], status=401))
    assert "s3cret" not in tenants.log.read_text()
