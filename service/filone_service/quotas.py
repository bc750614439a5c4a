"""How much of one API process an owner may take."""

import time
from asyncio import Semaphore
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from filone.errors import TooManyError
from filone.settings import Settings

READERS = 4  # uploads that are parsed at once: each can take hundreds of megabytes


class Quotas:
    def __init__(self, settings: Settings) -> None:
        self._rate, self._most_streams = settings.max_requests_per_second, settings.max_streams
        self._paid_until: dict[str, float] = {}
        self.streams: Counter[str] = Counter()
        # Each owner's own, so that one's slow requests never queue ahead of another's.
        self.threads: dict[str, Executor] = defaultdict(ThreadPoolExecutor)
        self.uploads: dict[str, Semaphore] = defaultdict(lambda: Semaphore(READERS - 1))

    def admit_request(self, owner: str) -> None:
        """Each request takes its share of a second, and an owner may be one second ahead."""
        now = time.monotonic()
        ahead = max(self._paid_until.get(owner, now) - now, 0) + 1 / self._rate
        if ahead > 1:
            raise TooManyError(
                f"You have made more than {self._rate:,} requests a second. Slow down, or have "
                "FILONE_MAX_REQUESTS_PER_SECOND raised."
            )
        self._paid_until[owner] = now + ahead

    @contextmanager
    def stream(self, owner: str) -> Iterator[None]:
        if self.streams[owner] >= self._most_streams:
            raise TooManyError(
                f"You have {self._most_streams:,} event streams and waiting requests open, which "
                "is the limit. Close some, or have FILONE_MAX_STREAMS raised."
            )
        self.streams[owner] += 1
        try:
            yield
        finally:
            self.streams[owner] -= 1
