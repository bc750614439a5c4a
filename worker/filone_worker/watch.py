"""The thread that watches over a running job.

A kernel cannot be interrupted, so the job is stopped by ending its process; Celery forks another.
"""

import logging
import os
import threading
import time
from contextvars import copy_context
from functools import partial
from typing import Self

from filone.errors import LimitError
from filone.jobs import Limits
from filone.mining.context import Fitness
from filone.settings import MB
from filone.store.connection import AWAY, FULL
from filone.store.leases import Attempt, Leases, Progress
from filone_worker.crew import Crew
from filone_worker.memory import resident_bytes

log = logging.getLogger(__name__)

CHECK_SECONDS = 0.02
RENEW_SECONDS = 0.25
ALMOST = 0.99  # only a committed result makes it 1


class Watch:
    def __init__(self, attempt: Attempt, limits: Limits, leases: Leases, crew: Crew) -> None:
        self._attempt, self._limits, self._leases, self._crew = attempt, limits, leases, crew
        self._idle_memory = resident_bytes()
        self._started = self._renewed = self._reported = time.monotonic()
        self._progress = self._sent = Progress(0, "")
        self.fitness: Fitness | None = None
        self._over = threading.Event()
        watch = partial(copy_context().run, self._watch)  # so that it logs as the job
        self._thread = threading.Thread(target=watch, name="watch", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    def progress(self, fraction: float, message: str) -> None:
        """Cheap enough for inner loops: the next heartbeat carries the latest."""
        self._progress = Progress(max(min(fraction, ALMOST), self._progress.fraction), message)

    def note_fitness(self, fitness: Fitness) -> None:
        self.fitness = Fitness(int(fitness.generation), float(fitness.best), float(fitness.mean))

    def check_limits(self) -> None:
        seconds, memory_mb = self._limits.seconds, self._limits.memory_mb
        if seconds and time.monotonic() - self._started > seconds:
            raise LimitError(
                f"The job ran for more than its limits.seconds of {seconds:g}. Raise that, or ask "
                "for less work: fewer rows, higher thresholds, fewer restarts."
            )
        if memory_mb and resident_bytes() - self._idle_memory > memory_mb * MB:
            raise LimitError(
                f"The job needed more than its limits.memory_mb of {memory_mb}. Raise that, or ask "
                "for less work: fewer rows or columns, higher thresholds."
            )

    def _watch(self) -> None:
        try:
            while not self._over.wait(CHECK_SECONDS):
                if not self._may_go_on():
                    os._exit(0)
        except Exception:
            log.exception("Stopping the job, whose record cannot be updated")
            os._exit(0)

    def _may_go_on(self) -> bool:
        try:
            self.check_limits()
        except LimitError as error:
            self._leases.fail(self._attempt, error)
            log.info("Job failed: %s", error.title)
            return False
        if self._crew.must_hand_back:
            return False  # the worker's main process queues it again
        try:
            return self._keep_memory() and self._keep_lease()
        except (FULL, *AWAY):
            return True

    def _keep_memory(self) -> bool:
        if self._crew.memory.may_go_on():
            return True
        self._leases.give_way()
        log.info("Job queued again: the worker's memory is needed by older jobs")
        return False

    def _keep_lease(self) -> bool:
        now = time.monotonic()
        if now - self._renewed < RENEW_SECONDS:
            return True
        self._renewed = now
        # Reports thin out as a job ages, so that its log of events stays short.
        is_due = now - self._reported >= (now - self._started) / 50
        latest = self._progress._replace(fitness=self.fitness)
        news = latest if is_due and latest != self._sent else None
        if news:
            self._sent, self._reported = news, now
        return self._leases.renew(self._attempt, news)
