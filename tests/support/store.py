"""A real Redis with no Filone process around it, for tests that play the worker's part."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from filone.local.redis_server import find_server, is_serving, server_command
from filone.settings import Settings
from filone.store.records import new_id
from tests.support.service import running, until


@contextmanager
def bare_redis(*options):
    """Its URL."""
    with tempfile.TemporaryDirectory(prefix="filone-", dir="/tmp") as name:
        folder = Path(name)
        command = server_command(find_server(Settings().cache_dir), folder, folder / "redis.sock")
        with running([*command, *options], stdout=subprocess.DEVNULL):
            until(lambda: is_serving(folder / "redis.sock"))
            yield f"unix://{folder}/redis.sock"


def queue_job(connection, owner="ann", spec="{}", **arguments):
    """The id of a job that reads nothing."""
    fields = {"id": new_id("job"), "status": "queued", "algorithm": "kmeans", "spec": spec}
    fields |= {"dataset": "none", "data": "{}", "warnings": "[]"}
    arguments |= {"most_queued": 10**6}
    connection.call("create_job", owner=owner, fields=fields, **arguments)
    return fields["id"]
