"""All the waiting that the client does. Its logic yields these, and a driver performs them."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple, TypeVar

import httpx

PIECE_BYTES = 1 << 20


@dataclass(frozen=True)
class Exchange:
    """A request. Gives the response, with its body read unless `receive` took it."""

    method: str
    path: str
    query: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | BinaryIO | None = None
    receive: Callable[[bytes], object] | None = None  # each piece of a success, as it comes
    silence: float | None = None  # the seconds to bear it, if not the client's usual

    def perform(self, http: httpx.Client) -> httpx.Response:
        with http.stream(**self._request(http.timeout, _pieces)) as response:
            if self.receive and response.is_success:
                for piece in response.iter_bytes():
                    self.receive(piece)
            else:
                response.read()
        return response

    async def perform_async(self, http: httpx.AsyncClient) -> httpx.Response:
        async with http.stream(**self._request(http.timeout, _pieces_async)) as response:
            if self.receive and response.is_success:
                async for piece in response.aiter_bytes():
                    self.receive(piece)
            else:
                await response.aread()
        return response

    def _request(self, usual: httpx.Timeout, pieces: Callable[[BinaryIO], Any]) -> dict[str, Any]:
        return {
            "method": self.method,
            "url": self.path,
            "params": {name: value for name, value in self.query.items() if value is not None},
            "headers": self.headers,
            "content": self.body if isinstance(self.body, bytes | None) else pieces(self.body),
            "timeout": httpx.Timeout(self.silence or usual.read, connect=usual.connect),
        }


def _pieces(file: BinaryIO) -> Iterator[bytes]:
    while piece := file.read(PIECE_BYTES):
        yield piece


async def _pieces_async(file: BinaryIO) -> AsyncIterator[bytes]:
    while piece := await asyncio.to_thread(file.read, PIECE_BYTES):
        yield piece


class Pause(NamedTuple):
    seconds: float

    def perform(self, _: httpx.Client) -> None:
        time.sleep(self.seconds)

    async def perform_async(self, _: httpx.AsyncClient) -> None:
        await asyncio.sleep(self.seconds)


class Work(NamedTuple):
    """What would hold up an event loop. Gives the function's value."""

    function: Callable[[], Any]

    def perform(self, _: httpx.Client) -> Any:
        return self.function()

    async def perform_async(self, _: httpx.AsyncClient) -> Any:
        return await asyncio.to_thread(self.function)


Outcome = TypeVar("Outcome")
Steps = Generator[Exchange | Pause | Work, Any, Outcome]
