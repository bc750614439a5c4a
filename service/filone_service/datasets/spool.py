"""Takes an upload's body to a file on disk."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator
from pathlib import Path
from typing import cast

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from filone.errors import InvalidError
from filone.settings import MB
from filone_service.datasets.space import Space
from filone_service.routing import Call

WRITE_BYTES = 2 * MB
_STRIPPED_BY_CURL = re.compile(rb"[\n\r\0]")


async def spool(call: Call, path: Path, space: Space) -> None:
    content_type = call.headers.get("content-type", "").lower()
    announced = int(call.headers.get("content-length", 0))
    pieces = space.taken_by(call.stream_within("max_upload_mb"), announced)
    if content_type.startswith("multipart/form-data"):
        pieces = _file_part(call, pieces)
    elif content_type.startswith("application/x-www-form-urlencoded"):
        pieces = _unless_stripped(pieces)
    with path.open("wb") as file:
        waiting: list[bytes] = []
        size = 0
        async for piece in pieces:
            waiting.append(piece)
            size += len(piece)
            if size >= WRITE_BYTES:
                await asyncio.to_thread(file.writelines, waiting)
                waiting, size = [], 0
        file.writelines(waiting)


async def _file_part(call: Call, body: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    advice = "Send one part named 'file', as curl -F file=@data.csv does, and options in the URL."
    parser = MultiPartParser(call.headers, cast(AsyncGenerator[bytes], body), max_files=1)
    try:
        form = await parser.parse()
    except (MultiPartException, ValueError) as error:
        raise InvalidError(f"The multipart body cannot be read: {error} {advice}") from error
    try:
        file = form.get("file")
        if not isinstance(file, UploadFile) or len(form) > 1:
            raise InvalidError(f"The multipart body has the parts {list(form)[:10]}. {advice}")
        while piece := await file.read(WRITE_BYTES):
            yield piece
    finally:
        await form.close()


async def _unless_stripped(body: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """`curl -d @file` drops line breaks, which only JSON survives."""
    start, intact = b"", False
    async for piece in body:
        start = start or piece.lstrip()[:1]
        intact = intact or start in (b"[", b"{") or bool(_STRIPPED_BY_CURL.search(piece))
        yield piece
    if start and not intact:
        raise InvalidError(
            "The body has no line break, as happens when curl -d strips them. Send the file with "
            "curl --data-binary @FILE; if it really is one line, end it with a line break."
        )
