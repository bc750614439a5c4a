"""Real Filone processes, and a small client, for tests and benchmarks."""

import io
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psutil
import pyarrow as pa
import redis

FILONE = [sys.executable, "-m", "filone"]

_PORTS = count(10_000 + os.getpid() % 200 * 100)  # below those that the system gives out itself


def free_port():
    """Never the same twice, and no other socket is given it before it is used."""
    while True:
        port = next(_PORTS)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def until(condition, seconds=120):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return value


def has_ended(process):
    """Whether or not anything has waited for it."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def environment(**settings):
    """This process's, with only the given Filone settings, and a quiet log unless they differ."""
    kept = {k: v for k, v in os.environ.items() if "FILONE" not in k or k == "FILONE_CACHE_DIR"}
    settings = {"log_level": "warning", "log_format": "text"} | settings
    return kept | {f"FILONE_{name.upper()}": str(value) for name, value in settings.items()}


@contextmanager
def running(command, **options):
    process = subprocess.Popen([str(word) for word in command], **options)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(40)
        process.kill()


class Client(httpx.Client):
    def __init__(self, port, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=180)
        self.port = port

    def is_ready(self, path="/readyz"):
        with suppress(httpx.TransportError):
            return self.get(path, timeout=5).status_code == 200

    def upload(self, content, **options):
        content = content.encode() if isinstance(content, str) else content
        # Given bytes, httpx copies all that is left of them after each send.
        content = io.BytesIO(content) if isinstance(content, bytes) else content
        return checked(self.post("/v1/datasets", content=content, params=options), 201)

    def submit(self, dataset, algorithm, params=None, *, wait=0, **spec):
        body = {"dataset": dataset["id"], "algorithm": algorithm, "params": params or {}, **spec}
        return self.post("/v1/jobs", json=body, headers={"Prefer": f"wait={wait}"})

    def start(self, *arguments, **spec):
        return checked(self.submit(*arguments, **spec), 202)

    def run(self, *arguments, ending="succeeded", **spec):
        job = checked(self.submit(*arguments, wait=150, **spec), 200)
        assert job["status"] == ending, job["error"]
        return job

    def job(self, job, wait=0):
        return checked(self.get(f"/v1/jobs/{job['id']}", headers={"Prefer": f"wait={wait}"}), 200)

    def running(self, job):
        """The job, once it runs."""
        return until(lambda: (now := self.job(job))["status"] == "running" and now)

    def table(self, job, name, **query):
        return self.get(f"/v1/jobs/{job['id']}/tables/{name}", params=query)

    def arrow(self, job, name, **query):
        return pa.ipc.open_stream(self.table(job, name, format="arrow", **query).content).read_all()

    def rows(self, job, name, **query):
        return self.arrow(job, name, **query).to_pylist()

    def predict(self, job, **body):
        return self.post(f"/v1/models/{job['id']}/predict", json=body)


def checked(response, status):
    assert response.status_code == status, response.text
    return response.json()


def refusal(response, status=422):
    """The detail of a problem."""
    assert response.headers["content-type"] == "application/problem+json", response.text
    problem = checked(response, status)
    assert problem["status"] == status
    return problem["detail"]


class Service(Client):
    """A client that can also see the processes of its `filone serve`."""

    def __init__(self, port, process, folder):
        super().__init__(port)
        self.process = psutil.Process(process.pid)
        self.spool = Path(folder) / "filone-store" / "tmp"

    def part(self, word):
        """The child running `api`, `worker` or Redis."""
        for child in self.process.children():
            with suppress(psutil.Error):
                if word in child.cmdline() or word in child.name():
                    return child
        return None

    def slots(self):
        return self.part("worker").children()

    def slot_running(self, job):
        process = self.redis().hget(f"filone:owner:default:job:{job['id']}", "process")
        return psutil.Process(int(process))

    def owned_keys(self):
        return {key for key in self.redis().keys("filone:owner:*") if not key.endswith(":account")}

    def redis(self):
        url = self.part("api").environ()["FILONE_REDIS_URL"]
        return redis.Redis.from_url(url, decode_responses=True, encoding_errors="replace")


@contextmanager
def serve(folder, command=FILONE, cwd=None, when="/readyz", log=None, **settings):
    port = free_port()
    command = [*command, "serve", "--port", port, "--data-dir", folder]
    with (
        running(
            command, env=environment(**settings), cwd=cwd, stdout=subprocess.DEVNULL, stderr=log
        ) as process,
        Service(port, process, folder) as service,
    ):
        parts = set()

        def has_started():
            assert process.poll() is None
            parts.update(service.process.children())
            assert len(parts) <= 4, "a part keeps exiting"
            return service.is_ready(when)

        until(has_started, 240)
        yield service


def events(response):
    """Each server-sent event, as its id, its name and its data."""
    fields = {}
    for line in response.iter_lines():
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        elif "data" in fields:
            yield int(fields["id"]), fields["event"], json.loads(fields.pop("data"))


def noise_csv(rows, columns):
    """Points with no structure, which k-means takes long to settle."""
    points = np.random.default_rng(0).integers(1, 10**6, (rows, columns))
    return pl.DataFrame(points).write_csv()


ENDLESS = {"k": 50, "restarts": 10_000}  # for k-means on `noise_csv`
