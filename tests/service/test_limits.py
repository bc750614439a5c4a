"""An API with tight limits, under a cap on its memory and on the time that it takes to refuse."""

import gzip
import json
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from filone.settings import MB
from filone_service.routing import _nests_deeper
from tests.support.routes import TABLE
from tests.support.service import (
    ENDLESS,
    FILONE,
    Client,
    checked,
    environment,
    events,
    free_port,
    noise_csv,
    refusal,
    running,
    until,
)

LIMITS = {
    "max_upload_mb": 3,
    "max_request_mb": 1,
    "max_request_depth": 10,
    "max_requests_per_second": 50,  # `until` asks no oftener
    "max_streams": 2,
    "max_queued_jobs": 3,
    "owner_storage_mb": 2,
}
OWNERS = ("bodies", "rate", "streams", "queue", "storage", "eve", "bystander")


@pytest.fixture(scope="module")
def strict(tenants):
    """A second API on that service's Redis. Each test is an owner of its own."""
    url, port = tenants.part("api").environ()["FILONE_REDIS_URL"], free_port()
    keys = ",".join(f"{owner}:{owner}" for owner in OWNERS)
    settings = environment(redis_url=url, api_keys=keys, **LIMITS)
    with running([*FILONE, "api", "--port", port], env=settings) as api:

        def client(owner):
            client = Client(port, owner)
            client.timeout, client.api = 10, api
            return client

        until(client("bystander").is_ready, 120)
        if sys.platform == "linux":
            cap = psutil.Process(api.pid).memory_info().data + 512 * MB
            resource.prlimit(api.pid, resource.RLIMIT_DATA, (cap, cap))
        yield client


def test_size_and_nesting(strict):
    client = strict("bodies")
    endless = (b" " * MB for _ in range(64))
    assert "FILONE_MAX_REQUEST_MB" in refusal(client.post("/v1/jobs", content=endless), 413)
    gigabyte = gzip.compress(b"1,2\n" * 2 * MB) * 128
    assert "FILONE_MAX_UPLOAD_MB" in refusal(client.post("/v1/datasets", content=gigabyte), 413)
    for deep in ("[" * 11 + "]" * 11, '{"a":' * 100_000):
        assert "FILONE_MAX_REQUEST_DEPTH" in refusal(client.post("/v1/jobs", content=deep))
    assert "DEPTH" not in refusal(client.post("/v1/jobs", content="[" * 10 + "]" * 10))


TEXT = st.text('[]{}"\\a', max_size=5)


@given(
    st.recursive(TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=8)
)
def test_nesting_is_not_confused_by_text(value):
    def depth(node):
        children = node.values() if isinstance(node, dict) else node
        return 0 if isinstance(node, str) else 1 + max(map(depth, children), default=0)

    body = json.dumps([value]).encode()
    assert _nests_deeper(body, depth(value)) and not _nests_deeper(body, depth(value) + 1)


def test_requests_a_second(strict):
    client = strict("rate")
    answers = (client.get("/v1/usage") for _ in range(2000))
    served, refused = next((n, r) for n, r in enumerate(answers) if r.status_code != 200)
    assert "FILONE_MAX_REQUESTS_PER_SECOND" in refusal(refused, 429)
    assert served >= 50 and refused.headers["retry-after"] == "1"
    assert client.is_ready() and strict("bystander").is_ready("/v1/usage")
    until(lambda: client.is_ready("/v1/usage"))


def test_open_streams_and_waits(strict):
    client = strict("streams")
    noise = client.upload(noise_csv(3000, 4))
    job = client.start(noise, "kmeans", ENDLESS)
    path = f"/v1/jobs/{job['id']}"
    with ExitStack() as streams:
        for _ in range(2):
            assert streams.enter_context(client.stream("GET", f"{path}/events")).status_code == 200
        assert "FILONE_MAX_STREAMS" in refusal(client.get(f"{path}/events"), 429)
        refusal(client.submit(noise, "kmeans", {"k": 2}, wait=5), 429)
        assert client.get("/v1/usage").json()["jobs"] == 1
        refusal(strict("bystander").get(f"{path}/events"), 404)
    until(lambda: 'open_streams{owner="streams"} 0' in client.get("/metrics").text)
    checked(client.post(f"{path}/cancel"), 200)


def test_queue_length(strict):
    client, bystander = strict("queue"), strict("bystander")
    noise = client.upload(noise_csv(3000, 4))
    blockers = [client.running(client.start(noise, "kmeans", ENDLESS)) for _ in range(2)]
    spec, key = (
        {"dataset": noise["id"], "algorithm": "kmeans", "params": {"k": 2}},
        "Idempotency-Key",
    )
    answers = [client.post("/v1/jobs", json=spec, headers={key: n}) for n in "abcda"]
    assert "FILONE_MAX_QUEUED_JOBS" in refusal(answers[3], 429)
    assert checked(answers[4], 202)["id"] == answers[0].json()["id"]
    bystander.start(bystander.upload(TABLE), "kmeans", {"k": 2})
    for job in blockers:
        client.delete(f"/v1/jobs/{job['id']}")
    until(lambda: client.job(answers[2].json())["status"] == "succeeded")
    checked(client.post("/v1/jobs", json=spec, headers={key: "d"}), 202)


def test_storage_per_owner(strict):
    client, text = strict("storage"), noise_csv(30_000, 8)
    kept = client.upload(text)
    assert "FILONE_OWNER_STORAGE_MB" in refusal(client.post("/v1/datasets", content=text), 507)
    usage = client.get("/v1/usage").json()
    assert MB < usage["bytes"] <= usage["owner_budget_bytes"] == 2 * MB < usage["budget_bytes"]
    strict("bystander").upload(text)
    client.delete(f"/v1/datasets/{kept['id']}")
    client.upload(text)


def test_every_number_has_a_range_or_works_at_any_size(service):
    for algorithm in service.get("/v1/algorithms").json()["algorithms"]:
        example = algorithm["example"]
        service.upload(algorithm["example_data"], name=example["dataset"])
        for name, schema in algorithm["params"]["properties"].items():
            kinds = {form.get("type") for form in (schema, *schema.get("anyOf", ()))}
            sizes = [10**30] * ("integer" in kinds) + [1e300] * ("number" in kinds)
            for value in (sign * size for size in sizes for sign in (1, -1)):
                spec = example | {"params": example["params"] | {name: value}}
                response = service.post("/v1/jobs", json=spec, headers={"Prefer": "wait=150"})
                outcome = response.json().get("error") or response.json()
                assert outcome["status"] in (422, "succeeded"), (spec, outcome)


def test_sigterm_answers_those_who_wait_and_closes_streams(strict, tenants):
    """Last, since it stops the API."""
    client, eve = strict("eve"), tenants.of("eve")
    noise = client.upload(noise_csv(3000, 4))
    job = client.running(client.start(noise, "kmeans", ENDLESS))
    path = f"/v1/jobs/{job['id']}/events"
    with ThreadPoolExecutor(1) as background, client.stream("GET", path) as stream:
        waiting = background.submit(client.submit, noise, "kmeans", ENDLESS, wait=100)
        until(lambda: eve.get("/v1/usage").json()["running"] == 2)
        client.api.terminate()
        heard, accepted = list(events(stream)), checked(waiting.result(), 202)
    for each in (job, accepted):
        checked(eve.post(f"/v1/jobs/{each['id']}/cancel"), 200)
    heard += events(eve.get(path, headers={"Last-Event-ID": str(heard[-1][0])}))
    assert heard == list(events(eve.get(path)))
