"""Where the service is, who may see the key, and when a request is tried again."""

import os
import random
import time
from collections.abc import Callable
from typing import Any

import httpx

from filone.client.errors import UnreachableError, refusal
from filone.client.steps import Exchange, Pause, Steps
from filone.errors import FiloneError, InvalidError

DEFAULT_URL = "http://127.0.0.1:8000"

CONNECT_SECONDS = 10
FIRST_PAUSE, LONGEST_PAUSE = 0.05, 2
PASSING_STATUSES = (429, 502, 503, 504)


class Patience:
    """Pauses that grow, for so many seconds from the first of a run of failures."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.renew()

    def renew(self) -> None:
        self._deadline: float | None = None
        self._pause = FIRST_PAUSE

    def pause_or_raise(self, error: FiloneError, at_least: float = 0) -> Pause:
        self._deadline = self._deadline or time.monotonic() + self._seconds
        # Scattered, so that clients that failed together do not return together.
        seconds = at_least + self._pause * random.uniform(0.5, 1)
        if time.monotonic() + seconds > self._deadline:
            raise error
        self._pause = min(2 * self._pause, LONGEST_PAUSE)
        return Pause(seconds)


class Session:
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 300,
        retry_seconds: float = 60,
    ) -> None:
        """The defaults are FILONE_URL and FILONE_API_KEY; that key goes to no other URL."""
        usual = os.environ.get("FILONE_URL")
        address = _address(url or usual or DEFAULT_URL)
        if key is None and (not usual or address == _address(usual)):
            key = os.environ.get("FILONE_API_KEY")
        self.url = str(address.copy_with(userinfo=b""))
        self._retry_seconds, self._has_connected = retry_seconds, False
        self._http_options: dict[str, Any] = {
            "base_url": address,
            "headers": _authorization(key) if key else {},
            "timeout": httpx.Timeout(timeout, connect=min(timeout, CONNECT_SECONDS)),
            # A proxy from the environment could read the key of a request that is not encrypted.
            "trust_env": address.scheme == "https",
            # Loading the authorities' certificates takes longer than a small job.
            "verify": address.scheme == "https",
        }

    def _send(self, method: str, path: str, **parts: Any) -> Steps[httpx.Response]:
        return self._persist(lambda: Exchange(method, path, **parts))

    def _persist(
        self, attempt: Callable[[], Exchange], patience: Patience | None = None
    ) -> Steps[httpx.Response]:
        """Every request is safe to repeat: those that create something carry an idempotency key."""
        patience, may_have_arrived = patience or Patience(self._retry_seconds), False
        while True:
            exchange = attempt()
            try:
                response: httpx.Response = yield exchange
            except httpx.TransportError as error:
                yield patience.pause_or_raise(self._unreachable(error))
            else:
                self._has_connected = True
                is_gone = exchange.method == "DELETE" and response.status_code == 404
                if response.is_success or (is_gone and may_have_arrived):
                    return response
                if response.status_code not in PASSING_STATUSES:
                    raise refusal(response)
                asked = response.headers.get("retry-after", "")
                seconds = int(asked) if asked.isdecimal() else 0
                yield patience.pause_or_raise(refusal(response), seconds)
            may_have_arrived = True

    def _unreachable(self, cause: httpx.TransportError) -> UnreachableError:
        """Raises at once for an address that never answered: it is wrong sooner than restarting."""
        error = UnreachableError(
            f"No service answers at {self.url} ({str(cause) or type(cause).__name__}). Check the "
            "address, or start one with `filone serve`."
        )
        if isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout) and not self._has_connected:
            raise error from cause
        self._has_connected = True
        return error


def _address(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.rstrip("/"))
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) >> 16:
        raise InvalidError(f"Write the service's address like {DEFAULT_URL}, not {text!r}.")
    return url


def _authorization(key: str) -> dict[str, str]:
    if not (key := key.strip()).isascii() or not key.isprintable():
        raise InvalidError("The API key has a character that no key can have; check it.")
    return {"Authorization": f"Bearer {key}".strip()}
