"""Runs `filone serve` in a temporary folder, until standard input closes.

That happens however the parent ends, even by `kill -9`, so nothing is ever left behind.
"""

import select
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

import psutil

POLL_SECONDS = 0.05


def keep() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory(prefix="filone-run-") as folder:
        command = [sys.executable, "-P", "-m", "filone", "serve", "--port=0", "--data-dir", folder]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as serve:
            try:
                while serve.poll() is None:
                    if select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
                        break
            finally:
                serve.terminate()
                _kill_parts(serve.pid)


def _kill_parts(serve: int) -> None:
    """Their orderly stop takes seconds, to save jobs that no one will ask for."""
    with suppress(psutil.Error):
        for part in psutil.Process(serve).children():
            if {"worker", "api"} & set(part.cmdline()):
                part.kill()


if __name__ == "__main__":
    keep()
