"""Passwords, TLS and database numbers, for both of the libraries that connect."""

import shutil
import subprocess
from urllib.parse import quote

import pytest
import redis
from kombu.exceptions import OperationalError

from filone.settings import Settings
from filone.store.broker import QUEUE, celery_app, wake
from filone.store.connection import Connection
from tests.conftest import require
from tests.support.service import free_port, serve
from tests.support.store import bare_redis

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


def test_a_service_runs_over_tls_with_a_password_that_it_never_logs(secured, tmp_path):
    url, trust, _ = secured
    with (
        (tmp_path / "log").open("w") as log,
        serve(tmp_path, log=log, redis_url=url + trust, log_level="debug", workers=1) as service,
    ):
        job = service.run(service.upload("a,b\na,b\nc\n", format="baskets"), "apriori")
        assert len(service.rows(job, "rules")) == 2
    text = (tmp_path / "log").read_text()
    assert job["id"] in text and "rd;" not in text and "p%40ss" not in text


def test_an_unknown_certificate_is_trusted_by_neither(secured):
    settings = Settings(redis_url=secured[0])
    with pytest.raises(redis.ConnectionError, match="certificate"):
        Connection(settings).call("ready_workers")
    with pytest.raises(OperationalError, match="certificate"):
        celery_app(settings).connection_for_write().ensure_connection(max_retries=0)


def test_both_use_the_same_database_whatever_celerys_own_variable_says(secured, monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "memory://")
    settings = Settings(redis_url=f"{secured[2]}?db=5")
    wake(celery_app(settings))
    assert Connection(settings).redis.llen(QUEUE) == 1
