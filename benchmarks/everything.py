"""Every algorithm and method, with its defaults, through every interface. It finds the gaps.

ONLY=gar,cure picks algorithms, and SHAPES=wide,skewed picks shapes.
"""

import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import get_args

import numpy as np

from benchmarks import shapes
from benchmarks.measure import (
    MB,
    chosen,
    ms,
    print_header,
    print_row,
    renew_slots,
    timed,
    warm_service,
    watch_memory,
)
from filone.client import Client
from filone.mining.catalogue import CATALOGUE
from tests.support.service import FILONE, serve

QUADRATIC = {"agnes": (200, 1500, 15_000), "diana": (200, 1000, 10_000)}
GENETIC_MEANS = dict.fromkeys(("gka", "fgka", "hgmeans"), (200, 1000, 10_000))
FEWER_ROWS = QUADRATIC | GENETIC_MEANS | {"compare": (200, 500, 5000)}  # that fits forty models
OF_LINES = ("apriori", "multilevel", "rock")
METHODS = ("method", "linkage", "approach", "criterion")
PHASES = ("queued", "loading", "mining", "storing")
SECONDS = 60  # a job's limit
WORST = 12


def cases(shape):
    """Each algorithm with only what it requires; on one shape, also each of its other methods."""
    for name, entry in CATALOGUE.items():
        fields, example = entry.params.model_fields, entry.examples[0]
        is_lines = shape is shapes.invoice_lines
        if name == "predict" or (name not in OF_LINES if is_lines else name == "multilevel"):
            continue
        required = {field: example[field] for field in example if fields[field].is_required()}
        required |= {"levels": example["levels"]} if "levels" in fields else {}
        required |= {"k": 8} if "k" in fields else {}
        yield name, name, required
        for field in (
            fields.keys() & METHODS if shape in (shapes.skewed, shapes.invoice_lines) else ()
        ):
            for method in sorted(_choices(fields[field].annotation) - {fields[field].default}):
                yield f"{name} {method}", name, required | {field: method}


def _choices(annotation):
    parts = get_args(annotation)
    return {p for p in parts if isinstance(p, str)}.union(*map(_choices, parts))


def run(_):
    print_header(
        *("Shape", "Algorithm", "Rows", "Upload ms", "Job ms", *PHASES, "Peak MB"),
        *("Page ms", "Download ms", "Slowest plot ms", "Predict ms", "Score all ms"),
    )
    jobs = {}
    for shape in shapes.ALL:
        if chosen("SHAPES", shape.__name__):
            with warm_service() as service:
                jobs |= _run_shape(service, shape)
    _print_gaps(jobs)
    _clients()


