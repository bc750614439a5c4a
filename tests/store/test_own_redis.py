"""An operator's own Redis: passwords, TLS and database numbers, and a service that fills it."""

import gzip
import shutil
import subprocess
from urllib.parse import quote

import pytest
import redis
from kombu.exceptions import OperationalError

from filone.settings import Settings
from filone.store.broker import QUEUE, TASK, celery_app
from filone.store.connection import Connection
from tests.conftest import require
from tests.support.service import free_port, noise_csv, refusal, serve, until
from tests.support.store import bare_redis, queue_job

PASSWORD = "p@ss/w:rd;%#?"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """A TLS URL, the query that trusts its certificate, and a socket's URL for the same server."""
    require(shutil.which("openssl"), "openssl")
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=test -addext"
    names = ["subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ["--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", key]
    with bare_redis(*tls, "--tls-auth-clients", "no", "--bind", "127.0.0.1") as url:
        redis.Redis.from_url(url).config_set("requirepass", PASSWORD)
        login = f":{quote(PASSWORD, safe='')}@"
        socket = url.replace("://", f"://{login}")
        yield f"rediss://{login}127.0.0.1:{port}/2", f"?ssl_ca_certs={certificate}", socket


@pytest.fixture(scope="module")
def small(secured, tmp_path_factory):
    """A service on it with little room."""
    folder, (url, trust, _) = tmp_path_factory.mktemp("small"), secured
    settings = {"storage_mb": 4, "max_upload_mb": 3, "max_columns": 50, "log_level": "debug"}
    with (
        (folder / "log").open("w") as log,
        serve(folder, log=log, redis_url=url + trust, workers=1, **settings) as service,
    ):
        service.log = folder / "log"
        yield service


def test_a_service_runs_over_tls_with_a_password_that_it_never_logs(small):
    job = small.run(small.upload("a,b\na,b\nc\n", format="baskets"), "apriori")
    assert len(small.rows(job, "rules")) == 2
    text = until(lambda: job["id"] in (text := small.log.read_text()) and text)
    assert "rd;" not in text and "p%40ss" not in text


def test_upload_limits_are_named(small):
    large = b"x,y\n" + b"1,2\n" * 1_000_000
    for body in (large, iter([large]), gzip.compress(large)):
        assert "FILONE_MAX_UPLOAD_MB" in refusal(small.post("/v1/datasets", content=body), 413)
    assert "FILONE_MAX_COLUMNS" in refusal(
        small.post("/v1/datasets", content=noise_csv(20, 51)), 413
    )


def test_a_full_store_refuses_more_and_loses_nothing(small):
    text, kept, before = noise_csv(40_000, 8), [], small.get("/v1/usage").json()["bytes"]
    while (response := small.post("/v1/datasets", content=text)).status_code == 201 and len(
        kept
    ) < 9:
        kept.append(response.json())
    assert "FILONE_STORAGE_MB" in refusal(response, 507)
    usage = small.get("/v1/usage").json()
    assert before < usage["bytes"] <= usage["budget_bytes"] == 4 << 20

    params = {"min_count": 1, "min_confidence": 0, "max_length": 5}
    job = small.run(kept[0], "apriori", params, ending="failed")
    assert job["error"]["status"] == 507
    small.delete(f"/v1/jobs/{job['id']}")
    for dataset in kept:
        assert small.get(f"/v1/datasets/{dataset['id']}/rows").json()["total"] == 40_000
        small.delete(f"/v1/datasets/{dataset['id']}")
    until(lambda: small.get("/v1/usage").json()["bytes"] == before)
    small.upload(text)


def test_an_unknown_certificate_is_trusted_by_neither(secured):
    settings = Settings(redis_url=secured[0])
    with pytest.raises(redis.ConnectionError, match="certificate"):
        Connection(settings).call("ready_workers")
    with pytest.raises(OperationalError, match="certificate"):
        celery_app(settings).connection_for_write().ensure_connection(max_retries=0)


def test_both_use_the_same_database_whatever_celerys_own_variable_says(secured, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    settings = Settings(redis_url=f"{secured[2]}?db=5")
    queue_job(Connection(settings))
    with celery_app(settings).connection_for_read() as broker:
        assert broker.SimpleQueue(QUEUE).get_nowait().headers["task"] == TASK
