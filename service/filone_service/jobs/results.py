"""The tables of a job that has succeeded."""

from typing import Any, NamedTuple

from fastapi import Response

from filone.errors import ConflictError, NotFoundError, suggestion
from filone.mining.algorithm import Algorithm
from filone.mining.catalogue import CATALOGUE
from filone.store.blobs import Blob
from filone.store.records import ENDED
from filone.store.tables import open_table
from filone_service.jobs.schemas import PREFIX
from filone_service.routing import Call, resource
from filone_service.tables import TABLE_ROUTE, View, table_response

router = resource(PREFIX, "Jobs")


class StoredResult(NamedTuple):
    algorithm: Algorithm[Any, Any]
    blob: Blob
    tables: list[str]


async def find_result(call: Call, id: str) -> StoredResult:
    job = await call.registry.jobs.get(call.owner, id)
    if job.result is None or job.blob is None:
        advice = "has no result" if job.status in ENDED else "has no result yet; wait for it"
        raise ConflictError(f"The job's status is {job.status}, so it {advice}.")
    return StoredResult(
        CATALOGUE[job.algorithm], Blob(call.owner, job.blob), [*job.result["tables"]]
    )


@router.get("/{id}/tables/{name}", **TABLE_ROUTE)
async def get_job_table(call: Call, id: str, name: str, view: View) -> Response:
    algorithm, blob, tables = await find_result(call, id)
    if name not in tables:
        raise NotFoundError(f"The job has no table '{name}'. {suggestion(name, tables)}")
    return await table_response(
        call, view, lambda: open_table(call.registry.blobs, blob, name, algorithm.codecs.get(name))
    )
