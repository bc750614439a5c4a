import os
import signal
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.service import Client, free_port, noise_csv, serve

OWNERS = ("ann", "bob", "cy", "dee", "eve", "fuzz")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell starts background commands with it ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def require(present, what):
    """Skip a test whose outside needs are absent, except in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is absent")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared" / "data"
    require(folder.is_dir(), "../shared")
    return folder


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One `filone serve` for all the tests that do it no harm."""
    with serve(tmp_path_factory.mktemp("service"), workers=2, threads=2) as service:
        yield service


@pytest.fixture(scope="session")
def public(service, shared):
    """Uploads a public data set, once."""
    return cache(lambda path: service.upload((shared / path).read_bytes()))


@pytest.fixture(scope="session")
def noise(service):
    return service.upload(noise_csv(20_000, 8))


@pytest.fixture(scope="session")
def tenants(tmp_path_factory):
    """A service with keys, a log file, and one port on loopback that webhooks may reach."""
    folder, receiver_port = tmp_path_factory.mktemp("tenants"), free_port()
    settings = {
        "api_keys": ",".join(f"{owner}:{owner}-s3cret" for owner in OWNERS),
        "metrics_key": "operator-s3cret",
        "webhook_hosts": f"127.0.0.1:{receiver_port}",
        "webhook_retry_seconds": "0.1,0.1,5",
        "log_level": "debug",
        "log_format": "json",
    }
    with (
        (folder / "log").open("a") as log,
        serve(folder, log=log, workers=2, threads=1, **settings) as service,
    ):
        service.log, service.receiver_port = folder / "log", receiver_port
        service.of = lambda owner: Client(service.port, f"{owner}-s3cret")
        yield service
