"""The API's side of the store: create, find, list and delete an owner's records."""

import asyncio
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field

from filone.errors import InvalidError, NotFoundError, TooManyError
from filone.settings import Settings
from filone.store.blobs import Blobs, check_stored
from filone.store.connection import AsyncConnection, Budget, Connection, key
from filone.store.news import News
from filone.store.records import DatasetRecord, JobRecord, ModelRecord, Record
from filone.store.webhooks import Webhooks

R = TypeVar("R", bound=Record)


class Idempotency(BaseModel):
    key: str
    fingerprint: str


class Account(BaseModel):
    """What one owner has, and has had."""

    bytes: int
    datasets: int
    jobs: int
    models: int
    queued: int
    running: int
    queue_age: float
    webhooks: int
    counters: dict[str, str] = Field(repr=False)
    duration_bounds: list[float]

    def counted(self, name: str) -> dict[tuple[str, ...], float]:
        """The values of one of `lua/metrics.lua`'s counters, by their labels."""
        return {
            tuple(field.split(":")[1:]): float(value)
            for field, value in self.counters.items()
            if field.startswith(f"{name}:")
        }


class Registry:
    def __init__(self, settings: Settings) -> None:
        self.connection = AsyncConnection(settings)
        self.blobs = Blobs(Connection(settings))  # blocks: use it from threads
        self.datasets = Datasets(self)
        self.jobs = Jobs(self, settings)
        self.models = Models(self)
        self.news = News(self.connection)
        self.webhooks = Webhooks(self.connection)
        self._budget: Budget | None = None

    async def budget(self) -> Budget:
        self._budget = self._budget or await asyncio.to_thread(lambda: self.blobs.connection.budget)
        return self._budget

    async def account(self, owner: str) -> Account:
        return Account.model_validate_json(await self.connection.call("account", owner=owner))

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
        return await self._outcome(*await self._create(owner, fields, idempotency))

    async def _create(
        self, owner: str, fields: dict[str, Any], idempotency: Idempotency | None, **more: Any
    ) -> Any:
        return await self._call(
            f"create_{self.kind}",
            owner=owner,
            fields=fields,
            idempotency=idempotency,
            budget=await self._registry.budget(),
            **more,
        )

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
        self._most_queued = settings.max_queued_jobs

    async def create(
        self, owner: str, fields: dict[str, Any], idempotency: Idempotency | None
    ) -> JobRecord:
        outcome, flat = await self._create(
            owner, fields, idempotency, most_queued=self._most_queued
        )
        if outcome == "queue full":
            raise TooManyError(
                f"You have {self._most_queued:,} jobs queued, which is the limit. Wait for some to "
                "start, cancel some, or have FILONE_MAX_QUEUED_JOBS raised."
            )
        return await self._outcome(outcome, flat)

    async def cancel(self, owner: str, id: str) -> JobRecord:
        if flat := await self._call("cancel", owner=owner, id=id):
            return JobRecord.parse(flat)
        raise self._not_found(id)
