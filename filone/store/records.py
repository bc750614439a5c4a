"""What is stored about data sets, jobs and named models, apart from their rows."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Json, field_validator

from filone.errors import UnavailableError
from filone.mining.algorithm import Inputs

FORMAT = 1  # as in lua/common.lua

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ENDED: tuple[Status, ...] = ("succeeded", "failed", "cancelled")


def new_id(prefix: Literal["ds", "job", "worker"]) -> str:
    return f"{prefix}_{secrets.token_hex(10)}"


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


class ModelRecord(Record):
    """Its id is its name."""

    job: str
    algorithm: str
    spec: Json[dict[str, Any]]
    inputs: Json[Inputs]
    blob: str


class Holding(BaseModel):
    blob: str
    algorithm: str | None = None  # for a model


class JobRecord(Record):
    status: Status
    algorithm: str
    spec: Json[dict[str, Any]]
    data: Json[dict[str, Holding]]  # by id: what the job reads, held until it ends
    warnings: Json[list[str]]
    attempt: int = 0
    events: int = 0
    started_at: datetime | None = None
    first_started_at: datetime | None = None  # if it has given way for memory
    finished_at: datetime | None = None
    progress: Json[dict[str, Any]] | None = None
    timing: Json[dict[str, float]] | None = None
    error: Json[dict[str, Any]] | None = None
    result: Json[dict[str, Any]] | None = None
    inputs: Json[Inputs] | None = None  # if the result has a model
    blob: str | None = None  # the result's
    request_id: str | None = None  # of its submission
    webhook: str | None = None
    delivery: Json[dict[str, Any]] | None = None  # how its webhook has fared
    part: Json[dict[str, Any]] | None = None  # if this is a piece of another job's work
    parent_attempt: int = 0

    @property
    def running_since(self) -> float:
        """Giving way costs a job none of its age."""
        assert self.started_at
        return (self.first_started_at or self.started_at).timestamp()

    @property
    def is_rerun(self) -> bool:
        return max(self.attempt, self.parent_attempt) > 1
