"""The API's side of the store: create, find, list and delete an owner's records."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from filone.errors import InvalidError, NotFoundError
from filone.settings import Settings
from filone.store.blobs import Blobs, check_stored
from filone.store.broker import celery_app, wake
from filone.store.connection import AsyncConnection, Connection, key
from filone.store.records import ENDED, DatasetRecord, JobRecord, ModelRecord, Record

R = TypeVar("R", bound=Record)

LONGEST_BLOCK = 2.0  # seconds; deleting a job does not wake those who wait on its events


class Idempotency(BaseModel):
    key: str
    fingerprint: str


class Event(NamedTuple):
    number: int
    name: str
    data: str

    @property
    def is_last(self) -> bool:
        return self.name == "status" and json.loads(self.data)["status"] in ENDED


class Usage(NamedTuple):
    bytes: int
    datasets: int
    jobs: int


class Registry:
    def __init__(self, settings: Settings) -> None:
        self.connection = AsyncConnection(settings)
        self.blobs = Blobs(Connection(settings))  # blocks: use it from threads
        self.datasets = Datasets(self)
        self.jobs = Jobs(self, settings)
        self.models = Models(self)
        self._budget = 0

    async def budget(self) -> int:
        self._budget = self._budget or await asyncio.to_thread(lambda: self.blobs.connection.budget)
        return self._budget

    async def usage(self, owner: str) -> Usage:
        return Usage(*map(int, await self.connection.call("usage", owner=owner)))

    async def ready_workers(self) -> int:
        return len(await self.connection.call("ready_workers"))


class _Shelf(Generic[R]):
    kind: str
    record: type[R]

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._call = registry.connection.call
        self._redis = registry.connection.redis

    async def get(self, owner: str, id: str, /) -> R:
        if fields := await self._redis.hgetall(key(owner, self.kind, id)):
            return self.record.model_validate(fields)
        raise self._not_found(id)

    async def replay(self, owner: str, idempotency: Idempotency | None) -> R | None:
        """What an earlier request with this key created."""
        if idempotency is None:
            return None
        outcome, flat = await self._call(
            "replay", owner=owner, kind=self.kind, idempotency=idempotency
        )
        return None if outcome == "new" else await self._outcome(outcome, flat)

    async def create(
        self, owner: str, fields: dict[str, Any], idempotency: Idempotency | None
    ) -> R:
        budget = await self._registry.budget()
        outcome, flat = await self._call(
            f"create_{self.kind}",
            owner=owner,
            fields=fields,
            idempotency=idempotency,
            budget=budget,
        )
        return await self._outcome(outcome, flat)

    async def page(
        self, owner: str, before: int | None, limit: int, **filters: str | None
    ) -> tuple[list[R], int | None]:
        """Newest first, and the `before` that continues the listing."""
        given = {field: value for field, value in filters.items() if value is not None}
        following, records = await self._call(
            "list", owner=owner, kind=self.kind, filters=given, before=before, limit=limit
        )
        return [self.record.parse(flat) for flat in records], following or None

    async def delete(self, owner: str, id: str) -> None:
        if not await self._call(f"delete_{self.kind}", owner=owner, id=id):
            raise self._not_found(id)
        await asyncio.to_thread(self._registry.blobs.sweep)

    async def _outcome(self, outcome: str, flat: list[str]) -> R:
        if outcome == "mismatch":
            raise InvalidError(
                "This Idempotency-Key was already used for a different request; send a new key."
            )
        check_stored(outcome, await self._registry.budget())
        return self.record.parse(flat)

    def _not_found(self, ref: str) -> NotFoundError:
        return NotFoundError(f"There is no {self.kind} '{ref}'; GET /v1/{self.kind}s lists them.")


class Datasets(_Shelf[DatasetRecord]):
    kind, record = "dataset", DatasetRecord

    async def get(self, owner: str, ref: str) -> DatasetRecord:
        if flat := await self._call("find_dataset", owner=owner, ref=ref):
            return DatasetRecord.parse(flat)
        raise self._not_found(ref)


class Models(_Shelf[ModelRecord]):
    kind, record = "model", ModelRecord


class Jobs(_Shelf[JobRecord]):
    kind, record = "job", JobRecord

    def __init__(self, registry: Registry, settings: Settings) -> None:
        super().__init__(registry)
        self._celery = celery_app(settings)
        self._publisher = ThreadPoolExecutor(1, "publisher")

    async def create(
        self, owner: str, fields: dict[str, Any], idempotency: Idempotency | None
    ) -> JobRecord:
        job = await super().create(owner, fields, idempotency)
        self._publisher.submit(wake, self._celery)
        return job

    async def cancel(self, owner: str, id: str) -> JobRecord:
        if flat := await self._call("cancel", owner=owner, id=id):
            return JobRecord.parse(flat)
        raise self._not_found(id)

    async def wait(self, owner: str, job: JobRecord, seconds: float) -> JobRecord:
        """The job as soon as it has ended, or as it is after `seconds`."""
        if job.status in ENDED or not seconds:
            return job
        clock, after = asyncio.get_running_loop().time, job.events
        deadline = clock() + seconds
        while (left := deadline - clock()) > 0:
            events = await self.events(owner, job.id, after, left)
            if events and events[-1].is_last:
                break
            after = events[-1].number if events else after
        return await self.get(owner, job.id)

    async def events(self, owner: str, id: str, after: int, seconds: float) -> list[Event]:
        """The events after that number, waiting a while for one if there is none yet."""
        stream, block = key(owner, "events", id), int(min(seconds, LONGEST_BLOCK) * 1000) + 1
        reply: Any = await self._redis.xread({stream: f"0-{after}"}, block=block)
        if not reply and not await self._redis.exists(stream):
            raise self._not_found(id)
        entries = reply[0][1] if reply else []
        return [Event(int(number[2:]), entry["event"], entry["data"]) for number, entry in entries]
