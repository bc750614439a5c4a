"""The tables of a job that has succeeded."""

from fastapi import Response

from filone.errors import ConflictError, NotFoundError, suggestion
from filone.mining.catalogue import CATALOGUE
from filone.store.blobs import Blob
from filone.store.records import ENDED, JobRecord
from filone.store.tables import open_table
from filone_service.jobs.schemas import PREFIX
from filone_service.routing import Call, resource
from filone_service.tables import TABLE_ROUTE, View, table_response

router = resource(PREFIX, "Jobs")


async def succeeded_job(call: Call, id: str) -> JobRecord:
    job = await call.registry.jobs.get(call.owner, id)
    if job.status != "succeeded":
        advice = "has no result" if job.status in ENDED else "has no result yet; wait for it"
        raise ConflictError(f"The job's status is {job.status}, so it {advice}.")
    return job


@router.get("/{id}/tables/{name}", **TABLE_ROUTE)
async def get_job_table(call: Call, id: str, name: str, view: View) -> Response:
    job = await succeeded_job(call, id)
    assert job.result and job.blob
    if name not in job.result["tables"]:
        advice = suggestion(name, job.result["tables"])
        raise NotFoundError(f"The job has no table '{name}'. {advice}")
    blob, codec = Blob(call.owner, job.blob), CATALOGUE[job.algorithm].codecs.get(name)
    return await table_response(
        call, view, lambda: open_table(call.registry.blobs, blob, name, codec)
    )
