import pytest

from tests.support.service import Client, free_port, serve

OWNERS = ("ann", "bob", "cy", "dee", "eve", "fuzz")


@pytest.fixture(scope="session")
def tenants(tmp_path_factory):
    """A service with keys, a log file, and one port on loopback that webhooks may reach."""
    folder, receiver_port = tmp_path_factory.mktemp("tenants"), free_port()
    settings = {
        "api_keys": ",".join(f"{owner}:{owner}-s3cret" for owner in OWNERS),
        "metrics_key": "operator-s3cret",
        "webhook_hosts": f"127.0.0.1:{receiver_port}",
        "webhook_retry_seconds": "0.1,0.1,2",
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
