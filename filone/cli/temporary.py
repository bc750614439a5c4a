"""A service that lasts for one command."""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx
import psutil
from pydantic import ValidationError

from filone.cli import screen
from filone.cli.connection import PROBE_SECONDS
from filone.client import Client
from filone.errors import UnavailableError
from filone.mining.cache import compiled_marker

POLL_SECONDS = 0.02
LOG_LINES = 5


@contextmanager
def temporary_service() -> Iterator[Client]:
    key = secrets.token_urlsafe(24)  # keeps the machine's other users out
    with tempfile.TemporaryFile("w+") as log:
        keeper = subprocess.Popen(
            [sys.executable, "-P", "-m", "filone.cli.keeper"],
            env=os.environ | {"FILONE_API_KEYS": f"default:{key}", "FILONE_REDIS_URL": ""},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,  # out of Ctrl-C's reach
        )
        try:
            _warn_of_compiling()
            while not (url := _answering_url(keeper.pid)):
                if keeper.poll() is not None:
                    log.seek(0)
                    last_words = " ".join(log.read().splitlines()[-LOG_LINES:])
                    raise UnavailableError(f"The temporary service did not start: {last_words}")
                time.sleep(POLL_SECONDS)
            with Client(url, key) as client:
                yield client
        finally:
            keeper.communicate()


def _warn_of_compiling() -> None:
    with suppress(ValidationError):  # the service says which setting is wrong
        if not compiled_marker().exists():
            screen.remark("Kernels are compiled on first use, so the first runs are slower.")


def _answering_url(keeper: int) -> str | None:
    """The service chooses a free port, and holds it from before its API answers."""
    with suppress(psutil.Error, httpx.TransportError):
        for serve in psutil.Process(keeper).children():
            for socket in serve.net_connections("tcp4"):
                if socket.status == psutil.CONN_LISTEN:
                    url = f"http://127.0.0.1:{socket.laddr.port}"
                    httpx.get(f"{url}/healthz", timeout=PROBE_SECONDS, trust_env=False)
                    return url
    return None
