"""Gets the kernels into every child without making a job wait for those it does not use."""

import contextlib
import logging
import subprocess
import sys

import psutil

from filone.mining import warmup
from filone.mining.cache import compiled_marker

log = logging.getLogger(__name__)


class Kernels:
    """Loads them before the children fork if they are cached, or else compiles them aside."""

    def __init__(self) -> None:
        self._loaded = False
        self._compiler = None
        if not compiled_marker().exists():
            log.info("Compiling kernels, once; jobs are accepted meanwhile")
            self._compiler = subprocess.Popen([sys.executable, "-P", "-m", warmup.__name__])
        self.load_if_compiled()

    def load_if_compiled(self) -> bool:
        if not self._loaded and (self._compiler is None or self._compiler.poll() is not None):
            warmup.warm_up()
            warmup.mark_compiled()  # in case the compiling process was killed
            self._loaded = True
        return self._loaded

    def load_when_compiled(self) -> None:
        """For a child that was forked before its parent had them."""
        if not self._loaded:
            warmup.warm_up_when_compiled()

    def stop_compiling(self) -> None:
        if self._compiler and self._compiler.poll() is None:
            with contextlib.suppress(psutil.Error):
                compiler = psutil.Process(self._compiler.pid)
                for process in (*compiler.children(), compiler):
                    process.kill()
