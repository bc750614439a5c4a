"""A child process that is restarted when it exits, and never outlives its parent."""

import contextlib
import ctypes
import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence

log = logging.getLogger(__name__)

RESTART_SECONDS = 1  # between starts, so that a part that cannot run does not spin
STOP_SECONDS = 15
_PR_SET_PDEATHSIG = 1


class Part:
    def __init__(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str],
        files: Sequence[int],
    ) -> None:
        self.name = name
        self._command, self._environment, self._files = command, environment, files
        self._start()

    def _start(self) -> None:
        self._started = time.monotonic()
        # Its own session: Ctrl-C reaches only the parent, which stops the parts in order.
        self._process = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            pass_fds=self._files,
            start_new_session=True,
            preexec_fn=_stop_with_parent if sys.platform == "linux" else None,
        )

    @property
    def has_exited(self) -> bool:
        return self._process.poll() is not None

    def keep_running(self) -> None:
        if self.has_exited and time.monotonic() - self._started > RESTART_SECONDS:
            log.warning("%s exited with status %s; restarting it", self.name, self._process.poll())
            self._kill_group()
            self._start()

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def wait_until_stopped(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_SECONDS)
        self._kill_group()
        self._process.wait()

    def _kill_group(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)


def _stop_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)
