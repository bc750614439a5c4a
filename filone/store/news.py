"""Follows jobs' events for any number of listeners, over one connection.

Each event is both published and logged. What is published can be missed, so a listener reads the
log when it starts, when it finds a gap, and whenever it has heard nothing for a while.
"""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Iterator
from typing import Any, NamedTuple

from pydantic_core import from_json
from redis import RedisError

from filone.store.connection import AWAY, AsyncConnection, key
from filone.store.records import ENDED

CHANNEL = "filone:news"  # as in lua/jobs.lua
QUIET_SECONDS = 5.0
RETRY_SECONDS = 0.5


class Event(NamedTuple):
    number: int
    name: str
    data: str

    @property
    def is_last(self) -> bool:
        return self.name == "status" and from_json(self.data)["status"] in ENDED


Inbox = asyncio.Queue[Event | None]  # None asks the listener to look for itself


class News:
    def __init__(self, connection: AsyncConnection) -> None:
        self._redis = connection.redis
        self._inboxes: dict[str, set[Inbox]] = {}
        self._readers = asyncio.Semaphore(32)  # or an outage's end would open a connection each
        self._is_closed = False

    async def listen(self) -> None:
        """Runs until cancelled."""
        while True:
            with contextlib.suppress(RedisError):
                async with self._redis.pubsub() as subscription:
                    await subscription.subscribe(CHANNEL)
                    async for message in subscription.listen():
                        if message["type"] == "message":
                            self._pass_on(*message["data"].split(" ", 3))
                        else:
                            self._rouse_all()
            await asyncio.sleep(RETRY_SECONDS)
            self._rouse_all()

    def close(self) -> None:
        """Ends every `follow`."""
        self._is_closed = True
        self._rouse_all()

    async def follow(
        self, owner: str, id: str, after: int, seconds: float = float("inf")
    ) -> AsyncGenerator[Event | None]:
        """The events after that number, with None for each lull, until the job ends or is gone."""
        log, clock = key(owner, "events", id), asyncio.get_running_loop().time
        deadline, heard = clock() + seconds, None
        with self._inbox(log) as inbox:
            while not self._is_closed and clock() < deadline:
                patience, events = QUIET_SECONDS, [heard] if heard else []
                if not heard or heard.number > after + 1:
                    try:
                        if not (events := await self._read(log, after)):
                            return
                    except AWAY:
                        patience, events = RETRY_SECONDS, []
                for event in events:
                    if event.number > after:
                        after = event.number
                        yield event
                    if event.is_last:
                        return
                if not (heard := await _next(inbox, min(patience, deadline - clock()))):
                    yield None

    async def _read(self, log: str, start: int) -> list[Event]:
        """From that number on, itself included: so there is none only if the log is gone."""
        async with self._readers:
            entries: Any = await self._redis.xrange(log, f"0-{start}")
        return [Event(int(number[2:]), entry["event"], entry["data"]) for number, entry in entries]

    @contextlib.contextmanager
    def _inbox(self, log: str) -> Iterator[Inbox]:
        inbox, inboxes = Inbox(), self._inboxes.setdefault(log, set())
        inboxes.add(inbox)
        try:
            yield inbox
        finally:
            inboxes.remove(inbox)
            if not inboxes:
                del self._inboxes[log]

    def _pass_on(self, log: str, number: str, name: str, data: str) -> None:
        for inbox in self._inboxes.get(log, ()):
            inbox.put_nowait(Event(int(number), name, data))

    def _rouse_all(self) -> None:
        for inboxes in self._inboxes.values():
            for inbox in inboxes:
                inbox.put_nowait(None)


async def _next(inbox: Inbox, seconds: float) -> Event | None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            return await inbox.get()
    return None
