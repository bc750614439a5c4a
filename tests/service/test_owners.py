"""What owners can learn of each other, and what an operator can learn of them all."""

import asyncio
import json
import threading
from itertools import product

import httpx
from prometheus_client.parser import text_string_to_metric_families

from filone.settings import Settings
from filone_service.app import create_app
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


def test_long_jobs_in_every_slot_do_not_hold_back_anothers_one(tenants):
    ann, bob = tenants.of("ann"), tenants.of("bob")
    noise = ann.upload(noise_csv(3000, 4))
    older, younger = [ann.running(ann.start(noise, "kmeans", ENDLESS)) for _ in range(2)]
    behind = [ann.start(noise, "kmeans", {"k": 2}) for _ in range(5)]
    late = bob.run(bob.upload(TABLE), "kmeans", {"k": 1})
    assert (ann.running(younger)["attempts"], ann.job(older)["attempts"]) == (2, 1)
    counted = [key[1] for key in metrics(ann) if key[0] == "filone_job_interruptions_total"]
    assert counted == ["yields"]
    ann.delete(f"/v1/jobs/{older['id']}")
    starts = [ann.job(job, wait=30)["started_at"] for job in behind]
    ann.delete(f"/v1/jobs/{younger['id']}")
    assert starts == sorted(starts) and late["started_at"] < starts[0]


def test_one_owners_slow_requests_do_not_hold_back_anothers_tables_and_predictions(tenants):
    """An API in this process, so that one owner's threads can be kept busy at will."""
    url, release = tenants.part("api").environ()["FILONE_REDIS_URL"], threading.Event()
    things = {owner: Belongings(tenants.of(owner), "threads") for owner in ("ann", "bob")}

    def requests(state, owner):
        transport = httpx.ASGITransport(lambda scope, *io: app(scope | {"state": {**state}}, *io))
        api = httpx.AsyncClient(transport=transport, headers={"Authorization": f"Bearer {owner}"})
        job, row = things[owner].job["id"], {"size": 1, "weight": 2, "kind": "a"}
        calls = (
            api.get(f"http://api/v1/jobs/{job}/tables/assignments"),
            api.get(f"http://api/v1/jobs/{job}/tables/assignments?format=csv"),
            api.post(f"http://api/v1/models/{job}/predict", json={"rows": [row]}),
        )
        return [asyncio.create_task(call) for call in calls]

    async def statuses(tasks):
        return [reply.status_code for reply in await asyncio.wait_for(asyncio.gather(*tasks), 60)]

    async def scenario():
        async with app.router.lifespan_context(app) as state:
            for _ in range(100):
                state["quotas"].threads["ann"].submit(release.wait)
            anns = requests(state, "ann")
            assert await statuses(requests(state, "bob")) == [200] * 3
            assert not any(task.done() for task in anns)
            release.set()
            assert await statuses(anns) == [200] * 3

    app = create_app(Settings(redis_url=url, api_keys="ann:ann,bob:bob"))
    try:
        asyncio.run(scenario())
    finally:
        release.set()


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
    until(lambda: logged(**ids, message="Request", path="/v1/jobs", status=202))
    until(lambda: logged(request_id=refused.headers["x-request-id"], status=401))
    assert "s3cret" not in tenants.log.read_text()
