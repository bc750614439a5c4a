"""Every setting, read from `FILONE_*` environment variables."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_cache_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from filone import machine

MB = 1 << 20
MACHINE_MB = machine.memory_bytes() // MB
DEFAULT_OWNER = "default"

_BACK_OFF = [5.0, 30, 300, 1800, 7200, 18_000, 36_000, 36_000]
_COMMAS = BeforeValidator(lambda given: given.split(",") if isinstance(given, str) else given)


def _checked_host(entry: str) -> str:
    if not re.fullmatch(r"([\w.-]+|\[[\da-f:]+\])(:\d+)?", host := entry.strip().lower(), re.ASCII):
        raise ValueError("write host,host:port, with no scheme, path or wildcard")
    return host


_Host = Annotated[str, AfterValidator(_checked_host)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FILONE_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    redis_url: str | None = Field(None, repr=False)
    api_keys: Annotated[dict[str, str], NoDecode] = Field({}, repr=False)  # key to owner
    metrics_key: str | None = Field(None, repr=False, pattern="^[!-~]+$")
    cache_dir: Path = user_cache_path("filone")
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["json", "text"] | None = None

    workers: PositiveInt = min(max(machine.cores(), 2), 8)
    threads: PositiveInt = machine.cores()
    worker_memory_mb: PositiveInt = MACHINE_MB // 2
    lease_seconds: PositiveFloat = 8
    yield_seconds: float = Field(2, gt=0, le=1e9)

    storage_mb: PositiveInt | None = None
    owner_storage_mb: PositiveInt | None = None
    max_upload_mb: PositiveInt = 2048
    max_spool_mb: PositiveInt = 8192
    max_columns: PositiveInt = 10_000
    max_request_mb: PositiveInt = 8
    max_request_depth: int = Field(100, ge=8, le=200)  # the parser goes no deeper

    max_queued_jobs: PositiveInt = 100_000
    max_requests_per_second: PositiveInt = 10_000
    max_streams: PositiveInt = 10_000

    max_job_seconds: PositiveFloat = 3600
    max_job_memory_mb: PositiveInt = MACHINE_MB // 2
    max_job_result_rows: PositiveInt = 20_000_000

    webhook_hosts: Annotated[list[_Host], NoDecode, _COMMAS] = []
    webhook_retry_seconds: Annotated[list[PositiveFloat], NoDecode, _COMMAS] = _BACK_OFF

    @property
    def owners(self) -> list[str]:
        return sorted(set(self.api_keys.values())) or [DEFAULT_OWNER]

    @field_validator("api_keys", mode="before")
    @classmethod
    def _owners_by_key(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        owners: dict[str, str] = {}
        for entry in given.split(","):
            parts = re.fullmatch(r"([\w.-]+):([!-~]+)", entry.strip(), re.ASCII)
            if not parts or parts[2] in owners:
                raise ValueError(
                    "write owner:key,owner:key, with owners made of letters, digits, '.', '_' "
                    "and '-', and no key twice"
                )
            owners[parts[2]] = parts[1]
        return owners
