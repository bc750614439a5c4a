"""A backup is Redis's own snapshot: of one instant, and taken while the service runs."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from filone.errors import ConflictError, FiloneError
from filone.local.folder import StoreFolder
from filone.local.redis_server import find_server
from filone.settings import Settings

SIGNATURES = (b"REDIS", b"VALKE")


def back_up(settings: Settings, data_dir: Path, file: Path) -> None:
    folder, server = StoreFolder(data_dir), _own_server(settings)
    if not _logs(folder):
        raise FiloneError(f"There is no data in {folder.path}. Give the service's --data-dir.")
    with ExitStack() as stack:
        with suppress(ConflictError):  # `filone serve` has its Redis running
            stack.enter_context(folder.redis(server, stack.enter_context(folder.lock())))
        try:
            beside = stack.enter_context(tempfile.TemporaryDirectory(dir=file.parent))
            _snapshot(server, folder.address, Path(beside) / "snapshot").replace(file)
        except OSError as error:
            raise FiloneError(f"Cannot write {file}: {error}.") from error


def restore(settings: Settings, data_dir: Path, file: Path) -> None:
    folder, server = StoreFolder(data_dir), _own_server(settings)
    with folder.lock() as lock:
        if _logs(folder):
            raise FiloneError(f"{folder.path} already holds data. Restore into a new --data-dir.")
        try:
            _copy_snapshot(file, folder.path / "appendonly.aof")  # a log may begin with one
            with folder.redis(server, lock):
                pass  # loading it verifies its checksum
        except (OSError, FiloneError) as error:
            for log in _logs(folder):
                shutil.rmtree(log) if log.is_dir() else log.unlink()
            raise FiloneError(f"Cannot restore {file}: {error}") from error


def _own_server(settings: Settings) -> Path:
    if settings.redis_url:
        raise FiloneError(
            "This is for the Redis of `filone serve`, but FILONE_REDIS_URL names another. Unset "
            "it, or back that one up with `redis-cli --rdb FILE`."
        )
    return find_server(settings.cache_dir)


def _logs(folder: StoreFolder) -> list[Path]:
    return list(folder.path.glob("appendonly*"))


def _snapshot(server: Path, address: Path, file: Path) -> Path:
    client = server.with_name(server.name.replace("server", "cli"))
    ended = subprocess.run([client, "-s", address, "--rdb", file], capture_output=True, text=True)
    if ended.returncode:
        raise FiloneError(f"Redis gave no snapshot: {ended.stderr.strip()}")
    file.chmod(0o600)
    return file


def _copy_snapshot(source: Path, target: Path) -> None:
    with source.open("rb") as snapshot, target.open("wb") as copy:
        if (signature := snapshot.read(5)) not in SIGNATURES:
            raise FiloneError("it was not made by `filone backup` or `redis-cli --rdb`.")
        copy.write(signature)
        shutil.copyfileobj(snapshot, copy)
        copy.flush()
        os.fsync(copy.fileno())
