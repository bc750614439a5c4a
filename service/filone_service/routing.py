"""What every resource's routes have in common."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Annotated, Any, cast

import numpy as np
from fastapi import APIRouter, Header, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import AfterValidator, Field
from pydantic_core import from_json, to_json

from filone.errors import InvalidError, TooLargeError
from filone.names import LONGEST_NAME, checked_name
from filone.settings import MB, Settings
from filone.spec import Spec
from filone.store.registry import Idempotency, Registry
from filone.threads import Answer
from filone_service.quotas import Quotas

_MARKS = b'[{]}"'
_STEPS = bytes.maketrans(_MARKS, b"\x01\x01\xff\xff\x00")  # what each adds to the depth
_NOT_MARKS = bytes(set(range(256)) - set(_MARKS))

QUICK_BYTES = 16 << 10  # of JSON: checking more could hold up the event loop for milliseconds

IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        description="A repeat with the same key returns what the first request created.",
    ),
]


Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), AfterValidator(checked_name)]


class Call(Request):
    """A request, with its owner and the service's shared parts at hand."""

    @property
    def owner(self) -> str:
        return cast(str, self.scope["state"]["owner"])

    @property
    def settings(self) -> Settings:
        return cast(Settings, self.scope["state"]["settings"])

    @property
    def registry(self) -> Registry:
        return cast(Registry, self.scope["state"]["registry"])

    @property
    def quotas(self) -> Quotas:
        return cast(Quotas, self.scope["state"]["quotas"])

    async def in_thread(self, work: Callable[[], Answer]) -> Answer:
        """For what is too slow for the event loop."""
        return await asyncio.wrap_future(self.quotas.threads[self.owner].submit(work))

    async def in_proportion(self, size: int, work: Callable[[], Answer]) -> Answer:
        """For work on so many bytes of JSON. A thread would cost a small request more than that."""
        return work() if size <= QUICK_BYTES else await self.in_thread(work)

    async def in_threads(self, pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
        """For a download, whose pieces Starlette would make in threads that all owners share."""
        while (piece := await self.in_thread(lambda: next(pieces, None))) is not None:
            yield piece

    def stream_within(self, setting: str) -> AsyncIterator[bytes]:
        """The body, refused as soon as it is known to exceed that setting's megabytes."""
        limit = getattr(self.settings, setting)
        refusal = TooLargeError(
            f"The body is over the limit of {limit} MB. Send less, or have "
            f"FILONE_{setting.upper()} raised."
        )
        if int(self.headers.get("content-length", 0)) > limit * MB:
            raise refusal
        return _within(self.stream(), limit * MB, refusal)

    async def read_spec(self, field: Any) -> None:
        """FastAPI would validate on the event loop, but it lets a finished model through."""
        self._body = b"".join([piece async for piece in self.stream_within("max_request_mb")])
        self._json = await self.in_proportion(len(self._body), lambda: self._spec(field))

    def _spec(self, field: Any) -> Any:
        if _nests_deeper(self._body, depth := self.settings.max_request_depth):
            raise InvalidError(
                f"The body nests more than {depth} lists and objects. Flatten it, or have "
                "FILONE_MAX_REQUEST_DEPTH raised."
            )
        try:
            given = from_json(self._body, allow_inf_nan=False)
        except ValueError as error:
            raise InvalidError(f"The body is not valid JSON: {error}.") from error
        spec, errors = field.validate(given, loc=("body",))
        if errors:
            raise RequestValidationError(errors)
        return spec

    def link(self, **changes: Any) -> str:
        """This request's URL, with some query parameters changed."""
        return str(self.url.include_query_params(**changes))


async def _within(
    pieces: AsyncIterator[bytes], most: int, refusal: Exception
) -> AsyncIterator[bytes]:
    size = 0
    async for piece in pieces:
        size += len(piece)
        if size > most:
            raise refusal
        yield piece


def _nests_deeper(json: bytes, most: int) -> bool:
    if json.count(b"[") + json.count(b"{") <= most:
        return False
    unescaped = json.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(_STEPS, _NOT_MARKS), np.int8)
    is_text = np.logical_xor.accumulate(marks == 0)
    return bool(marks[~is_text].cumsum(dtype=np.int32).max(initial=0) > most)


class Route(APIRoute):
    """Reads a declared body as JSON whatever its content type, so that plain `curl -d` works."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_call(request: Request) -> Response:
            call = Call(request.scope, request.receive)
            if self.body_field:
                others = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
                request.scope["headers"] = [*others, (b"content-type", b"application/json")]
                await call.read_spec(self.body_field)
            return await handle(call)

        return handle_call


class Listing(Spec):
    limit: int = Field(100, ge=1, le=1000)
    before: int | None = Field(None, ge=1, lt=1 << 53, description="As `next` gives it.")


def resource(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route)


def json_response(content: Any, status: int = 200, location: str | None = None) -> Response:
    """Skips FastAPI's validation of replies, which the store has shaped already."""
    headers = {"Location": location} if location else None
    return Response(to_json(content, inf_nan_mode="null"), status, headers, "application/json")


def idempotency(key: str | None, *request: bytes) -> Idempotency | None:
    if key is None:
        return None
    return Idempotency(key=key, fingerprint=hashlib.sha256(b"\n".join(request)).hexdigest())
