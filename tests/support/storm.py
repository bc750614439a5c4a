"""Mixed jobs under random kills, checked against the same jobs left in peace."""

import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle, islice

import httpx
import psutil
import redis

from tests.support.service import checked, events, noise_csv, until

VICTIMS = ("child", "redis-server", "worker", "child", "api")
JOB = "filone:owner:default:job:"


def insist(request):
    """As a client should: again, for as long as the service is away."""

    def answer():
        with suppress(httpx.TransportError):
            return (response := request()).status_code != 503 and response

    return until(answer, 120)


def mixed_specs(service):
    """Each algorithm's example; as many that fan out; and some slow enough to be hit."""
    algorithms = [
        a for a in service.get("/v1/algorithms").json()["algorithms"] if a["name"] != "predict"
    ]
    for name, text in {a["example"]["dataset"]: a["example_data"] for a in algorithms}.items():
        service.upload(text, name=name)
    service.upload(noise_csv(6000, 8), name="noise")
    draw = random.Random(0)
    lines = (" ".join(map(str, draw.sample(range(60), 6))) for _ in range(20_000))
    service.upload("\n".join(lines), name="sales", format="baskets")
    parted = {"min_count": 190, "min_confidence": 0.1, "method": "partition", "partitions": 4}
    fanned = {"dataset": "sales", "algorithm": "apriori", "params": parted}
    slow = {"dataset": "noise", "algorithm": "kmeans", "params": {"k": 30, "restarts": 15}}
    return [slow, fanned, *(a["example"] for a in algorithms), fanned, fanned]


def held_by(store, slot):
    """The records of the jobs and parts that a process runs."""
    leased = [store.hgetall(JOB + m.split(":")[1]) for m in store.zrange("filone:leases", 0, -1)]
    return [job for job in leased if job.get("process") == str(slot.pid)]


def kill_child(store, slot, deserves):
    """Stopped first, so that what it holds cannot change while `deserves` looks at that."""
    slot.suspend()
    try:
        if doomed := deserves(held_by(store, slot)):
            slot.kill()
        return doomed
    finally:
        with suppress(psutil.NoSuchProcess):
            slot.resume()


def can_die_again(jobs):
    """A third death would rightly fail a job."""
    return all(job.get("crashes") != "2" for job in jobs)


def listed(service, kind, **filters):
    url, records = httpx.URL(f"/v1/{kind}", params=filters), []
    while url:
        page = service.get(url).json()
        url, records = page["next"], records + page[kind]
    return records


def deleting_everything_leaves_no_key(service):
    for kind in ("jobs", "datasets"):
        for record in listed(service, kind):
            service.delete(f"/v1/{kind}/{record['id']}")
    store = service.redis()
    lasting = {"filone:owner:default:account", "filone:system", "filone:workers"}
    until(lambda: set(store.keys("filone:*")) <= lasting)
    assert store.hget("filone:system", "bytes") == "0"
    assert service.get("/v1/usage").json()["bytes"] == 0


class Storm:
    """Needs an empty service."""

    def __init__(self, service, seed):
        self.service, self.store, self.random = service, service.redis(), random.Random(seed)
        self.specs = mixed_specs(service)
        self.expected = [self.outcome(self.submit(spec)) for spec in self.specs]
        self.accepted = []  # each job, and what it should give
        self.kills, self.tables_read = Counter(), 0
        self._is_raging = False

    def submit(self, spec):
        key = {"Idempotency-Key": str(self.random.getrandbits(64))}
        return checked(insist(lambda: self.service.post("/v1/jobs", json=spec, headers=key)), 202)

    def add_jobs(self, count):
        for _ in range(count):
            choice = len(self.accepted) % len(self.specs)
            self.accepted.append((self.submit(self.specs[choice]), self.expected[choice]))

    def outcome(self, job):
        job = self.service.job(job, wait=150)
        assert job["status"] == "succeeded", job
        tables = {name: self.table(job, name) for name in job["result"]["tables"]}
        return job["result"]["summary"], tables

    def table(self, job, name):
        """Its rows, less any timings; None while the job has no result."""
        response = insist(lambda: self.service.table(job, name, limit=10_000))
        if response.status_code == 409:
            return None
        return [row | {"seconds": None} for row in checked(response, 200)["rows"]]

    def rage(self, jobs, kills):
        victims = list(islice(cycle(VICTIMS), kills))
        self.random.shuffle(victims)
        self._is_raging = True
        with ThreadPoolExecutor(2) as background:
            readers = [
                background.submit(self._read_results),
                background.submit(self._follow_streams),
            ]
            try:
                for number, victim in enumerate(victims):
                    share = jobs * (number + 1) // kills - jobs * number // kills
                    self.add_jobs(self.random.randint(1, share) if share else 0)
                    time.sleep(self.random.expovariate(20))
                    until(lambda v=victim: self._kill(v), 120)
                    self.kills[victim] += 1
                    self.add_jobs(jobs * (number + 1) // kills - len(self.accepted))
            finally:
                self._is_raging = False
            for reader in readers:
                reader.result()
        until(self.service.is_ready, 120)

    def _kill(self, victim):
        """False while it is not back from an earlier kill, and at work if there is any."""
        with suppress(psutil.Error, redis.ConnectionError):
            if not (process := self.service.part("worker" if victim == "child" else victim)):
                return False
            if victim in ("child", "worker"):
                slots = process.children()
                busy = [slot for slot in slots if held_by(self.store, slot)]
                if not (slots := busy if self.store.exists("filone:turns") else busy or slots):
                    return False
            if victim == "child":
                return kill_child(self.store, self.random.choice(slots), can_die_again)
            process.kill()
            return True
        return False

    def _read_results(self):
        """Asks for a running job's tables until they come: any half of one would show then."""
        while self._is_raging:
            running = insist(lambda: self.service.get("/v1/jobs?status=running")).json()["jobs"]
            expected = {job["id"]: tables for job, (_, tables) in self.accepted}
            for job in running[:1]:
                for name, rows in expected.get(job["id"], {}).items():
                    while (found := self.table(job, name)) is None:
                        time.sleep(0.02)
                    assert found == rows and job["result"] is None
                    self.tables_read += 1
            time.sleep(0.02)

    def _follow_streams(self):
        """One job after another, resuming whenever the stream breaks."""
        while self._is_raging:
            job, _ = until(lambda: self.accepted)[-1]
            path, heard = f"/v1/jobs/{job['id']}/events", []
            while not heard or heard[-1][2].get("status") in (None, "queued", "running"):
                resume = {"Last-Event-ID": str(heard[-1][0] if heard else 0)}
                with (
                    suppress(httpx.TransportError),
                    self.service.stream("GET", path, headers=resume) as stream,
                ):
                    for event in events(stream):
                        heard.append(event)  # singly, since the stream may break
                time.sleep(0.05)
            assert heard == list(events(insist(lambda p=path: self.service.get(p))))

    def verify(self):
        """Gives how many of the jobs had to start again."""
        for job, expected in self.accepted:
            assert self.outcome(job) == expected, job
            log = list(events(self.service.get(f"/v1/jobs/{job['id']}/events")))
            ends = [number for number, _, data in log if data.get("status") == "succeeded"]
            assert ends == [len(log)], log
        jobs = listed(self.service, "jobs", status="succeeded")
        assert len(jobs) == len(self.accepted) + len(self.specs)
        return sum(job["attempts"] > 1 for job in jobs)
