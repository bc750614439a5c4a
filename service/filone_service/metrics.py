"""/metrics, for Prometheus. An owner's key shows that owner's; the metrics key shows all."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from fastapi import Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

from filone.store.connection import Budget
from filone.store.registry import Account
from filone_service.access import METRICS_PATH, OPERATOR
from filone_service.routing import Call, resource

router = resource("", "Service")

_GAUGES = {  # by the field of an account
    "queued": ("queue_depth", "Jobs that are queued."),
    "queue_age": ("queue_age_seconds", "The age of the oldest queued job."),
    "running": ("jobs_running", "Jobs that are running."),
    "bytes": ("storage_bytes", "What data sets, jobs and models take."),
    "webhooks": ("webhooks_pending", "Webhooks that are yet to be delivered."),
}
_COUNTERS = {  # by the name in the store
    "ended": ("jobs_ended", "Jobs that have ended.", ["algorithm", "status"]),
    "failures": ("job_failures", "Jobs that have failed.", ["type"]),
    "interruptions": ("job_interruptions", "Attempts that were cut short.", ["cause"]),
    "webhooks": ("webhooks", "Webhooks that were delivered or given up.", ["status"]),
}


@router.get(METRICS_PATH, response_class=PlainTextResponse)
async def get_metrics(call: Call) -> Response:
    """Yours alone, or with `FILONE_METRICS_KEY` every owner's."""
    registry = call.registry
    owners = call.settings.owners if call.owner == OPERATOR else [call.owner]
    snapshot = _Snapshot(
        accounts={owner: await registry.account(owner) for owner in owners},
        streams={owner: call.quotas.streams[owner] for owner in owners},
        workers=await registry.ready_workers(),
        budget=await registry.budget(),
    )
    return Response(generate_latest(snapshot), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class _Snapshot:
    accounts: dict[str, Account]
    streams: dict[str, int]
    workers: int
    budget: Budget

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("filone_workers", "Workers that are ready.", self.workers)
        yield GaugeMetricFamily(
            "filone_storage_budget_bytes", "What all owners together may store.", self.budget.total
        )
        yield _gauge("open_streams", "Event streams and waits on this API.", self.streams)
        for field, (name, meaning) in _GAUGES.items():
            yield _gauge(name, meaning, {o: getattr(a, field) for o, a in self.accounts.items()})
        for stored, (name, meaning, labels) in _COUNTERS.items():
            counter = CounterMetricFamily(f"filone_{name}", meaning, labels=["owner", *labels])
            for owner, account in self.accounts.items():
                for values, count in account.counted(stored).items():
                    counter.add_metric([owner, *values], count)
            yield counter
        yield self._durations()

    def _durations(self) -> Metric:
        histogram = HistogramMetricFamily(
            "filone_job_duration_seconds",
            "The running time of jobs that succeeded.",
            labels=["owner", "algorithm"],
        )
        for owner, account in self.accounts.items():
            bounds = [*(f"{bound:g}" for bound in account.duration_bounds), "+Inf"]
            counts = account.counted("durations")
            for (algorithm,), seconds in account.counted("seconds").items():
                totals = accumulate(counts.get((algorithm, bound), 0) for bound in bounds)
                histogram.add_metric(
                    [owner, algorithm], [*zip(bounds, totals, strict=True)], seconds
                )
        return histogram


def _gauge(name: str, meaning: str, by_owner: dict[str, int]) -> Metric:
    gauge = GaugeMetricFamily(f"filone_{name}", meaning, labels=["owner"])
    for owner, value in by_owner.items():
        gauge.add_metric([owner], value)
    return gauge
