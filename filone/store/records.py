"""What is stored about data sets and jobs, apart from their rows."""

import re
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Json, field_validator

from filone.errors import UnavailableError

FORMAT = 1  # as in lua/common.lua

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ENDED: tuple[Status, ...] = ("succeeded", "failed", "cancelled")


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"


def is_id(text: str, prefix: str) -> bool:
    return bool(re.fullmatch(prefix + "_[0-9a-f]{20}", text))


class Record(BaseModel):
    format: int
    id: str
    created_at: datetime

    @field_validator("format")
    @classmethod
    def _known(cls, version: int) -> int:
        if version > FORMAT:
            raise UnavailableError("A newer Filone stored this record; upgrade to read it.")
        return version

    @classmethod
    def parse(cls, flat: Sequence[Any]) -> Self:
        """From a hash as a script returns it: names and values in turn."""
        text = [part.decode() if isinstance(part, bytes) else part for part in flat]
        return cls.model_validate(dict(zip(text[::2], text[1::2], strict=True)))


class DatasetRecord(Record):
    name: str
    blob: str
    profile: Json[dict[str, Any]]
    reading: Json[dict[str, Any]]
    warnings: Json[list[str]]


class JobRecord(Record):
    status: Status
    algorithm: str
    spec: Json[dict[str, Any]]
    data: str  # the data set's blob, which the job holds until it ends
    warnings: Json[list[str]]
    attempt: int = 0
    events: int = 0
    started_at: datetime | None = None
    finished_at: datetime | None = None
    progress: Json[dict[str, Any]] | None = None
    timing: Json[dict[str, float]] | None = None
    error: Json[dict[str, Any]] | None = None
    result: Json[dict[str, Any]] | None = None
    blob: str | None = None  # the result's
