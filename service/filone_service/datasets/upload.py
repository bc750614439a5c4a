"""From a request's body to a stored data set."""

import asyncio
import hashlib
import tempfile
from pathlib import Path
from typing import Any

import anyio.to_thread
from pydantic_core import to_json

from filone.data.readers.ingest import ingest
from filone.data.readers.intake import Sink
from filone.data.readers.options import ReadLimits, ReadOptions
from filone.settings import MB, Settings
from filone.store.blobs import Blob
from filone.store.records import DatasetRecord, new_id
from filone_service.datasets.schemas import UploadOptions
from filone_service.datasets.space import Space
from filone_service.datasets.spool import spool
from filone_service.datasets.writer import RowWriter
from filone_service.quotas import READERS
from filone_service.routing import Call, idempotency

_READERS = anyio.CapacityLimiter(READERS)


async def upload(call: Call, options: UploadOptions, key: str | None) -> DatasetRecord:
    datasets, id = call.registry.datasets, new_id("ds")
    folder = tempfile.TemporaryDirectory(prefix="filone-upload-")
    path = Path(folder.name) / "upload"
    writer = RowWriter(call.registry.blobs, Blob(call.owner, id))
    space = Space(call.owner, call.settings)
    try:
        await spool(call, path, space)
        digest = await asyncio.to_thread(_digest, path) if key else b""
        request = idempotency(key, digest, to_json(options))
        if earlier := await datasets.replay(call.owner, request):
            return earlier
        async with call.quotas.uploads[call.owner]:
            fields = await anyio.to_thread.run_sync(
                _read_and_store, path, options, call.settings, writer, limiter=_READERS
            )
        fields |= {"id": id, "name": options.name or id}
        return await datasets.create(call.owner, fields, request)
    finally:
        space.release()
        await asyncio.to_thread(folder.cleanup)
        await asyncio.to_thread(writer.close)


def warm_up_readers() -> None:
    """Their libraries' first call costs most of a second, which no user should wait for."""
    with tempfile.TemporaryDirectory(prefix="filone-upload-") as folder:
        path = Path(folder) / "upload"
        path.write_text("day,shop,sold\n2024-01-31,Zürich,1.5\n2024-02-01,Bern,2\n", "utf-8")
        ingest(path, ReadOptions(), ReadLimits(MB, 10), Sink())


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _read_and_store(
    path: Path, options: UploadOptions, settings: Settings, writer: RowWriter
) -> dict[str, Any]:
    limits = ReadLimits(settings.max_upload_mb * MB, settings.max_columns)
    ingested = ingest(path, ReadOptions(**options.model_dump(exclude={"name"})), limits, writer)
    blob = writer.finish([column.name for column in ingested.profile.columns])
    fields = {name: to_json(part).decode() for name, part in ingested._asdict().items()}
    return fields | {"blob": blob.id}
