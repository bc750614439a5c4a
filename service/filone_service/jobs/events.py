"""A job's log of events, as server-sent events."""

import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Header, Response
from fastapi.sse import KEEPALIVE_COMMENT, EventSourceResponse, format_sse_event

from filone.errors import NotFoundError
from filone.store.connection import AWAY
from filone.store.records import ENDED
from filone_service.jobs.schemas import PREFIX
from filone_service.routing import Call, resource

router = resource(PREFIX, "Jobs")

KEEPALIVE_SECONDS = 15


@router.get(
    "/{id}/events",
    response_class=Response,
    responses={
        200: {"content": {EventSourceResponse.media_type: {"schema": {"type": "string"}}}},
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
    while True:
        try:
            events = await call.registry.jobs.events(call.owner, id, after, KEEPALIVE_SECONDS)
        except NotFoundError:
            return
        except AWAY:
            events = []  # the log outlives the outage, so the stream can too
        for event in events:
            after, spoke = event.number, time.monotonic()
            yield format_sse_event(data_str=event.data, event=event.name, id=str(event.number))
            if event.is_last:
                return
        if time.monotonic() - spoke > KEEPALIVE_SECONDS:
            spoke = time.monotonic()
            yield KEEPALIVE_COMMENT
