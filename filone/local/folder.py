"""The folder that holds the data, and the one Redis that may write it."""

import fcntl
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filone.errors import ConflictError, FiloneError
from filone.local.part import Part
from filone.local.redis_server import is_serving, server_command

POLL_SECONDS = 0.05


class StoreFolder:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir.resolve() / "filone-store"  # ours alone, whatever else is there
        self._link = self.path / "redis.sock"

    @property
    def address(self) -> Path:
        """The socket of the Redis that runs on it."""
        return self._link.resolve()

    def lock(self) -> IO[str]:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.path.chmod(0o700)
            lock = (self.path / "lock").open("w")
        except OSError as error:
            raise FiloneError(
                f"Cannot keep data in {self.path}: {error}. Choose another --data-dir."
            ) from error
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            raise ConflictError(
                f"Another `filone serve`, or its Redis, is already using {self.path}. Stop it, or "
                "choose another --data-dir."
            ) from None
        return lock

    @contextmanager
    def redis(
        self, server: Path, lock: IO[str], is_stopping: Callable[[], bool] = lambda: False
    ) -> Iterator[Part]:
        """Once it has loaded the data."""
        # A socket's path is limited to about 100 bytes, so the folder has only a link to it.
        with tempfile.TemporaryDirectory(prefix="filone-", dir="/tmp") as private:
            self._link.unlink(missing_ok=True)
            self._link.symlink_to(Path(private) / "redis.sock")
            # Redis inherits the lock, so no second server can write the folder while it lives.
            command = server_command(server, self.path, self.address)
            redis = Part("Redis", command, os.environ, [lock.fileno()])
            try:
                while not (is_serving(self.address) or is_stopping()):
                    if redis.has_exited:
                        log = self.path / "redis.log"
                        raise FiloneError(f"Redis could not start; {log} says why.")
                    time.sleep(POLL_SECONDS)
                yield redis
            finally:
                redis.ask_to_stop()
                redis.wait_until_stopped()
                self._link.unlink()
