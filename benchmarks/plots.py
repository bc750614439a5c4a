"""Each plot and the report of large results, and what drawing them costs other requests."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.parquet as pq

from benchmarks.measure import ms, print_header, print_row, timed, warm_service
from tests.support.plots import blobs
from tests.support.service import Client

ROWS = 1_000_000
REPEATS = 3


def jobs(service, data):
    def upload(table):
        file = io.BytesIO()
        pq.write_table(table, file)
        return service.upload(file.getvalue())

    chess = service.upload((data / "baskets" / "chess.dat").read_bytes())
    rules = service.run(chess, "apriori", {"min_support": 0.75, "min_confidence": 0.9})
    yield f"{rules['result']['summary']['rules']:,} rules", rules
    table = blobs(ROWS, 10, classes=8)
    points = upload(table)
    yield f"`kmeans`, {ROWS:,} × 10", service.run(points, "kmeans", {"k": 8})
    noisy = table.set_column(10, "class", [np.random.default_rng(0).integers(4, size=ROWS)])
    tree = service.run(
        upload(noisy.select(["x0", "x1", "class"])),
        "decision_tree",
        {"prune": False, "min_leaf": 10, "max_depth": 30},
        input={"target": "class"},
    )
    yield f"A tree of {tree['result']['summary']['nodes']:,} nodes, {ROWS:,} rows", tree
    yield "`agnes`, 20,000 × 2", service.run(upload(blobs(20_000, 2)), "agnes", {"k": 3})


def status_times(service, job, going_on):
    with Client(service.port) as other:
        times = []
        while going_on(len(times)):
            times.append(timed(lambda: other.job(job))[0])
    return f"{ms(np.median(times))} / {ms(np.percentile(times, 99))}"


def run(data):
    print_header("Result", "Request", "SVG or HTML ms", "PNG ms", "Status ms (median / p99)")
    with warm_service() as service, ThreadPoolExecutor(1) as background:

        def fetch(address, repeats=REPEATS):
            times = [
                timed(lambda: service.get(address).raise_for_status())[0] for _ in range(repeats)
            ]
            return ms(np.median(times))

        def report(name, job, request, *addresses, repeats=REPEATS):
            """Another client reads the job's status all the while, without a pause."""
            work = background.submit(lambda: [fetch(each, repeats) for each in addresses])
            status = status_times(service, job, lambda count: not (count and work.done()))
            print_row(name, request, *[*work.result(), ""][:2], status)

        for number, (name, job) in enumerate(jobs(service, data)):
            plots = job["result"]["plots"]
            if not number:
                print_row(name, "None", "", "", status_times(service, job, lambda n: n < 300))
                report(name, job, "The first plot since the start", plots["rules"], repeats=1)
            for plot, address in plots.items():
                report(name, job, f"`{plot}`", address, address.removesuffix("svg") + "png")
            report(name, job, "Report", f"/v1/jobs/{job['id']}/report")
