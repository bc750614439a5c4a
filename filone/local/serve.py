"""Starts the parts, keeps them running, and stops them in order."""

import fcntl
import logging
import os
import shutil
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from filone.errors import FiloneError
from filone.listening import listen
from filone.local.part import Part
from filone.local.redis_server import find_server, is_serving, server_command
from filone.settings import Settings

log = logging.getLogger(__name__)

POLL_SECONDS = 0.05


def serve(settings: Settings, host: str, port: int, data_dir: Path) -> None:
    folder = data_dir.resolve() / "filone-store"  # ours alone, whatever else `data_dir` holds
    with ExitStack() as stack:
        lock = stack.enter_context(_lock(folder))
        # Held here, so that requests wait instead of failing while the API restarts.
        listener = stack.enter_context(listen(host, port, settings))
        server = None if settings.redis_url else find_server(settings.cache_dir)
        stops: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: stops.append(number))

        environment = {**os.environ, "FILONE_WORKERS": str(settings.workers)}
        environment["TMPDIR"] = str(_emptied(folder / "tmp"))
        parts = []
        if server:
            # A socket's path is limited to about 100 bytes, so it cannot go in the data folder.
            private = stack.enter_context(tempfile.TemporaryDirectory(prefix="filone-", dir="/tmp"))
            address = Path(private) / "redis.sock"
            # Redis inherits the lock, so no second server can write the folder while it lives.
            redis = Part(
                "Redis", server_command(server, folder, address), environment, [lock.fileno()]
            )
            stack.callback(_stop, redis)
            while not (is_serving(address) or stops):
                if redis.has_exited:
                    raise FiloneError(f"Redis could not start; {folder / 'redis.log'} says why.")
                time.sleep(POLL_SECONDS)
            environment["FILONE_REDIS_URL"] = f"unix://{address}"
            parts.append(redis)

        filone, socket = [sys.executable, "-P", "-m", "filone"], listener.fileno()
        worker = Part("The worker", [*filone, "worker"], environment, [])
        api = Part("The API", [*filone, "api", "--socket", str(socket)], environment, [socket])
        stack.callback(_stop, api, worker)
        shown_host = f"[{host}]" if ":" in host else host
        log.info(
            "Serving http://%s:%d, with data in %s", shown_host, listener.getsockname()[1], folder
        )
        while not stops:
            for part in (*parts, worker, api):
                part.keep_running()
            time.sleep(POLL_SECONDS)
        log.info("Stopping")


def _lock(folder: Path) -> IO[str]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o700)
        lock = (folder / "lock").open("w")
    except OSError as error:
        raise FiloneError(
            f"Cannot keep data in {folder}: {error}. Choose another --data-dir."
        ) from error
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise FiloneError(
            f"Another `filone serve`, or its Redis, is already using {folder}. Stop it, or choose "
            "another --data-dir."
        ) from None
    return lock


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def _stop(*parts: Part) -> None:
    for part in parts:
        part.ask_to_stop()
    for part in parts:
        part.wait_until_stopped()
