"""Runs the API."""

import contextlib
import resource
import socket

import uvicorn

from filone.settings import Settings
from filone_service.app import create_app
from filone_service.request_log import RequestLog

OPEN_FILES = 1 << 16  # each event stream is one, and shells often allow only 256 or 1,024


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Event streams close and waiting requests are answered, instead of being cut off."""
        self.lifespan.state["registry"].news.close()
        await super().shutdown(sockets)


def _keep_freed_buffers() -> None:
    """Or each piece of an upload or download would be built in memory mapped afresh.

    glibc reuses blocks up to the largest size that it has freed, if under 32 MB: see mallopt(3).
    """
    bytes(30 << 20)


def run_api(settings: Settings, listener: socket.socket) -> None:
    _keep_freed_buffers()
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError):  # macOS may allow fewer than it says
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(most, OPEN_FILES)), most))
    config = uvicorn.Config(
        RequestLog(create_app(settings)),
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than clients and proxies keep idle connections
        timeout_graceful_shutdown=8,  # for uploads and downloads; Docker waits ten
    )
    _Server(config).run([listener])
