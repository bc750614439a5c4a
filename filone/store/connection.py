"""Connections to Redis, and calls to the operations in `lua/`."""

from functools import cached_property
from importlib.resources import files
from typing import Any

import redis
import redis.asyncio
import redis.asyncio.retry
import redis.retry
from pydantic import BaseModel
from pydantic_core import to_json
from redis.backoff import ConstantBackoff
from redis.connection import DefaultParser

from filone.settings import MB, Settings

# A server that is up but cannot serve (a primary that a failover demoted, say) counts as away. So
# its connections are dropped too, and new ones reach whichever server then has its address.
_CANNOT_SERVE = ("READONLY", "MASTERDOWN", "NOREPLICAS", "MISCONF", "BUSY", "UNBLOCKED")
DefaultParser.EXCEPTION_CLASSES.update(dict.fromkeys(_CANNOT_SERVE, redis.ConnectionError))

#: What any call raises while Redis is away or still loading.
AWAY = (redis.ConnectionError, redis.TimeoutError)
FULL = redis.OutOfMemoryError  # within the budget, only if something else fills the server

_LUA = files("filone.store") / "lua"
_PARTS = """common blobs records datasets models metrics webhooks
    broker jobs leases parts checkpoints fairness"""
_SCRIPT = "\n".join(
    [
        *((_LUA / f"{part}.lua").read_text("utf-8") for part in _PARTS.split()),
        "return ops[ARGV[1]](cjson.decode(ARGV[2]))",
    ]
)
_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 2, "max_connections": 10_000}


def key(owner: str, *parts: str) -> str:
    return ":".join(("filone:owner", owner, *parts))


class Budget(BaseModel):
    """The bytes that may be stored."""

    total: int
    owner: int


class Connection:
    """For threads and workers. A `patient` one waits for as long as Redis is away or full."""

    def __init__(self, settings: Settings, *, patient: bool = False) -> None:
        assert settings.redis_url
        self.settings = settings
        retry = redis.retry.Retry(ConstantBackoff(0.1), -1 if patient else 1)
        retry.update_supported_errors([FULL] if patient else [])
        self.redis = redis.Redis.from_url(
            settings.redis_url, retry=retry, socket_timeout=20, socket_read_size=MB // 4, **_OPTIONS
        )
        self._script = self.redis.register_script(_SCRIPT)

    def call(self, operation: str, *binary: Any, **arguments: Any) -> Any:
        return self._script(args=[*_encode(operation, arguments), *binary])

    def is_away(self) -> bool:
        try:
            self.redis.delete("filone:nothing")  # a write, since a replica would answer a ping
        except AWAY:
            return True
        return False

    @cached_property
    def budget(self) -> Budget:
        """Always well below what makes Redis refuse writes."""
        memory: Any = self.redis.info("memory")
        asked = (self.settings.storage_mb or 0) * MB or memory.get("total_system_memory", 0) // 4
        total = min(filter(None, (asked, memory.get("maxmemory", 0) // 2)), default=1024 * MB)
        share = (self.settings.owner_storage_mb or 0) * MB or total // len(self.settings.owners)
        return Budget(total=total, owner=min(share, total))


class AsyncConnection:
    """For the API's event loop. A Redis that is silent for five seconds counts as away."""

    def __init__(self, settings: Settings) -> None:
        assert settings.redis_url
        retry = redis.asyncio.retry.Retry(ConstantBackoff(0.1), 1, (redis.ConnectionError,))
        self.redis = redis.asyncio.Redis.from_url(
            settings.redis_url, retry=retry, socket_timeout=5, decode_responses=True, **_OPTIONS
        )
        self._script = self.redis.register_script(_SCRIPT)

    async def call(self, operation: str, **arguments: Any) -> Any:
        return await self._script(args=_encode(operation, arguments))


def _encode(operation: str, arguments: dict[str, Any]) -> list[str | bytes]:
    """Lua's JSON null is truthy, so absent arguments are left out."""
    return [operation, to_json({k: v for k, v in arguments.items() if v is not None})]