def _run_shape(service, shape):
    uploads, jobs = {}, {}
    roles = shapes.LINES if shape is shapes.invoice_lines else {"target": "label"}
    for label, name, params in cases(shape):
        sizes = FEWER_ROWS.get(name, shapes.SIZES) if chosen("ONLY", name) else ()
        for size, rows in enumerate(sizes):
            rows = shapes.rows_for(shape, rows)
            if size == 0:
                renew_slots(service)
                service.run(service.upload("x\n1\n2\n"), "kmeans", {"k": 1})  # waits for them
            if rows not in uploads:
                table = shape(rows, np.random.default_rng(rows))
                text = table.write_csv()
                uploads[rows] = *timed(lambda t=text: service.upload(t)), table.head(1).to_dicts()
            upload, dataset, first = uploads[rows]
            growth = watch_memory([slot.pid for slot in service.slots()])
            spec = {"input": roles, "limits": {"seconds": SECONDS}, "wait": 2 * SECONDS}
            seconds, reply = timed(lambda: service.submit(dataset, name, params, **spec))  # noqa: B023
            job, start = reply.json(), (shape.__name__, label, f"{rows:,}", ms(upload), ms(seconds))
            if job.get("status") != "succeeded":
                print_row(*start, (job.get("error") or job)["detail"][:150])
                break
            jobs[shape.__name__, label, size] = seconds, growth()
            body = {"baskets": [["i1"]]} if roles is shapes.LINES else {"rows": first}
            phases = (ms(job["timing"][phase]) for phase in PHASES)
            peak, uses = growth(), [*_reading(service, job), *_predicting(service, job, body)]
            print_row(*start, *phases, peak // MB, *map(ms, uses))
            service.delete(f"/v1/jobs/{job['id']}")
    return jobs


def _reading(service, job):
    """A page and the whole of the longest table, and the slowest plot."""
    tables, plots = job["result"]["tables"], job["result"]["plots"]
    longest = max(tables, key=lambda name: tables[name]["rows"])
    return (
        timed(lambda: service.table(job, longest).raise_for_status())[0],
        timed(lambda: service.table(job, longest, format="csv").raise_for_status())[0],
        max(
            (timed(lambda h=h: service.get(h).raise_for_status())[0] for h in plots.values()),
            default=0,
        ),
    )


def _predicting(service, job, new_row):
    """One row, and the whole data set as a job; nothing if the job left no model."""
    if service.predict(job, **new_row).is_error:  # also loads it
        return ()
    one, _ = timed(lambda: service.predict(job, **new_row))
    dataset, roles = {"id": job["spec"]["dataset"]}, shapes.LINES if "baskets" in new_row else {}
    every, _ = timed(lambda: service.run(dataset, "predict", {"model": job["id"]}, input=roles))
    return one, every


def _print_gaps(jobs):
    """Memory under 16 MB is within what a process keeps from earlier jobs."""
    rows = [
        (seconds, shape, label, seconds / usual[0], memory / max(usual[1], 16 * MB))
        for (shape, label, size), (seconds, memory) in jobs.items()
        if size == 2 and (usual := jobs[shape, label, 1])
    ]
    linear = [row for row in rows if row[2].split()[0] not in QUADRATIC]
    for title, ranked in {
        "Slowest": sorted(rows, reverse=True),
        "Steepest in time": sorted(linear, key=lambda row: -row[3]),
        "Steepest in memory": sorted(linear, key=lambda row: -row[4]),
    }.items():
        print()
        print_header(title, "Algorithm", "Seconds at ten times", "Time ×", "Memory ×")
        for seconds, shape, label, slower, larger in ranked[:WORST]:
            print_row(shape, label, f"{seconds:.2f}", f"{slower:.1f}", f"{larger:.1f}")


def _clients():
    print()
    print_header("File to clusters, rows", "Plain HTTP ms", "Python client ms", "`filone run` ms")
    with warm_service() as service, tempfile.TemporaryDirectory() as folder:
        url, path = str(service.base_url), Path(folder, "rows.csv")
        client = Client(url)
        command = [
            *FILONE,
            "run",
            path,
            "kmeans",
            "k=8",
            "--out",
            Path(folder, "out.csv"),
            "--url",
            url,
        ]
        ways = (
            lambda: service.arrow(
                service.run(service.upload(path.read_bytes()), "kmeans", {"k": 8}), "assignments"
            ),
            lambda: client.table(
                client.run(client.upload(path), "kmeans", {"k": 8}), "assignments"
            ),
            lambda: subprocess.run(command, check=True, capture_output=True),
        )
        for rows in shapes.SIZES:
            shapes.skewed(rows, np.random.default_rng(0)).write_csv(path)
            print_row(f"{rows:,}", *(ms(median(timed(way)[0] for _ in range(3))) for way in ways))


def start(_):
    """With the kernels cached."""

    def until_ready():
        with tempfile.TemporaryDirectory() as folder:
            starting = serve(folder)
            seconds, _ = timed(starting.__enter__)
            starting.__exit__(None, None, None)
            return seconds

    def show_help():
        command = [*FILONE, "--help"]
        return timed(lambda: subprocess.run(command, check=True, capture_output=True))[0]

    print_header("`filone --help`, s", "`filone serve` until ready, s")
    print_row(*(f"{median(step() for _ in range(3)):.2f}" for step in (show_help, until_ready)))
