import json
import re
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any

from fastapi import Body, Header, Query, Response
from pydantic_core import from_json

from filone import logs
from filone.errors import ConflictError
from filone.mining.catalogue import CATALOGUE
from filone.names import is_id
from filone.store.records import ENDED
from filone_service.algorithms import example_job
from filone_service.jobs.events import wait_for_end
from filone_service.jobs.schemas import PREFIX, AnyJobSpec, Job, JobList, JobListing, show_job
from filone_service.jobs.submission import checked_fields
from filone_service.routing import Call, IdempotencyKey, idempotency, json_response, resource

router = resource(PREFIX, "Jobs")

LONGEST_WAIT = 3600

Prefer = Annotated[
    str,
    Header(
        alias="Prefer", description="`wait=N` holds the reply up to N seconds for the job's end."
    ),
]
_EXAMPLES: dict[str, Any] = {name: {"value": example_job(name)} for name in CATALOGUE}


@router.post(
    "",
    status_code=202,
    response_model=Job,
    responses={200: {"model": Job, "description": "The job ended within the wait"}},
)
async def submit_job(
    call: Call,
    spec: Annotated[AnyJobSpec, Body(openapi_examples=_EXAMPLES)],
    prefer: Prefer = "",
    key: IdempotencyKey = None,
) -> Response:
    jobs, wait = call.registry.jobs, _wait_seconds(prefer)
    body = await call.body() if key else b""
    request = idempotency(key, body and await call.in_proportion(len(body), lambda: _sorted(body)))
    with _room_to_wait(call, wait):
        job = await jobs.replay(call.owner, request)
        job = job or await jobs.create(call.owner, await checked_fields(call, spec), request)
        logs.note(job_id=job.id)
        job = await wait_for_end(call, job, wait)
    status = 200 if wait and job.status in ENDED else 202
    return json_response(show_job(job), status, f"{PREFIX}/{job.id}")


@router.get("", response_model=JobList)
async def list_jobs(call: Call, listing: Annotated[JobListing, Query()]) -> Response:
    """Newest first."""
    if listing.dataset and not is_id(listing.dataset):
        listing.dataset = (await call.registry.datasets.get(call.owner, listing.dataset)).id
    jobs, before = await call.registry.jobs.page(call.owner, **dict(listing))
    following = before and call.link(before=before)
    return json_response({"jobs": list(map(show_job, jobs)), "next": following})


@router.get("/{id}", response_model=Job)
async def get_job(call: Call, id: str, prefer: Prefer = "") -> Response:
    with _room_to_wait(call, wait := _wait_seconds(prefer)):
        job = await wait_for_end(call, await call.registry.jobs.get(call.owner, id), wait)
    return json_response(show_job(job))


@router.post("/{id}/cancel", response_model=Job)
async def cancel_job(call: Call, id: str) -> Response:
    """A running job stops within a second."""
    job = await call.registry.jobs.cancel(call.owner, id)
    if job.status != "cancelled":
        raise ConflictError(f"The job has already {job.status}. To remove it, use DELETE.")
    return json_response(show_job(job))


@router.delete("/{id}", status_code=204)
async def delete_job(call: Call, id: str) -> None:
    """Cancels it first, if it has not ended."""
    await call.registry.jobs.delete(call.owner, id)


def _sorted(body: bytes) -> bytes:
    """A repeat may differ in its spaces and the order of its fields."""
    return json.dumps(from_json(body), sort_keys=True).encode()


def _room_to_wait(call: Call, seconds: float) -> AbstractContextManager[None]:
    return call.quotas.stream(call.owner) if seconds else nullcontext()


def _wait_seconds(prefer: str) -> float:
    found = re.search(r'(?:^|[,;])\s*wait\s*=\s*"?(\d+(?:\.\d+)?)', prefer, re.IGNORECASE)
    return min(float(found[1]), LONGEST_WAIT) if found else 0
