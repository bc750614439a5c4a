"""A job's log of events: as server-sent events, and for requests that wait for its end."""

import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import Depends, Header, Request, Response
from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event

from filone.store.connection import AWAY
from filone.store.records import ENDED, JobRecord
from filone_service.jobs.schemas import PREFIX
from filone_service.routing import Call, resource

router = resource(PREFIX, "Jobs")

KEEPALIVE_SECONDS = 15

_EVENT = {
    "type": "object",
    "description": "Each event. Its data is the job's `id` and `status`, or the job's `progress`.",
    "required": ["id", "event", "data"],
    "properties": {
        "id": {"type": "string"},
        "event": {"enum": ["status", "progress"]},
        "data": {"type": "string", "contentMediaType": "application/json"},
    },
}


async def _count_stream(request: Request) -> AsyncIterator[None]:
    with request.state.quotas.stream(request.state.owner):
        yield


@router.get(
    "/{id}/events",
    dependencies=[Depends(_count_stream)],
    response_class=Response,
    responses={
        200: {"content": {EventSourceResponse.media_type: {"schema": _EVENT}}},
        204: {"description": "The job has ended, and the client has had every event"},
    },
)
async def stream_job_events(
    call: Call, id: str, last_event: Annotated[int, Header(alias="Last-Event-ID", ge=0)] = 0
) -> Response:
    """`status` and `progress` events from the job's start, or after `Last-Event-ID`, to its end."""
    job = await call.registry.jobs.get(call.owner, id)
    if job.status in ENDED and last_event >= job.events:
        return Response(status_code=204)  # tells a browser to stop reconnecting
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return EventSourceResponse(_follow(call, id, min(last_event, job.events)), headers=headers)


async def _follow(call: Call, id: str, after: int) -> AsyncIterator[bytes]:
    spoke = time.monotonic()
    async with aclosing(call.registry.news.follow(call.owner, id, after)) as events:
        async for event in events:
            if event:
                yield format_sse_event(data_str=event.data, event=event.name, id=str(event.number))
            elif time.monotonic() - spoke > KEEPALIVE_SECONDS:
                spoke = time.monotonic()
                yield KEEPALIVE_COMMENT


async def wait_for_end(call: Call, job: JobRecord, seconds: float) -> JobRecord:
    """The job as soon as it has ended, or as it is after `seconds` or when the API stops."""
    if job.status in ENDED or not seconds:
        return job
    news = call.registry.news.follow(call.owner, job.id, job.events, seconds)
    async with aclosing(news) as events:
        async for event in events:
            if not event and await call.is_disconnected():
                break
    with suppress(*AWAY):  # a 503 would tell the client that an accepted job was not
        job = await call.registry.jobs.get(call.owner, job.id)
    return job
