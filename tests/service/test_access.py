import gzip
import subprocess

import pytest

from tests.support.service import (
    ENDLESS,
    FILONE,
    Client,
    environment,
    noise_csv,
    refusal,
    serve,
    until,
)


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    limits = {"storage_mb": 4, "max_upload_mb": 3, "max_columns": 50}
    with serve(
        tmp_path_factory.mktemp("keys"), api_keys="ann:a-key, bob:b-key", workers=1, **limits
    ) as service:
        yield service


@pytest.fixture
def ann(guarded):
    return Client(guarded.port, "a-key")


@pytest.fixture
def bob(guarded):
    return Client(guarded.port, "b-key")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Host": "localhost.evil.example"},
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
    ],
)
def test_without_keys_foreign_pages_are_refused(service, headers):
    assert "FILONE_API_KEYS" in refusal(service.get("/v1/jobs", headers=headers), 403)
    own = {"Host": f"localhost:{service.port}", "Origin": f"http://localhost:{service.port}"}
    assert service.get("/v1/jobs", headers=own).status_code == 200


def test_without_keys_only_loopback_is_served(tmp_path):
    command = [*FILONE, "serve", "--host", "0.0.0.0", "--port", "0", "--data-dir", tmp_path]
    ended = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1 and "FILONE_API_KEYS" in ended.stderr


def test_every_route_but_health_and_docs_needs_a_key(guarded):
    for path, operations in guarded.get("/openapi.json").json()["paths"].items():
        for method in operations:
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                response = guarded.request(method, path, headers=headers)
                assert response.status_code == (200 if path in ("/healthz", "/readyz") else 401)
    assert guarded.get("/v1/jobs").headers["www-authenticate"] == "Bearer"
    assert guarded.get("/docs").status_code == 200


def test_owners_take_turns(ann, bob):
    anns, bobs = ann.upload(noise_csv(3000, 4)), bob.upload("x\n1\n2\n")
    blocker = ann.running(ann.start(anns, "kmeans", ENDLESS))
    waiting = [ann.start(anns, "kmeans", {"k": 2}) for _ in range(5)]
    late = bob.start(bobs, "kmeans", {"k": 1})
    ann.delete(f"/v1/jobs/{blocker['id']}")
    starts = [ann.job(job, wait=30)["started_at"] for job in waiting]
    assert starts == sorted(starts) and bob.job(late, wait=30)["started_at"] < starts[0]


def test_upload_limits_are_named(ann):
    large = b"x,y\n" + b"1,2\n" * 1_000_000
    for body in (large, iter([large]), gzip.compress(large)):
        assert "FILONE_MAX_UPLOAD_MB" in refusal(ann.post("/v1/datasets", content=body), 413)
    assert "FILONE_MAX_COLUMNS" in refusal(ann.post("/v1/datasets", content=noise_csv(20, 51)), 413)


def test_a_full_store_refuses_more_and_loses_nothing(ann):
    text, kept, before = noise_csv(40_000, 8), [], ann.get("/v1/usage").json()["bytes"]
    while (response := ann.post("/v1/datasets", content=text)).status_code == 201 and len(kept) < 9:
        kept.append(response.json())
    assert "FILONE_STORAGE_MB" in refusal(response, 507)
    usage = ann.get("/v1/usage").json()
    assert before < usage["bytes"] <= usage["budget_bytes"] == 4 << 20

    params = {"min_count": 1, "min_confidence": 0, "max_length": 5}
    job = ann.run(kept[0], "apriori", params, ending="failed")
    assert job["error"]["status"] == 507
    ann.delete(f"/v1/jobs/{job['id']}")
    for dataset in kept:
        assert ann.get(f"/v1/datasets/{dataset['id']}/rows").json()["total"] == 40_000
        ann.delete(f"/v1/datasets/{dataset['id']}")
    until(lambda: ann.get("/v1/usage").json()["bytes"] == before)
    ann.upload(text)
