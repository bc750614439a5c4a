"""Timing and memory, for Filone and for its peers. Peak memory is read from Linux's /proc."""

import atexit
import multiprocessing
import os
import re
import statistics
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil
import pyarrow as pa

from tests.support.service import serve, until

RUNS = 5
REPEAT_SECONDS = 2  # a peer is run again until it has taken this long
MB = 1 << 20


def chosen(variable, name):
    """Whether that environment variable lists the name, or is not set."""
    return name in os.environ.get(variable, name).split(",")


def timed(work):
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, answer


def watch_memory(pids):
    """Returns a function that gives the largest growth, in bytes, of any of these processes."""

    def read(pid, field):
        return (
            int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) << 10
        )

    for pid in pids:
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # resets the peak
    idle = {pid: read(pid, "VmRSS") for pid in pids}
    return lambda: max(read(pid, "VmHWM") - size for pid, size in idle.items())


@cache
def _usual_service():
    stack = ExitStack()
    service = stack.enter_context(serve(stack.enter_context(tempfile.TemporaryDirectory())))
    atexit.register(stack.close)
    return service


def renew_slots(service):
    """A job process keeps memory that earlier jobs freed, which would hide the next one's."""
    old = service.slots()
    for slot in old:
        slot.kill()
    until(lambda: len(set(service.slots()) - set(old)) == len(old))


@contextmanager
def warm_service(**settings):
    """An empty service whose job processes are new, and have run other, tiny, jobs."""
    with ExitStack() as own:
        if settings:
            service = own.enter_context(
                serve(own.enter_context(tempfile.TemporaryDirectory()), **settings)
            )
        else:
            service = _usual_service()
            renew_slots(service)
        for name in ("apriori", "kmeans"):
            algorithm = service.get(f"/v1/algorithms/{name}").json()
            service.upload(algorithm["example_data"], name=algorithm["example"]["dataset"])
            for job in [
                service.post("/v1/jobs", json=algorithm["example"]).json() for _ in range(8)
            ]:
                service.arrow(job, next(iter(service.job(job, wait=60)["result"]["tables"])))
        yield service
        for kind in ("jobs", "datasets"):
            while records := service.get(f"/v1/{kind}").json()[kind]:
                for record in records:
                    service.delete(f"/v1/{kind}/{record['id']}")


class Ours(NamedTuple):
    upload: float
    first: float
    seconds: float
    download: float
    memory: int
    memory_bound: int
    summary: dict
    table: pa.Table


def time_filone(content, algorithm, params, table, **spec):
    with warm_service() as service:
        upload, dataset = timed(lambda: service.upload(content))
        growth = watch_memory([slot.pid for slot in service.slots()])
        runs = [
            timed(lambda: service.run(dataset, algorithm, params, **spec)) for _ in range(RUNS + 1)
        ]
        job = runs[-1][1]
        download, result = timed(lambda: service.arrow(job, table))
        rows = service.get(f"/v1/datasets/{dataset['id']}/rows", params={"format": "arrow"})
        size = len(rows.content) + sum(
            service.arrow(job, t).nbytes for t in job["result"]["tables"]
        )
        return Ours(
            upload,
            first=runs[0][0],
            seconds=statistics.median(seconds for seconds, _ in runs[1:]),
            download=download,
            memory=growth(),
            memory_bound=3 * size + 64 * MB,
            summary=job["result"]["summary"],
            table=result,
        )


class Theirs(NamedTuple):
    name: str
    seconds: float
    memory: int
    answer: object  # None if it was stopped, after that many seconds


@cache
def _peer_processes():
    # These pin OpenBLAS to an older processor's code, which would slow the peers.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["benchmarks.peers", "pandas", "sklearn.cluster"])
    return processes


def time_peer(name, prepare, *arguments, limit=None):
    """`prepare(*arguments)` returns the work to time, and a function that digests its output.

    With a `limit` in seconds, it is stopped if its first run takes longer.
    """
    reports, sender = _peer_processes().Pipe(duplex=False)
    process = _peer_processes().Process(target=_time_here, args=(sender, prepare, arguments))
    process.start()
    sender.close()
    reports.recv()  # it has prepared
    if not reports.poll(limit):
        for each in [*psutil.Process(process.pid).children(recursive=True), process]:
            each.kill()
        return Theirs(name, limit, 0, None)
    reports.recv()  # it has run once
    theirs = Theirs(name, *reports.recv())
    process.join()
    return theirs


def _time_here(reports, prepare, arguments):
    work, digest = prepare(*arguments)
    growth, times = watch_memory([os.getpid()]), []
    reports.send(None)
    while len(times) < RUNS and sum(times) < REPEAT_SECONDS:
        output = None  # freed outside the timing
        seconds, output = timed(work)
        times.append(seconds)
        if len(times) == 1:
            reports.send(None)
    reports.send((statistics.median(times), growth(), digest(output)))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))


def ms(seconds):
    return f"{seconds * 1000:,.0f}" if seconds >= 0.02 else f"{seconds * 1000:.1f}"


def print_race_header():
    print_header(
        *("Work", "Fastest peer", "Peer ms", "Filone ms", "Ratio", "Answers"),
        *("Upload ms", "First job ms", "Download ms", "Peak MB (bound)", "Peer MB"),
    )


def print_race(work, ours, peers, verdict):
    fastest = min(peers, key=lambda peer: peer.seconds)
    print_row(
        *(work, fastest.name, ms(fastest.seconds), ms(ours.seconds)),
        *(f"{fastest.seconds / ours.seconds:.1f}×", verdict),
        *(ms(ours.upload), ms(ours.first), ms(ours.download)),
        *(f"{ours.memory // MB} ({ours.memory_bound // MB})", fastest.memory // MB),
    )
