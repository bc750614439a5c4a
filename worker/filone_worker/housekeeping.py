"""The reaper, and the other chores of a worker's main process."""

import contextlib
import logging
import time
from typing import Any

from celery import bootsteps

from filone import logs
from filone.store.blobs import Blobs
from filone.store.connection import AWAY, FULL, Connection
from filone.store.leases import Leases
from filone_worker.crew import Crew
from filone_worker.kernels import Kernels

log = logging.getLogger(__name__)

REAP_SECONDS = 1.0
RECONNECT_SECONDS = 0.1
REPLACE_SECONDS = 0.2  # left to itself, Celery can take five seconds to replace a dead child


def track_dying_children_anew(pool: Any) -> None:
    """Celery leaves None for the pipe of a child that is dying, and trips on it on reconnecting."""
    for child in pool._pool:
        if getattr(child, "_sentinel_poll", 0) is None:
            del child._sentinel_poll


def housekeeping_step(crew: Crew, kernels: Kernels) -> type:
    """Chores run on Celery's own timer, since a thread could hold a lock across a fork."""
    connection = Connection(crew.settings)
    leases, blobs = Leases(connection, crew.id), Blobs(connection)

    def reap(consumer: Any) -> None:
        with contextlib.suppress(FULL, *AWAY):
            blobs.sweep()
            leases.make_room()
            held = leases.reap(ready=kernels.load_if_compiled())
            alive = consumer.pool.info["processes"]
            for attempt, process in held.items():
                if process not in alive and not crew.is_stopping:
                    with logs.about(owner=attempt.owner, job_id=attempt.id):
                        log.warning("The job's process died")
                    leases.report_crash(attempt)

    class Housekeeping(bootsteps.StartStopStep):  # type: ignore[misc]
        """Started anew each time that the broker connection is."""

        requires = ("celery.worker.consumer.tasks:Tasks",)
        timers: tuple[Any, ...] = ()

        def start(self, consumer: Any) -> None:
            track_dying_children_anew(consumer.pool._pool)
            reap(consumer)
            self.timers = (
                consumer.timer.call_repeatedly(REAP_SECONDS, reap, (consumer,)),
                consumer.timer.call_repeatedly(REPLACE_SECONDS, consumer.pool.maintain_pool),
            )

        def stop(self, consumer: Any) -> None:
            for timer in self.timers:
                timer.cancel()
            # Celery's own pauses would grow to half a minute in a long outage.
            while not crew.is_stopping and connection.is_away():
                time.sleep(RECONNECT_SECONDS)
            if crew.is_stopping:
                with contextlib.suppress(*AWAY):
                    leases.leave()

        def shutdown(self, consumer: Any) -> None:
            """Called once every child has exited."""
            with contextlib.suppress(FULL, *AWAY):  # or else the leases lapse
                leases.hand_back()

    return Housekeeping
