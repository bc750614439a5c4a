"""What the service answers. Fields that are not named here are kept as they came."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from filone.errors import Problem

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Row = dict[str, Any]

UNDER_WAY = ("queued", "running")


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)  # a command needs few of them


class Column(Reply):
    name: str
    type: str
    missing: int
    distinct: int


class Dataset(Reply):
    id: str
    name: str
    created_at: datetime
    kind: Literal["table", "baskets"]
    rows: int
    columns: list[Column]
    reading: dict[str, Any]
    warnings: list[str]


class Algorithm(Reply):
    name: str
    description: str
    params: dict[str, Any]
    defaults: dict[str, Any]
    makes_model: bool
    example: dict[str, Any]


class Algorithms(Reply):
    algorithms: list[Algorithm]


class Schema(Reply):
    properties: dict[str, Any]


class Listing(Reply):
    next: str | None


class Progress(Reply):
    fraction: float
    message: str


class Table(Reply):
    rows: int
    columns: list[str]
    preview: list[Row]


class Result(Reply):
    summary: dict[str, Any]
    tables: dict[str, Table]
    plots: dict[str, str]


class Job(Reply):
    id: str
    algorithm: str
    status: Status
    progress: Progress
    spec: dict[str, Any]
    created_at: datetime
    timing: dict[str, float | None]
    warnings: list[str]
    error: Problem | None
    result: Result | None

    @property
    def summary(self) -> dict[str, Any]:
        """Empty until the job has succeeded."""
        return self.result.summary if self.result else {}


class Page(Reply):
    rows: list[Row]
    total: int


class Model(Reply):
    name: str
    job: str
    algorithm: str
    created_at: datetime
    inputs: dict[str, str]
