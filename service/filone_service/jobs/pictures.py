"""The plots and the report of a job that has succeeded."""

import asyncio
from functools import partial

from fastapi import Response
from fastapi.responses import HTMLResponse

from filone.errors import ConflictError, FiloneError, NotFoundError, suggestion
from filone.names import RUN_PREFIX
from filone.plots.chart import Format
from filone.plots.finished import Finished
from filone.plots.registry import PLOTS, plots_of
from filone.plots.studio import Picture, Studio
from filone.report.page import POLICY, report
from filone.store.blobs import Blob
from filone.store.parcels import read_parcel
from filone.store.records import JobRecord
from filone.store.tables import DATA, open_table
from filone_service.jobs.results import result_table, succeeded_job
from filone_service.jobs.schemas import PREFIX
from filone_service.routing import Call, resource

router = resource(PREFIX, "Jobs")

MEDIA_TYPES: dict[Format, str] = {"svg": "image/svg+xml", "png": "image/png"}
_HEADERS = {"Content-Security-Policy": POLICY, "X-Content-Type-Options": "nosniff"}
_FILE = {"schema": {"type": "string", "format": "binary"}}


@router.get(
    "/{id}/plots/{name}.{format}",
    response_class=Response,
    responses={200: {"content": dict.fromkeys(MEDIA_TYPES.values(), _FILE)}},
)
async def get_job_plot(call: Call, id: str, name: str, format: Format) -> Response:
    """The job's `result.plots` lists the names."""
    job = _finished(call, await succeeded_job(call, id))
    if name not in (names := plots_of(job.listing)):
        raise NotFoundError(f"The job has no plot '{name}'. {suggestion(name, names)}")
    with call.state.plot_turns.admit(call.owner) as places:
        picture = await _draw(call, places, job, name, format)
    return Response(picture.content, headers=_HEADERS, media_type=MEDIA_TYPES[format])


@router.get("/{id}/report", response_class=HTMLResponse)
async def get_job_report(call: Call, id: str) -> Response:
    """One page that loads nothing else: findings, warnings, plots, top rows and the spec."""
    record = await succeeded_job(call, id)
    job, dataset = _finished(call, record), await _dataset_name(call, record.spec["dataset"])

    async def picture_or_reason(places: asyncio.Semaphore, name: str) -> Picture | FiloneError:
        try:
            return await _draw(call, places, job, name, "svg")
        except ConflictError as reason:
            return reason

    names = plots_of(job.listing)
    assert record.finished_at
    write = partial(
        report, job, id=id, dataset=dataset, ended=record.finished_at, warnings=record.warnings
    )
    with call.state.plot_turns.admit(call.owner) as places:
        drawn = await asyncio.gather(*(picture_or_reason(places, name) for name in names))
        page = await call.in_thread(lambda: write(pictures=dict(zip(names, drawn, strict=True))))
    return HTMLResponse(page, headers=_HEADERS)


async def _draw(
    call: Call, places: asyncio.Semaphore, job: Finished, name: str, format: Format
) -> Picture:
    studio: Studio = call.state.studio
    async with places:
        return await asyncio.wrap_future(studio.submit(lambda: PLOTS[name].chart(job), format))


async def _dataset_name(call: Call, id: str) -> str:
    try:
        name = (await call.registry.datasets.get(call.owner, id)).name
        return name.removeprefix(RUN_PREFIX) or name
    except NotFoundError:
        return "a deleted data set"


def _finished(call: Call, job: JobRecord) -> Finished:
    assert job.result and job.blob
    blobs, result = call.registry.blobs, Blob(call.owner, job.blob)
    dataset = Blob(call.owner, job.data[job.spec["dataset"]].blob)
    return Finished(
        job.spec,
        job.result["summary"],
        job.result["tables"],
        table=lambda name: result_table(call, job, name),
        learned=lambda: read_parcel(blobs, result),
        dataset=lambda: open_table(blobs, dataset, DATA),
    )
