import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.service import noise_csv, serve

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
