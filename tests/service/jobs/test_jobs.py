import pytest

from tests.support.service import ENDLESS, checked, events, refusal, until


@pytest.fixture(scope="module")
def tiny(service):
    return service.upload("a,b\na,b\nc\n", format="baskets", name="tiny")


def test_a_job_reports_its_whole_spec_and_timing(service, tiny):
    body = '{"dataset": "tiny", "algorithm": "apriori", "params": {"MinSupp": 0.5, "MINCONF": 0.9}}'
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    response = service.post("/v1/jobs", content=body, headers=form)
    accepted = checked(response, 202)
    assert response.headers["location"] == f"/v1/jobs/{accepted['id']}"
    job = service.job(accepted, wait=30)
    spec = job["spec"]
    assert (job["status"], job["progress"]["fraction"], job["error"]) == ("succeeded", 1, None)
    assert (spec["dataset"], spec["seed"], spec["params"]["min_confidence"]) == (tiny["id"], 0, 0.9)
    assert all(spec["limits"].values())
    assert all(job["timing"][phase] >= 0 for phase in ("queued", "loading", "mining", "storing"))
    again = checked(service.post("/v1/jobs", json=spec, headers={"Prefer": "wait=30"}), 200)
    assert (again["spec"], again["result"]["summary"]) == (spec, job["result"]["summary"])


def test_a_wait_that_runs_out_gives_202_and_cancelling_stops_the_kernel(service, noise):
    job = checked(service.submit(noise, "kmeans", ENDLESS, wait=1), 202)
    service.running(job)
    assert "wait" in refusal(service.table(job, "clusters"), 409)
    slot = service.slot_running(job)
    for _ in range(2):
        assert checked(service.post(f"/v1/jobs/{job['id']}/cancel"), 200)["status"] == "cancelled"
    until(lambda: not slot.is_running(), 30)  # the job would take many minutes
    assert service.job(job)["result"] is None

    until(lambda: len(service.slots()) == 2)
    both = [service.start(noise, "kmeans", {"k": 20, "restarts": 3}) for _ in range(2)]
    assert [service.job(job, wait=60)["status"] for job in both] == ["succeeded"] * 2
    assert "already succeeded" in refusal(service.post(f"/v1/jobs/{both[0]['id']}/cancel"), 409)


def test_events_show_real_progress_and_resume(service, noise):
    job = service.start(noise, "fgka", {"k": 9, "generations": 10**6, "time_budget": 1.5})
    url = f"/v1/jobs/{job['id']}/events"
    with service.stream("GET", url) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        log = list(events(response))
    assert [number for number, _, _ in log] == list(range(1, len(log) + 1))
    statuses = [data["status"] for _, name, data in log if name == "status"]
    fractions = [data["fraction"] for _, name, data in log if name == "progress"]
    assert statuses == ["queued", "running", "succeeded"]
    assert fractions == sorted(fractions) and 0 < fractions[-2] < fractions[-1] == 1
    with service.stream("GET", url, headers={"Last-Event-ID": "2"}) as response:
        assert list(events(response)) == log[2:]
    assert service.get(url, headers={"Last-Event-ID": str(len(log))}).status_code == 204


def test_deleting_a_running_job_ends_its_stream(service, noise):
    job = service.running(service.start(noise, "kmeans", ENDLESS))
    with service.stream("GET", f"/v1/jobs/{job['id']}/events") as response:
        heard = events(response)
        assert next(heard)[2]["status"] == "queued"
        assert service.delete(f"/v1/jobs/{job['id']}").status_code == 204
        assert "succeeded" not in [data.get("status") for _, _, data in heard]
    refusal(service.get(f"/v1/jobs/{job['id']}"), 404)


def test_an_idempotency_key_makes_one_job_even_after_its_data_is_gone(service):
    dataset = service.upload("a,b\na\n", format="baskets")
    spec, key = {"dataset": dataset["id"], "algorithm": "apriori"}, {"Idempotency-Key": "job-1"}
    first = checked(service.post("/v1/jobs", json=spec, headers=key), 202)
    service.delete(f"/v1/datasets/{dataset['id']}")
    reordered = dict(reversed(spec.items()))
    assert service.post("/v1/jobs", json=reordered, headers=key).json()["id"] == first["id"]
    assert "Idempotency-Key" in refusal(
        service.post("/v1/jobs", json=spec | {"seed": 2}, headers=key)
    )
    assert service.job(first, wait=30)["status"] == "succeeded"


