"""The tables of a job that has succeeded."""

from functools import partial
from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from filone.errors import ConflictError, InvalidError, NotFoundError, suggestion
from filone.mining.catalogue import CATALOGUE
from filone.store.blobs import Blob
from filone.store.parcels import read_parcel
from filone.store.records import ENDED, JobRecord
from filone.store.tables import open_table
from filone.tables.table import Table
from filone_service.jobs.schemas import PREFIX
from filone_service.routing import Call, resource
from filone_service.tables import TABLE_ROUTE, TableView, table_response

router = resource(PREFIX, "Jobs")


RECUT = ("assignments", "clusters", "profiles")


class ResultView(TableView):
    k: int | None = Field(
        None, ge=1, description="Cuts a dendrogram again, into this many clusters."
    )
    height: float | None = Field(None, ge=0, description="Cuts a dendrogram again, at this height.")


async def succeeded_job(call: Call, id: str) -> JobRecord:
    job = await call.registry.jobs.get(call.owner, id)
    if job.status != "succeeded":
        advice = "has no result" if job.status in ENDED else "has no result yet; wait for it"
        raise ConflictError(f"The job's status is {job.status}, so it {advice}.")
    return job


def result_table(call: Call, job: JobRecord, name: str) -> Table:
    """Blocks: call it from a thread."""
    assert job.blob
    codec = CATALOGUE[job.algorithm].codecs.get(name)
    return open_table(call.registry.blobs, Blob(call.owner, job.blob), name, codec)


@router.get("/{id}/tables/{name}", **TABLE_ROUTE)
async def get_job_table(
    call: Call, id: str, name: str, view: Annotated[ResultView, Query()]
) -> Response:
    job = await succeeded_job(call, id)
    assert job.result and job.blob
    if name not in job.result["tables"]:
        advice = suggestion(name, job.result["tables"])
        raise NotFoundError(f"The job has no table '{name}'. {advice}")
    algorithm, stored = CATALOGUE[job.algorithm], partial(result_table, call, job)
    blobs, blob = call.registry.blobs, Blob(call.owner, job.blob)
    if view.k is None and view.height is None:
        return await table_response(call, view, lambda: stored(name))
    if (recut := algorithm.recut) is None or name not in RECUT or None not in (view.k, view.height):
        raise InvalidError(
            f"Either k or height cuts a dendrogram again, for {', '.join(RECUT)} of `agnes` or "
            "`diana`. To filter on a column of that name, write k.eq or height.eq."
        )
    return await table_response(
        call, view, lambda: recut(read_parcel(blobs, blob), stored, name, view.k, view.height)
    )
