"""Keeps the jobs that a worker runs at once within its memory, without dividing it beforehand.

One job may take it all. When several would take more, the youngest gives way, and starts again
only where older jobs leave room for what it had taken. It keeps its age, so its turn comes.
"""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import accumulate
from multiprocessing.sharedctypes import RawArray

import psutil

from filone.store.leases import Room

_process = cache(psutil.Process)


def resident_bytes() -> int:
    return _process(os.getpid()).memory_info().rss


class _Use(ctypes.Structure):
    _fields_ = (("since", ctypes.c_double), ("bytes", ctypes.c_int64))  # zeros while idle


class MemoryPool:
    """Made before the slots fork. No lock: one that was killed holding it would block the rest."""

    def __init__(self, slots: int, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._uses = RawArray(_Use, slots)
        self._own, self._idle_bytes = _Use(), 0

    def take_slot(self, number: int) -> None:
        self._own = self._uses[number]
        self._clear()  # after a process that died

    def rooms(self) -> list[Room]:
        """One for each job that takes any memory."""
        uses = sorted((use.since, use.bytes) for use in self._uses if use.bytes)
        totals = accumulate(taken for _, taken in uses)
        return [Room(since, self._most_bytes - next(totals)) for since, _ in uses]

    @contextmanager
    def job(self, since: float) -> Iterator[None]:
        self._own.since, self._idle_bytes = since, resident_bytes()
        try:
            yield
        finally:
            self._clear()

    def overgrowth(self) -> int:
        """Notes what this slot's job has taken, and returns that if it must give way, or else 0.

        The oldest job never must, so each ends in time.
        """
        taken = max(resident_bytes() - self._idle_bytes, 0)
        older = sum(use.bytes for use in self._uses if 0 < use.since < self._own.since)
        must_give_way = older and older + taken > self._most_bytes
        self._own.bytes = 0 if must_give_way else taken
        return taken if must_give_way else 0

    def _clear(self) -> None:
        self._own.since = self._own.bytes = 0
