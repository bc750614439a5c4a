import subprocess

import pytest

from tests.support.service import FILONE, environment, refusal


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


def test_every_route_but_health_and_docs_needs_a_key(tenants):
    for path, operations in tenants.get("/openapi.json").json()["paths"].items():
        for method in operations:
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                response = tenants.request(method, path, headers=headers)
                assert response.status_code == (200 if path in ("/healthz", "/readyz") else 401)
    assert tenants.get("/v1/jobs").headers["www-authenticate"] == "Bearer"
    assert tenants.get("/docs").status_code == 200
