"""What a worker's main process shares with the children that it forks."""

import ctypes
import socket
import time
from multiprocessing.sharedctypes import RawValue

from filone.settings import MB, Settings
from filone.store.connection import AWAY, Connection
from filone.store.records import new_id
from filone_worker.memory import MemoryPool

GRACE_SECONDS = 2  # for a running job to finish, before it is handed back to the queue


class Crew:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.id = f"{socket.gethostname()} {new_id('worker')}"
        self.memory = MemoryPool(settings.workers, settings.worker_memory_mb * MB)
        # No lock: a child that was killed while holding one would block all the others.
        self._stop_by = RawValue(ctypes.c_double, 0)

    def begin_stopping(self) -> None:
        self._stop_by.value = self._stop_by.value or time.monotonic() + GRACE_SECONDS

    @property
    def is_stopping(self) -> bool:
        return bool(self._stop_by.value)

    @property
    def must_hand_back(self) -> bool:
        return bool(0 < self._stop_by.value < time.monotonic())


def is_ready_here(settings: Settings) -> bool:
    """A health check: whether a worker on this host has just told Redis that it is ready."""
    try:
        workers = Connection(settings).call("ready_workers")
    except AWAY:
        return False
    return any(worker.decode().split()[0] == socket.gethostname() for worker in workers)
