"""Every setting, read from `FILONE_*` environment variables."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

import psutil
from platformdirs import user_cache_path
from pydantic import Field, PositiveFloat, PositiveInt, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

MB = 1 << 20


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FILONE_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    redis_url: str | None = Field(None, repr=False)
    api_keys: Annotated[dict[str, str], NoDecode] = Field({}, repr=False)  # key to owner
    cache_dir: Path = user_cache_path("filone")

    workers: PositiveInt = min(max(_cores(), 2), 8)
    threads: PositiveInt = _cores()
    lease_seconds: PositiveFloat = 8

    storage_mb: PositiveInt | None = None
    max_upload_mb: PositiveInt = 2048
    max_columns: PositiveInt = 10_000
    max_request_mb: PositiveInt = 8

    max_job_seconds: PositiveFloat = 3600
    max_job_memory_mb: PositiveInt = psutil.virtual_memory().total // MB // 2
    max_job_result_rows: PositiveInt = 20_000_000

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
