"""Runs the API."""

import socket

import uvicorn

from filone.settings import Settings
from filone_service.app import create_app


def run_api(settings: Settings, listener: socket.socket) -> None:
    config = uvicorn.Config(
        create_app(settings),
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than clients and proxies keep idle connections
        timeout_graceful_shutdown=2,  # event streams never end by themselves, and are resumable
    )
    uvicorn.Server(config).run([listener])
