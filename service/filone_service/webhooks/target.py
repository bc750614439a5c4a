"""Where a webhook may go."""

import httpx

from filone.errors import InvalidError
from filone.settings import Settings

_PORTS = {"http": 80, "https": 443}


def allowed_target(text: str, settings: Settings) -> httpx.URL:
    """Parsed by the library that will connect, so the host that is checked is the one reached."""
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL as error:
        raise InvalidError(f"webhook: this is not a URL ({error}).") from error
    if url.scheme not in _PORTS or not url.raw_host or not 0 <= (url.port or 0) < 1 << 16:
        raise InvalidError("webhook: give a URL such as https://hooks.example.com/filone.")
    if url.userinfo:
        raise InvalidError("webhook: leave the password out of the URL, and verify the signature.")
    name = url.raw_host.decode().lower()
    host = f"[{name}]" if ":" in name else name
    port = _PORTS[url.scheme] if url.port is None else url.port
    if {host, f"{host}:{port}"}.isdisjoint(settings.webhook_hosts):
        raise InvalidError(
            f"webhook: this service does not call {host}:{port}. Have that added to "
            "FILONE_WEBHOOK_HOSTS."
        )
    return url
