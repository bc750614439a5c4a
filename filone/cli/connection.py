"""Finds the service for a command: the one named, or the one on this machine."""

import os

from filone.client import Client, UnexpectedReplyError, UnreachableError
from filone.client.session import DEFAULT_URL
from filone.errors import FiloneError

PROBE_SECONDS = 5


def local_url() -> str:
    return os.environ.get("FILONE_LOCAL_URL") or DEFAULT_URL


def running_service(url: str | None) -> Client | None:
    """None if no service is named, and what is at the local address is not Filone."""
    if named := url or os.environ.get("FILONE_URL"):
        return Client(named)
    return Client(local_url()) if _is_filone(local_url()) else None


def _is_filone(url: str) -> bool:
    """Many programs use that port, and they must see neither key nor data."""
    with Client(url, key="", timeout=PROBE_SECONDS, retry_seconds=0) as client:
        try:
            client.dataset("ds_" + 20 * "0")
        except (UnreachableError, UnexpectedReplyError):
            pass
        except FiloneError:
            return True
    return False
