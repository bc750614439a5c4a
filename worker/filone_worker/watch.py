"""The thread that watches over a running job.

A kernel cannot be interrupted, so the job is stopped by ending its process; Celery forks another.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial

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


class Watcher:
    """One thread for all of a process's jobs: starting one for each would slow small jobs."""

    def __init__(self) -> None:
        self._checks: list[Callable[[], bool]] = []  # a job's, and that of a part that it runs
        self._lock, self._is_needed = threading.Lock(), threading.Event()
        threading.Thread(target=self._watch, name="watch", daemon=True).start()

    @contextmanager
    def keeping(self, watch: "Watch") -> Iterator[None]:
        """Once this has ended, that watch can no longer end the process."""
        with self._lock:
            self._checks.append(partial(copy_context().run, watch.may_go_on))  # logs as the job
            self._is_needed.set()
        try:
            yield
        finally:
            with self._lock:
                self._checks.pop()

    def _watch(self) -> None:
        while self._is_needed.wait():
            time.sleep(CHECK_SECONDS)
            with self._lock:
                if not all(check() for check in self._checks):
                    os._exit(0)
                if not self._checks:
                    self._is_needed.clear()


class Watch:
    """Over one attempt."""

    def __init__(self, attempt: Attempt, limits: Limits, leases: Leases, crew: Crew) -> None:
        self._attempt, self._limits, self._leases, self._crew = attempt, limits, leases, crew
        self._idle_memory = resident_bytes()
        self._started = self._renewed = self._reported = time.monotonic()
        self._progress = self._sent = Progress(0, "")
        self.fitness: Fitness | None = None

    def progress(self, fraction: float, message: str) -> None:
        """Cheap enough for inner loops: the next heartbeat carries the latest."""
        self._progress = Progress(fraction, message)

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

    def may_go_on(self) -> bool:
        try:
            return self._keep_limits() and self._keep_job()
        except Exception:
            log.exception("Stopping the job, whose record cannot be updated")
            return False

    def _keep_limits(self) -> bool:
        try:
            self.check_limits()
        except LimitError as error:
            self._leases.fail(self._attempt, error)
            log.info("Job failed: %s", error.title)
            return False
        return not self._crew.must_hand_back  # the worker's main process then queues it again

    def _keep_job(self) -> bool:
        try:
            if not (taken := self._crew.memory.overgrowth()):
                return self._keep_lease()
            self._leases.give_way(taken)
        except (FULL, *AWAY):
            return True
        log.info("Job queued again: older jobs need the worker's memory")
        return False

    def _keep_lease(self) -> bool:
        now = time.monotonic()
        if now - self._renewed < RENEW_SECONDS:
            return True
        self._renewed = now
        # Reports thin out as a job ages, so that its log of events stays short.
        is_due = now - self._reported >= (now - self._started) / 50
        fraction, message, _ = self._progress
        # Kept from falling here, in the one thread that sends it: many threads report it.
        latest = Progress(max(min(fraction, ALMOST), self._sent.fraction), message, self.fitness)
        news = latest if is_due and latest != self._sent else None
        if news:
            self._sent, self._reported = news, now
        return self._leases.renew(self._attempt, news)
