"""Starts a Celery worker whose one task is to claim a job and run it."""

import contextlib
import logging
import os
import warnings
from functools import cache
from pathlib import Path
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from celery.utils.log import current_process_index

from filone.errors import FiloneError
from filone.settings import Settings
from filone.store.broker import TASK, celery_app
from filone_worker.crew import Crew
from filone_worker.housekeeping import housekeeping_step
from filone_worker.kernels import Kernels
from filone_worker.slot import Slot


def run_worker(settings: Settings) -> None:
    crew, kernels, app = Crew(settings), Kernels(), celery_app(settings)

    @cache
    def slot() -> Slot:
        """Made in each child, since connections and threads do not survive a fork."""
        return Slot(crew)

    @app.task(name=TASK)  # type: ignore[untyped-decorator]
    def work() -> None:
        slot().run_next_job()

    def on(signal: Any, action: Any) -> None:
        signal.connect(lambda **_: action(), weak=False)

    on(signals.setup_logging, _quieten_celery)
    on(signals.worker_process_init, _die_first_when_memory_runs_out)
    on(signals.worker_process_init, lambda: crew.memory.take_slot(current_process_index(base=0)))
    on(signals.worker_process_init, kernels.load_when_compiled)
    on(signals.worker_process_shutdown, lambda: os._exit(0))  # or Celery would sleep a second
    on(signals.worker_shutting_down, crew.begin_stopping)
    app.steps["consumer"].add(housekeeping_step(crew, kernels))
    warnings.simplefilter("ignore", SecurityWarning)  # about pickles, which are never accepted
    try:
        app.Worker(
            concurrency=settings.workers,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
            quiet=True,
        ).start()
    finally:
        kernels.stop_compiling()
    if not crew.is_stopping:  # Celery returns from a fault too
        raise FiloneError("The worker met a fault; its log has the details.")


def _die_first_when_memory_runs_out() -> None:
    """Or Linux would kill the largest process, which may be Redis."""
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _quieten_celery() -> None:
    """A child exits on purpose to stop a kernel, and housekeeping reports those that crash."""
    logging.getLogger("celery").setLevel(logging.WARNING)
    for name in ("celery.worker.request", "multiprocessing"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
