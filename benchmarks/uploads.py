"""Uploads against `polars.read_csv`, other formats, and the API's latency meanwhile."""

import gzip
import os
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import (
    MB,
    ms,
    print_header,
    print_row,
    time_peer,
    timed,
    warm_service,
    watch_memory,
)


def numbers(rows, columns=10):
    return pl.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)).round(6))


def sales(rows):
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "order": np.arange(rows) // 4,
            "day": np.datetime64("2024-01-01") + random.integers(365, size=rows),
            "product": "product " + pl.Series(random.zipf(1.3, rows) % 5000).cast(pl.String),
            "country": pl.Series(["Italy", "France", "Germany", "Spain"])[
                random.integers(4, size=rows)
            ],
            "quantity": random.integers(1, 20, rows),
            "price": pl.Series(random.gamma(2, 9, rows).round(2)).scatter(
                np.arange(0, rows, 50), None
            ),
            "margin": random.normal(size=rows).round(5),
            "paid": random.random(rows) < 0.9,
        }
    )


def write_baskets(frame, path):
    lines = frame.group_by("order").agg(pl.col("product").str.join(","))
    lines.select("product").write_csv(path, include_header=False, quote_style="never")


def write_arff(frame, path):
    head = "".join(f"@attribute {name} numeric\n" for name in frame.columns)
    path.write_text(f"@relation numbers\n{head}@data\n{frame.write_csv(include_header=False)}")


CSV = [
    ("CSV of numbers", numbers, 1_100_000),
    ("CSV of sales", sales, 1_900_000),
    ("CSV of 200 columns", partial(numbers, columns=200), 55_000),
    ("CSV of 5,000 columns", partial(numbers, columns=5000), 2_200),
    ("CSV of numbers", numbers, 11_000_000),
    ("CSV of sales", sales, 19_000_000),
]
OTHERS = [
    ("Sales, CSV with quotes", sales, lambda f, p: f.write_csv(p, quote_style="non_numeric")),
    (
        "Sales, gzipped CSV",
        sales,
        lambda f, p: p.write_bytes(gzip.compress(f.write_csv().encode(), 1)),
    ),
    ("Sales, UTF-16 CSV", sales, lambda f, p: p.write_text(f.write_csv(), "utf-16")),
    (
        "Sales, `;` and decimal commas",
        sales,
        lambda f, p: f.write_csv(p, separator=";", decimal_comma=True),
    ),
    ("Sales, Parquet", sales, pl.DataFrame.write_parquet),
    ("Sales, Arrow", sales, pl.DataFrame.write_ipc),
    ("Sales, JSON Lines", sales, pl.DataFrame.write_ndjson),
    ("Sales, JSON", sales, pl.DataFrame.write_json),
    ("Sales, xlsx, a tenth of the rows", sales, lambda f, p: f[: len(f) // 10].write_excel(p)),
    ("Sales as baskets", sales, write_baskets),
    ("Numbers, ARFF", numbers, write_arff),
]


def run(_):
    print_header("File", "MB", "Upload ms", "polars ms", "Ratio", "API's peak MB", "Status p99 ms")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "file.xlsx"  # the name that the workbook's writer insists on
        for name, make, rows in CSV:
            make(rows).write_csv(path)
            report(name, path, time_peer("polars", read_csv, path).seconds)
        for name, make, write in OTHERS:
            write(make(1_000_000), path)
            report(name, path, None)


def read_csv(path):
    return lambda: pl.read_csv(path), len


def report(name, path, peer):
    os.sync()  # or the first upload would wait for the disk to take the test file
    with warm_service(workers=1) as service:  # a new API, whose memory is still idle
        job = service.get("/v1/jobs").json()["jobs"][0]
        url = f"{service.base_url}/v1/datasets"

        def upload():
            command = ["curl", "-sSf", "-o", "/dev/null", "-X", "POST", "-T", path, url]
            return timed(lambda: subprocess.run(command, check=True))[0]

        growth = watch_memory([service.part("api").pid])
        seconds = statistics.median(
            upload() for _ in range(3 if path.stat().st_size < 500 * MB else 1)
        )
        with ThreadPoolExecutor(1) as pool:
            uploading, waits = pool.submit(upload), []
            while not uploading.done():
                waits.append(timed(lambda: service.job(job))[0])
                time.sleep(0.002)
        print_row(
            *(name, f"{path.stat().st_size / 1e6:,.0f}", ms(seconds)),
            *((ms(peer), f"{seconds / peer:.1f}× slower") if peer else ("", "")),
            *(growth() // MB, ms(np.percentile(waits, 99))),
        )
