"""Finds or installs a Redis server, and says how to run it."""

import asyncio
import logging
import shutil
import socket
from pathlib import Path

from filone.errors import FiloneError

log = logging.getLogger(__name__)

PACKAGE = "redis-server 8.*"


def find_server(cache: Path) -> Path:
    """The one on PATH, or else conda-forge's, installed once into the cache folder."""
    if found := shutil.which("redis-server") or shutil.which("valkey-server"):
        return Path(found)
    prefix = cache / "redis-8"
    installed = prefix / "installed"
    if not installed.exists():
        log.info("No Redis on PATH: installing conda-forge's %s into %s", PACKAGE, prefix)
        try:
            asyncio.run(_install(prefix))
        except Exception as error:
            raise FiloneError(
                f"Redis could not be installed ({error}). Install it with `apt install "
                "redis-server` or `brew install redis`, or set FILONE_REDIS_URL."
            ) from error
        installed.touch()
    return prefix / "bin" / "redis-server"


async def _install(prefix: Path) -> None:
    import rattler

    machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], [PACKAGE], virtual_packages=machine)
    await rattler.install(packages, prefix, show_progress=False)


def server_command(server: Path, folder: Path, address: Path) -> list[str]:
    options = {
        "port": "0",
        "unixsocket": str(address),
        "unixsocketperm": "600",
        "dir": str(folder),
        "save": "",
        "appendonly": "yes",
        "appendfsync": "always",
        "aof-use-rdb-preamble": "no",  # an older server could not read a newer one's snapshot
        "auto-aof-rewrite-min-size": "1gb",
        "repl-diskless-sync": "yes",  # a backup leaves no copy in the folder
        "repl-diskless-sync-delay": "0",
        "logfile": str(folder / "redis.log"),
    }
    return [
        str(server),
        *(word for name, value in options.items() for word in (f"--{name}", value)),
    ]


def is_serving(address: Path) -> bool:
    """False until the server has loaded its data."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(str(address))
            probe.sendall(b"PING\r\n")
            return probe.recv(64).startswith(b"+PONG")
        except OSError:
            return False
