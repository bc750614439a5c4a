"""A model as a PMML download."""

import asyncio
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO

from fastapi import Response
from fastapi.responses import StreamingResponse

from filone.pmml import as_pmml
from filone.settings import MB
from filone.store.blobs import Blob
from filone.store.parcels import StoredModel
from filone.store.records import ModelRecord
from filone_service.routing import Call
from filone_service.turns import Turns

MEDIA_TYPE = "text/xml"

WRITERS = 2  # a million rules take hundreds of megabytes to order

_THREADS = ThreadPoolExecutor(WRITERS, "pmml")
_TURNS = Turns("PMML exports", WRITERS)


async def pmml_response(call: Call, record: ModelRecord) -> Response:
    """Spooled first, so that a refusal can still be one, and a slow reader holds no memory."""

    def spool() -> IO[bytes]:
        blob = Blob(call.owner, record.blob)
        model = StoredModel.read(call.registry.blobs, blob, record.algorithm)
        file = tempfile.TemporaryFile()  # noqa: SIM115 (it has no name, so it goes with the object)
        file.writelines(as_pmml(record.id, record.algorithm, model.learned, model.tables))
        return file

    with _TURNS.admit(call.owner) as places:
        async with places:
            file = await asyncio.wrap_future(_THREADS.submit(spool))
    headers = {"Content-Length": str(file.tell()), "Content-Disposition": "attachment"}
    return StreamingResponse(_pieces(file), headers=headers, media_type=MEDIA_TYPE)


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(MB):
            yield piece
