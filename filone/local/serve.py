"""Starts the parts, keeps them running, and stops them in order."""

import logging
import os
import shutil
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from filone.listening import listen
from filone.local.folder import POLL_SECONDS, StoreFolder
from filone.local.part import Part
from filone.local.redis_server import find_server
from filone.settings import MACHINE_MB, Settings

log = logging.getLogger(__name__)


def serve(settings: Settings, host: str, port: int, data_dir: Path) -> None:
    folder = StoreFolder(data_dir)
    with ExitStack() as stack:
        lock = stack.enter_context(folder.lock())
        # Held here, so that requests wait instead of failing while the API restarts.
        listener = stack.enter_context(listen(host, port, settings))
        server = None if settings.redis_url else find_server(settings.cache_dir)
        stops: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: stops.append(number))

        environment = {**os.environ, "FILONE_WORKERS": str(settings.workers)}
        environment["TMPDIR"] = str(_emptied(folder.path / "tmp"))
        parts = []
        if server:
            parts.append(stack.enter_context(folder.redis(server, lock, lambda: bool(stops))))
            environment["FILONE_REDIS_URL"] = f"unix://{folder.address}"
            # In a container, Redis would report the host's memory.
            environment["FILONE_STORAGE_MB"] = str(settings.storage_mb or MACHINE_MB // 4)

        filone, socket = [sys.executable, "-P", "-m", "filone"], listener.fileno()
        worker = Part("The worker", [*filone, "worker"], environment, [])
        api = Part("The API", [*filone, "api", "--socket", str(socket)], environment, [socket])
        stack.callback(_stop, api, worker)
        shown_host = f"[{host}]" if ":" in host else host
        port = listener.getsockname()[1]
        log.info("Serving http://%s:%d, with data in %s", shown_host, port, folder.path)
        while not stops:
            for part in (*parts, worker, api):
                part.keep_running()
            time.sleep(POLL_SECONDS)
        log.info("Stopping")


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def _stop(*parts: Part) -> None:
    for part in parts:
        part.ask_to_stop()
    for part in parts:
        part.wait_until_stopped()
