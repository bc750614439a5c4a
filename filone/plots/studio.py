"""Paints charts in other processes, so that matplotlib never holds the caller's GIL.

A painter imports this module, so it imports nothing heavy: that keeps the first plot quick.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from queue import LifoQueue
from typing import NamedTuple

from filone.plots.chart import Chart, Format

PAINTERS = 2


class Picture(NamedTuple):
    title: str
    content: bytes


class Studio:
    """A painter is started when it is first needed, and replaced if it dies."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(PAINTERS, "plots")
        self._painters = [_Painter() for _ in range(PAINTERS)]
        self._idle: LifoQueue[_Painter] = LifoQueue()  # so that one serves while one is enough
        for painter in self._painters:
            self._idle.put(painter)

    def submit(self, make_chart: Callable[[], Chart], format: Format) -> Future[Picture]:
        """`make_chart` runs in a thread of this process."""
        return self._threads.submit(self._draw, make_chart, format)

    def warm_up(self) -> None:
        """Starts one painter and has it load its fonts, so that the first plot need not wait."""
        self.submit(lambda: Chart("Filone", "", 1), "svg")

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for painter in self._painters:
            painter.stop()

    def _draw(self, make_chart: Callable[[], Chart], format: Format) -> Picture:
        painter = self._idle.get()
        try:
            painter.start()  # it loads matplotlib while the tables are read
            chart = make_chart()
            return Picture(chart.title, painter.paint(chart, format))
        finally:
            self._idle.put(painter)


class _Painter:
    """A pool of one process, since a death breaks its whole pool."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def start(self) -> ProcessPoolExecutor:
        if self._pool is None:
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _settle_in)
            pool.submit(_load_matplotlib)
            self._pool = pool
        return self._pool

    def stop(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None

    def paint(self, chart: Chart, format: Format) -> bytes:
        try:
            return self.start().submit(_paint, chart, format).result()
        except BrokenProcessPool:
            self.stop()
            return self.start().submit(_paint, chart, format).result()


def _settle_in() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends us
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


def _load_matplotlib() -> None:
    import filone.plots.painter  # noqa: F401


def _paint(chart: Chart, format: Format) -> bytes:
    from filone.plots.painter import paint

    return paint(chart, format)