def test_listing_filters_and_pages(service):
    dataset = service.upload("x,y\n1,2\n3,4\n5,7\n", name="listed")
    means = [service.run(dataset, "kmeans", {"k": 2})["id"] for _ in range(3)]
    failed = service.run(dataset, "kmeans", {"k": 2}, limits={"result_rows": 1}, ending="failed")
    rules = service.run(dataset, "apriori")

    def listed(query):
        url, ids = f"/v1/jobs?dataset=listed&limit=2&{query}", []
        while url:
            page = checked(service.get(url), 200)
            url, ids = page["next"], ids + [job["id"] for job in page["jobs"]]
        return ids

    assert listed("") == [rules["id"], failed["id"], *means[::-1]]
    assert listed("algorithm=kmeans&status=succeeded") == means[::-1]
    assert listed("status=queued") == []


def test_a_job_expires_only_when_asked_to(service, tiny):
    kept, brief = service.run(tiny, "apriori"), service.start(tiny, "apriori", expires_in=0.1)
    until(lambda: service.get(f"/v1/jobs/{brief['id']}").status_code == 404)
    assert service.job(kept)["status"] == "succeeded"


def test_the_time_limit_fails_a_job_with_advice(service, noise):
    job = service.run(noise, "kmeans", ENDLESS, limits={"seconds": 0.3}, ending="failed")
    assert "limits.seconds" in job["error"]["detail"] and job["attempts"] == 1


def test_the_memory_limit_fails_a_job_with_advice(service):
    wide = service.upload((",".join(f"i{n}" for n in range(24)) + "\n") * 2, format="baskets")
    params = {"min_count": 2, "rules": False}
    job = service.run(wide, "apriori", params, limits={"memory_mb": 20}, ending="failed")
    assert "limits.memory_mb" in job["error"]["detail"] and job["attempts"] == 1


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"algorithm": "kmeens"}, "Did you mean 'kmeans'?"),
        ({"algorithm": None}, "algorithm"),
        ({"dataset": "absent"}, "dataset: There is no dataset 'absent'"),
        ({"params": {}}, "params.k: this is required"),
        ({"params": {"k": 2, "restart": 3}}, "Did you mean 'restarts'?"),
        (
            {"params": {"k": 0}},
            "params.k: input should be greater than or equal to 1, or a valid list, not 0",
        ),
        ({"params": {"k": 20_001}}, "more than the 20000 rows"),
        ({"params": {"init": [[1, 2]]}}, "one number for each of 'column_0'"),
        (
            {"input": {"columns": ["colum_1"]}},
            "input.columns: the data set has no column 'colum_1'",
        ),
        ({"input": {"where": [{"column": "column_1", "op": ">", "value": "x"}]}}, "give a number"),
        ({"input": {"bins": {"count": 3}}}, "input.bins"),
        ({"limits": {"seconds": 1e9}}, "FILONE_MAX_JOB_SECONDS"),
        ({"params": {"k": 2, "init": "best"}}, "or 'random', or a valid list, not 'best'."),
        ({"sed": 1}, "Did you mean 'seed'?"),
    ],
)
def test_what_can_be_known_is_refused_before_queueing(service, noise, spec, expected):
    body = {"dataset": noise["id"], "algorithm": "kmeans", "params": {"k": 2}} | spec
    assert expected in refusal(service.post("/v1/jobs", json=body))


@pytest.mark.parametrize(
    "body", ["", "{", "[]", '{"seed": NaN}', "[" * 100_000, b"\xff", '"\\ud800"']
)
def test_a_body_that_is_no_job_is_a_problem(service, body):
    assert "body" in refusal(service.post("/v1/jobs", content=body))


def test_other_errors_are_problems_too(service):
    assert "/docs" in refusal(service.get("/v1/jobz"), 404)
    refusal(service.put("/v1/jobs"), 405)
    assert "FILONE_MAX_REQUEST_MB" in refusal(
        service.post("/v1/jobs", content=b" " * 9_000_000), 413
    )


def test_a_large_body_is_checked_and_repeated_as_a_small_one_is(service):
    """It takes another way, through a thread."""
    baskets, key = service.upload("a,b\na,b\nc\n", format="baskets"), {"Idempotency-Key": "large"}
    params = {"consequent": ["b"] * 5000, "min_count": 2}
    body = {"dataset": baskets["id"], "algorithm": "apriori", "params": params}
    job = service.job(checked(service.post("/v1/jobs", json=body, headers=key), 202), wait=60)
    assert [rule["consequent"] for rule in service.rows(job, "rules")] == [["b"]]
    reordered = dict(reversed(body.items()))
    assert service.post("/v1/jobs", json=reordered, headers=key).json()["id"] == job["id"]
    assert "min_count" in refusal(service.submit(baskets, "apriori", params | {"min_count": 0}))
    assert "no column" in refusal(service.submit(baskets, "apriori", params, input={"id": "x"}))
