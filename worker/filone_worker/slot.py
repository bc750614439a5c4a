"""One of a worker's child processes: it claims a job, runs it and reports how it ended."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from filone.errors import FiloneError, LimitError
from filone.jobs import SPEC_MODELS
from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Context
from filone.store.blobs import Blob, Blobs, Draft
from filone.store.connection import Connection
from filone.store.leases import Attempt, Leases
from filone.store.records import JobRecord
from filone.threads import Threads
from filone_worker.crew import Crew
from filone_worker.loading import Loader
from filone_worker.storing import store_result
from filone_worker.watch import Watch

log = logging.getLogger(__name__)


class Slot:
    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        # A job waits out an outage, while its watch must stay free to enforce the limits.
        patient = Connection(crew.settings, patient=True)
        self._leases = Leases(patient, crew.id)
        self._prompt_leases = Leases(Connection(crew.settings), crew.id)
        self._blobs = Blobs(patient)
        self._loader = Loader(self._blobs)
        self._threads = Threads(crew.settings.threads)

    def run_next_job(self) -> None:
        claim = None if self._crew.is_stopping else self._prompt_leases.claim()
        if claim is None:
            return
        attempt, job = claim
        draft = Draft(self._blobs, attempt.blob)
        timing: dict[str, float] = {}
        try:
            result = self._run(attempt, job, draft, timing)
        except Exception as error:
            problem = _explained(error, job).problem
            self._leases.finish(attempt, "failed", error=problem, warnings=job.warnings)
        else:
            ending = {"result": result, "timing": timing, "warnings": job.warnings}
            if self._leases.finish(attempt, "succeeded", **ending):
                return
        draft.discard()

    def _run(
        self, attempt: Attempt, job: JobRecord, draft: Draft, timing: dict[str, float]
    ) -> dict[str, Any]:
        spec, algorithm = SPEC_MODELS[job.algorithm](**job.spec), CATALOGUE[job.algorithm]
        assert spec.limits.result_rows
        with Watch(attempt, spec.limits, self._prompt_leases, self._crew) as watch:
            context = Context(
                spec.seed,
                spec.limits.result_rows,
                self._threads,
                watch.progress,
                job.warnings.append,
            )

            @contextmanager
            def phase(name: str, start: float, stop: float) -> Iterator[Context]:
                began = time.perf_counter()
                yield context.stage(start, stop)
                timing[name] = round(time.perf_counter() - began, 6)
                watch.check_limits()

            with phase("loading", 0, 0.1) as stage:
                blob = Blob(attempt.owner, job.data)
                data = self._loader.prepared(blob, algorithm.form, spec.input, stage)
            with phase("mining", 0.1, 0.85) as stage:
                result = algorithm.run(data, spec.params, stage)
            with phase("storing", 0.85, 1) as stage:
                return store_result(result, draft, stage)


def _explained(error: Exception, job: JobRecord) -> FiloneError:
    if isinstance(error, FiloneError):
        return error
    if isinstance(error, MemoryError):
        return LimitError("The worker ran out of memory. Use fewer rows or higher thresholds.")
    log.error("Job %s failed", job.id, exc_info=error)
    return FiloneError(
        f"The job met a fault in Filone ({type(error).__name__}); the worker's log has the details."
    )
