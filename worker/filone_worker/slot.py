"""One of a worker's child processes: it claims a job, runs it and reports how it ended."""

import contextlib
import logging
import time
from dataclasses import replace
from functools import partial
from typing import Any

from filone import logs
from filone.errors import FiloneError, LimitError
from filone.jobs import SPEC_MODELS, JobSpec
from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Context
from filone.settings import MB
from filone.store.blobs import Blobs, Draft
from filone.store.checkpoints import StoredCheckpoints
from filone.store.connection import AWAY, FULL, Connection
from filone.store.leases import Attempt, Leases
from filone.store.records import JobRecord
from filone.threads import Threads
from filone_worker.crew import Crew
from filone_worker.fanout import Fanout, read_part, write_answer
from filone_worker.loading import Recent, StoredSource
from filone_worker.storing import store_result
from filone_worker.watch import Watch, Watcher

log = logging.getLogger(__name__)

LOADED, MINED = 0.05, 0.9  # shares of a job's progress


class Slot:
    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        # A job waits out an outage, while its watch must stay free to enforce the limits.
        self._blobs = Blobs(Connection(crew.settings, patient=True))
        self._leases = Leases(self._blobs.connection, crew.id)
        self._prompt_leases = Leases(Connection(crew.settings), crew.id)
        self._threads = Threads(crew.settings.threads)
        self._recent = Recent()
        self._watcher = Watcher()

    def run_next_job(self) -> None:
        """And all that are queued behind it: waking for each would cost more than a small job."""
        memory, leases = self._crew.memory, self._prompt_leases
        with contextlib.suppress(FULL, *AWAY):  # jobs stay queued, and the reaper wakes a worker
            while not self._crew.is_stopping and (claim := leases.claim(memory.rooms())):
                attempt, job = claim
                with memory.job(job.running_since):
                    self._attempt(attempt, job)

    def _run_own_part(self, parent: Attempt) -> bool:
        if claim := self._leases.claim_part(parent):
            self._attempt(*claim)
        return bool(claim)

    def _attempt(self, attempt: Attempt, job: JobRecord) -> None:
        draft = Draft(self._blobs, attempt.blob, attempt.id, attempt.attempt)
        ids = {"request_id": job.request_id, "owner": attempt.owner, "job_id": job.id}
        with logs.about(**ids, algorithm=job.algorithm, attempt=job.attempt):
            log.debug("Job started")
            try:
                fields = self._run(attempt, job, draft)
                if self._leases.commit(attempt, draft, **fields, warnings=job.warnings):
                    logs.note(timing=fields.get("timing"))
                    log.log(logging.DEBUG if job.part else logging.INFO, "Job succeeded")
                    return
            except Exception as error:
                failure = _explained(error)
                if self._leases.fail(attempt, failure, warnings=job.warnings):
                    log.info("Job failed: %s", failure.title)
            draft.discard()

    def _run(self, attempt: Attempt, job: JobRecord, draft: Draft) -> dict[str, Any]:
        """Returns what `Leases.commit` needs to know."""
        spec = SPEC_MODELS[job.algorithm](**job.spec)
        assert spec.limits.result_rows and spec.limits.memory_mb
        watch = Watch(attempt, spec.limits, self._prompt_leases, self._crew)
        with self._watcher.keeping(watch):
            context = Context(
                seed=spec.seed,
                max_rows=spec.limits.result_rows,
                max_bytes=spec.limits.memory_mb * MB,
                threads=self._threads,
                progress=watch.progress,
                fitness=watch.note_fitness,
                checkpoints=StoredCheckpoints(self._blobs, attempt, job),
                warn=lambda note: None if note in job.warnings else job.warnings.append(note),
            )
            source = StoredSource(
                self._blobs, attempt.owner, job.data, spec, self._recent, context.stage(0, LOADED)
            )
            fields = {}
            if job.part:
                part = read_part(self._blobs, attempt.owner, job)
                answer = part.function(source, spec.params, part, context.for_part())
                write_answer(draft, answer, job.warnings)
            else:
                help_out = partial(self._run_own_part, attempt)
                fanout = Fanout(self._blobs, attempt, job, help_out)
                fields = _mine(source, spec, draft, replace(context, workers=fanout.run))
            draft.flush_for_commit()
            watch.check_limits()
            return fields | {"fitness": watch.fitness}


def _mine(source: StoredSource, spec: JobSpec, draft: Draft, context: Context) -> dict[str, Any]:
    algorithm, began = CATALOGUE[spec.algorithm], time.perf_counter()
    sections = {name: getattr(spec, name) for name in algorithm.sections}
    result = algorithm.run(source, spec.params, context.stage(LOADED, MINED), **sections)
    mined = time.perf_counter()
    description = store_result(result, draft, context.stage(MINED, 1))
    seconds = {
        "loading": source.seconds,
        "mining": mined - began - source.seconds,
        "storing": time.perf_counter() - mined,
    }
    return {
        "result": description,
        "timing": {phase: round(spent, 6) for phase, spent in seconds.items()},
        **({"inputs": result.model.inputs} if result.model else {}),
    }


def _explained(error: Exception) -> FiloneError:
    if isinstance(error, FiloneError):
        return error
    if isinstance(error, MemoryError):
        return LimitError("The worker ran out of memory. Use fewer rows or higher thresholds.")
    log.error("The job met a fault", exc_info=error)
    return FiloneError(
        f"The job met a fault in Filone ({type(error).__name__}); the worker's log has the details."
    )
