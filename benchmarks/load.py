"""Many clients at once, on loopback: `python -m benchmarks.load [--jobs N] [--seconds S]`.

The clients run on the service's own cores, so they are bare sockets: httpx would cost more than
the requests do.
"""

import argparse
import asyncio
import json
import re
import tempfile
import time
from contextlib import asynccontextmanager
from itertools import count, takewhile
from pathlib import Path

import numpy as np
import uvloop

from benchmarks.measure import MB, ms, print_header, print_row, timed
from tests.support.service import ENDLESS, events, noise_csv, serve

CLIENTS = 32
STREAMS = 1000
CUSTOMERS = Path(__file__).parents[1] / "examples" / "customers.csv"
THRESHOLDS = {"min_support": 0.25, "min_confidence": 0.5}
TINY = {"dataset": "baskets", "algorithm": "apriori", "params": THRESHOLDS}
OTHERS = {
    "`apriori`, left to choose its thresholds": TINY | {"params": {}},
    "`kmeans` on 200 rows": {"dataset": "customers", "algorithm": "kmeans", "params": {"k": 3}},
}


def encoded(method, path, body=b"", *headers):
    head = [f"{method} {path} HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}"]
    return "\r\n".join([*head, *headers, "", ""]).encode() + body


@asynccontextmanager
async def connected(service):
    reader, writer = await asyncio.open_connection("127.0.0.1", service.port)
    yield reader, writer
    writer.close()


def hammer(service, request, turns, expected):
    """Each client asks again as soon as it is answered. Gives requests a second, and the p99."""
    times = []

    async def client():
        async with connected(service) as (reader, writer):
            for _ in turns:
                began = time.perf_counter()
                writer.write(request)
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
                times.append(time.perf_counter() - began)
                assert head.startswith(b"HTTP/1.1 200") and expected in body, body

    async def clients():
        await asyncio.gather(*(client() for _ in range(CLIENTS)))

    seconds, _ = timed(lambda: uvloop.run(clients()))
    return len(times) / seconds, np.percentile(times, 99)


def status_reads(service, job, seconds):
    deadline = time.monotonic() + seconds
    turns = takewhile(lambda _: time.monotonic() < deadline, count())
    rate, p99 = hammer(service, encoded("GET", f"/v1/jobs/{job['id']}"), turns, b'"succeeded"')
    return f"{rate:,.0f} a second, p99 {ms(p99)} ms"


def tiny_jobs(service, spec, jobs):
    request = encoded("POST", "/v1/jobs", json.dumps(spec).encode(), "Prefer: wait=60")
    rate, p99 = hammer(service, request, iter(range(jobs)), b'"succeeded"')
    return f"{rate:,.0f} a second, p99 {ms(p99)} ms"


def occupy_workers(service):
    noise = service.upload(noise_csv(20_000, 8))
    return [service.running(service.start(noise, "kmeans", ENDLESS)) for _ in service.slots()]


def open_streams(service, dataset, blockers):
    """Each follows a job of its own, queued behind the blockers until all are open."""
    jobs = [service.start(dataset, "apriori") for _ in range(STREAMS)]
    paths = [f"/v1/jobs/{job['id']}/events" for job in jobs]
    all_open = asyncio.Barrier(STREAMS + 1)

    async def follow(path):
        async with connected(service) as (reader, writer):
            writer.write(encoded("GET", path))
            text = await reader.readuntil(b"id: 1\n")
            await all_open.wait()
            text += await reader.readuntil(b"\r\n0\r\n\r\n")
        return [int(number) for number in re.findall(rb"^id: (\d+)", text, re.MULTILINE)]

    async def follow_all():
        streams = asyncio.gather(*map(follow, paths))
        await asyncio.wait_for(all_open.wait(), 60)
        for job in blockers:
            service.delete(f"/v1/jobs/{job['id']}")
        return await asyncio.wait_for(streams, 120)

    heard = uvloop.run(follow_all())
    logged = [[number for number, _, _ in events(service.get(path))] for path in paths]
    wrong = sum(ours != theirs for ours, theirs in zip(heard, logged, strict=True))
    return f"{sum(map(len, heard)):,} events; {wrong} streams missed or repeated one"


def state(service):
    """Each process's megabytes, and the time that a page of jobs takes."""
    processes = {"API": [service.part("api")], "worker": [service.part("worker")]}
    processes["largest job process"] = service.slots()
    memory = {name: max(p.memory_info().rss for p in each) / MB for name, each in processes.items()}
    times = [timed(lambda: service.get("/v1/jobs").raise_for_status())[0] for _ in range(50)]
    return memory, np.median(times)


def run(_data=None, jobs=20_000, seconds=5):
    print_header("Load", "Target", "Measured")
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryFile() as log,
        serve(folder, log=log, log_level="info", log_format="json") as service,
    ):
        baskets = service.upload("a,b,c\na,b\nb,c\na\n", format="baskets", name="baskets")
        service.upload(CUSTOMERS.read_bytes(), name="customers")
        job = service.run(baskets, "apriori")
        reads = status_reads(service, job, seconds)
        print_row(f"Status reads, {CLIENTS} clients", "2,000 a second, p99 50 ms", reads)

        for name, spec in OTHERS.items():
            print_row(f"Jobs of {name}", "", tiny_jobs(service, spec, jobs // 20))
        memory, listing = state(service)
        measured = tiny_jobs(service, TINY, jobs)
        print_row(f"{jobs:,} of `apriori` on 4 baskets, to the result", "300 a second", measured)
        later, later_listing = state(service)
        for name in memory:
            print_row(
                f"Memory over them: {name}", "Flat", f"{memory[name]:.0f} to {later[name]:.0f} MB"
            )
        print_row("Listing 100 jobs", "As quick after", f"{ms(listing)} to {ms(later_listing)} ms")

        blockers = occupy_workers(service)
        reads = status_reads(service, job, seconds)
        print_row("Status reads while every slot mines", "p99 100 ms", reads)
        streams = open_streams(service, baskets, blockers)
        print_row(f"{STREAMS:,} open event streams", "No event missed", streams)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=20_000)
    parser.add_argument("--seconds", type=float, default=5)
    run(**vars(parser.parse_args()))
