"""Slow work that only a few can do at once, shared fairly between owners."""

from asyncio import Semaphore
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from filone.errors import TooManyError

MOST_REQUESTS = 50  # of one owner, under way or waiting


class Turns:
    """Stands before a first-come queue that serves `width` at once.

    An owner's work enters that queue only while it holds one of the owner's `width` places, so
    however much more the owner has asked for, another waits for one round at most.
    """

    def __init__(self, what: str, width: int) -> None:
        self._what = what
        self._requests: Counter[str] = Counter()
        self._places: dict[str, Semaphore] = defaultdict(lambda: Semaphore(width))

    @contextmanager
    def admit(self, owner: str) -> Iterator[Semaphore]:
        """Counts a request, and gives the owner's places."""
        if self._requests[owner] >= MOST_REQUESTS:
            raise TooManyError(
                f"You are waiting for {MOST_REQUESTS} {self._what}, which is the limit. Ask again "
                "when some have come."
            )
        self._requests[owner] += 1
        try:
            yield self._places[owner]
        finally:
            self._requests[owner] -= 1
