from datetime import datetime
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, Discriminator, Field

from filone.errors import Problem
from filone.jobs import SPEC_MODELS, JobSpec
from filone.plots.registry import plots_of
from filone.store.records import JobRecord, Status
from filone_service.routing import Listing

PREFIX = "/v1/jobs"

if TYPE_CHECKING:
    AnyJobSpec = JobSpec
else:
    AnyJobSpec = Annotated[reduce(or_, SPEC_MODELS.values()), Discriminator("algorithm")]


class JobListing(Listing):
    status: Status | None = None
    algorithm: str | None = None
    dataset: str | None = Field(None, description="An id, or a name for the newest upload of it.")


class Fitness(BaseModel):
    generation: int
    best: float | None
    mean: float | None


class Progress(BaseModel):
    fraction: float
    message: str
    fitness: Fitness | None = Field(None, description="Only from evolutionary algorithms.")


class Timing(BaseModel):
    """Seconds; null until known."""

    queued: float | None
    loading: float | None
    mining: float | None
    storing: float | None


class ResultTable(BaseModel):
    rows: int
    columns: list[str]
    href: str
    preview: list[dict[str, Any]] = Field(description="The ten most telling rows.")


class JobResult(BaseModel):
    summary: dict[str, Any]
    tables: dict[str, ResultTable]
    plots: dict[str, str] = Field(description="By name, its address. `.png` may replace `.svg`.")


class Job(BaseModel):
    """`typed_jobs.py` narrows `spec` and `result` by algorithm."""

    id: str
    algorithm: str
    status: Status
    progress: Progress
    spec: AnyJobSpec = Field(description="With every default filled in.")
    attempts: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    timing: Timing
    warnings: list[str]
    error: Problem | None
    result: JobResult | None


class JobList(BaseModel):
    jobs: list[Job]
    next: str | None


def show_job(job: JobRecord) -> dict[str, Any]:
    queued = job.started_at and (job.started_at - job.created_at).total_seconds()
    result = job.result and {
        "summary": job.result["summary"],
        "tables": {
            name: {"href": f"{PREFIX}/{job.id}/tables/{name}", **table}
            for name, table in job.result["tables"].items()
        },
        "plots": {
            name: f"{PREFIX}/{job.id}/plots/{name}.svg" for name in plots_of(job.result["tables"])
        },
    }
    return {
        "id": job.id,
        "algorithm": job.algorithm,
        "status": job.status,
        "progress": job.progress or {"fraction": 0.0, "message": job.status.capitalize()},
        "spec": job.spec,
        "attempts": job.attempt,
        "created_at": job.created_at,
        "started_at": job.started_at,
        "finished_at": job.finished_at,
        "timing": {**dict.fromkeys(Timing.model_fields), "queued": queued, **(job.timing or {})},
        "warnings": job.warnings,
        "error": job.error,
        "result": result,
    }
