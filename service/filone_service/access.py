"""Decides whose request this is, before any of its body is read."""

import hashlib
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from filone.errors import FiloneError, ForbiddenError, UnauthorizedError
from filone.listening import is_loopback
from filone.settings import DEFAULT_OWNER, Settings
from filone_service.problems import problem_response

OPEN_PATHS = {"/", "/healthz", "/readyz", "/docs", "/openapi.json"}
METRICS_PATH = "/metrics"
OPERATOR = "*"  # who holds the metrics key; no owner can be called that


class AccessControl:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        # Looked up by digest, so that the time taken tells nothing about any key.
        self._owners = {_digest(key): owner for key, owner in settings.api_keys.items()}
        self._operator = {_digest(settings.metrics_key): OPERATOR} if settings.metrics_key else {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            path, state = scope["path"], scope["state"]
            try:
                state["owner"] = self._owner(path, Headers(scope=scope))
                if path not in OPEN_PATHS:
                    state["quotas"].admit_request(state["owner"])
            except FiloneError as error:
                return await problem_response(error.problem)(scope, receive, send)
        return await self._app(scope, receive, send)

    def _owner(self, path: str, headers: Headers) -> str | None:
        if not self._owners:
            _refuse_foreign(headers)
            return DEFAULT_OWNER
        if path in OPEN_PATHS:
            return None
        scheme, _, key = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise UnauthorizedError("Send your API key as the header 'Authorization: Bearer KEY'.")
        known = self._owners | self._operator if path == METRICS_PATH else self._owners
        if owner := known.get(_digest(key.strip())):
            return owner
        raise UnauthorizedError("That key is not in this service's FILONE_API_KEYS; check it.")


def _refuse_foreign(headers: Headers) -> None:
    """Without keys, any web page could otherwise reach the service through its user's browser."""
    urls = {"Host": "//" + headers.get("host", ""), "Origin": headers.get("origin", "//localhost")}
    for header, url in urls.items():
        try:
            host = urlsplit(url).hostname or ""
        except ValueError:
            host = ""
        if not is_loopback(host):
            raise ForbiddenError(
                f"The {header} header names another machine, and without API keys the service "
                "answers only to localhost. Set FILONE_API_KEYS to serve others."
            )


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()
