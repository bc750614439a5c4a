"""The API's listening socket, which stays on loopback unless there are keys."""

import ipaddress
import socket

from filone.errors import FiloneError
from filone.settings import Settings


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def listen(host: str, port: int, settings: Settings) -> socket.socket:
    if not settings.api_keys and not is_loopback(host):
        raise FiloneError(
            f"Without API keys, anyone who reaches {host or 'this machine'} could read all data. "
            "Set FILONE_API_KEYS=owner:key, or listen on 127.0.0.1."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise FiloneError(
            f"Cannot listen on {host} port {port}: {error}. Choose another --host or --port."
        ) from error
