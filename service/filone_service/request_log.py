"""Gives each request an id, and logs how it was answered. Never its headers, query or body."""

import logging
import re
import secrets
import time

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from filone import logs

log = logging.getLogger(__name__)

_USABLE_ID = re.compile(r"[\w.:=/+-]{1,128}", re.ASCII)


class RequestLog:
    """Wraps the whole application, so that it sees the answer to a fault too."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given, began, status = Headers(scope=scope).get("x-request-id", ""), time.monotonic(), 0
        id = given if _USABLE_ID.fullmatch(given) else f"req_{secrets.token_hex(10)}"
        scope["state"]["request_id"] = id

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", id.encode())]
            await send(message)

        with logs.about(request_id=id, method=scope["method"], path=scope["path"]):
            try:
                await self._app(scope, receive, send_with_id)
            except Exception:
                log.exception("The request met a fault")
            if log.isEnabledFor(level := _level(scope, status)):
                seconds = round(time.monotonic() - began, 4)
                logs.note(owner=scope["state"].get("owner"), status=status, seconds=seconds)
                log.log(level, "Request")
        return None


def _level(scope: Scope, status: int) -> int:
    """Reads, predictions and probes come by the thousand, as do those over a limit."""
    is_read = scope["method"] == "GET" or scope["path"].endswith("/predict")
    is_routine = (is_read and status < 400) or status == 429 or scope["path"] == "/readyz"
    return logging.DEBUG if is_routine else logging.INFO
