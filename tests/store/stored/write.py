"""Makes a fixture: `python -m tests.store.stored.write CHECKOUT NAME`.

NAME.aof.gz is a small store, written by the Filone in CHECKOUT, as plain commands that any Redis
loads. NAME.json.gz has requests, and what that Filone answered. format-1 is from commit 3c93feb.
Add a fixture when the stored format changes, and never rewrite one.
"""

import gzip
import json
import os
import sys
import tempfile
from itertools import chain
from pathlib import Path

import redis

from tests.support.service import checked, events, serve

HERE = Path(__file__).parent
CUSTOMERS = {"id": "customer_id", "target": "plan"}
JOBS = [
    ("receipts", "apriori", {"min_support": 0.08, "min_confidence": 0.5}, {}),
    ("receipts", "multilevel", {"min_support": 0.2, "max_length": 2, "taxonomy": "aisles"}, {}),
    *(
        ("customers", name, {"k": 3}, CUSTOMERS)
        for name in ("kmeans", "kmodes", "agnes", "diana", "birch", "cure", "chameleon")
    ),
    ("receipts", "rock", {"k": 3}, {}),
    ("customers", "decision_tree", {}, CUSTOMERS),
]
ROWS = {"rows": [{"age": age, "visits": age // 4, "spend": 2.5 * age} for age in (19, 40, 70)]}
BASKETS = {"baskets": [["coffee"], ["beer", "pasta"]]}


def answer(service, request):
    if request["url"].endswith("/events"):
        with service.stream(**request) as response:
            return [list(event) for event in events(response)]
    return service.request(**request).raise_for_status().json()


def fill(service, examples):
    """Yields each request whose answer must never change."""
    for name in ("receipts", "customers", "aisles"):
        upload = {"content": (examples / f"{name}.csv").read_text(), "params": {"name": name}}
        upload |= {"method": "POST", "url": "/v1/datasets", "headers": {"Idempotency-Key": name}}
        yield upload
        yield get(f"/v1/datasets/{name}/rows?limit=1000")
    yield get("/v1/datasets/receipts/items")

    for dataset, algorithm, params, roles in JOBS:
        spec = {"dataset": dataset, "algorithm": algorithm, "params": params, "input": roles}
        submit = {"method": "POST", "url": "/v1/jobs", "json": spec}
        submit["headers"] = {"Idempotency-Key": algorithm, "Prefer": "wait=100"}
        job = answer(service, submit)
        yield submit
        yield from reads(job)
        yield from model_reads(job["id"], dataset)
        if algorithm == "agnes":
            yield get(f"/v1/jobs/{job['id']}/tables/clusters?k=5")

    customers = {"id": "customers"}
    job = service.run(customers, "kmeans", {"k": 2}, input=CUSTOMERS)
    checked(service.put("/v1/models/segments", json={"job": job["id"]}), 200)
    service.delete(f"/v1/jobs/{job['id']}")
    yield from model_reads("segments", "customers")
    yield from reads(service.run(customers, "predict", {"model": "segments"}))
    service.run(customers, "kmeans", {"k": 2}, limits={"result_rows": 1}, ending="failed")

    service.part("worker").suspend()
    service.post(f"/v1/jobs/{service.start(customers, 'kmeans', {'k': 4})['id']}/cancel")
    yield from map(get, ("/v1/datasets", "/v1/models"))
    yield from (get(f"/v1/jobs?status={end}") for end in ("failed", "cancelled"))
    service.start(customers, "kmeans", {"k": 3}, input=CUSTOMERS, seed=99)  # left in the queue


def get(url):
    return {"method": "GET", "url": url}


def reads(job):
    yield from (get(f"/v1/jobs/{job['id']}{tail}") for tail in ("", "/events"))
    yield from (get(f"{table['href']}?limit=10000") for table in job["result"]["tables"].values())


def model_reads(ref, dataset):
    yield get(f"/v1/models/{ref}")
    body = BASKETS if dataset == "receipts" else ROWS
    yield {"method": "POST", "url": f"/v1/models/{ref}/predict", "json": body}


def commands(store):
    for key in sorted(store.keys("filone:*")):
        match store.type(key):
            case b"string":
                yield "SET", key, store.get(key)
            case b"hash":
                yield "HSET", key, *chain(*store.hgetall(key).items())
            case b"list":
                yield "RPUSH", key, *store.lrange(key, 0, -1)
            case b"zset":
                scored = store.zrange(key, 0, -1, withscores=True)
                yield "ZADD", key, *chain(*((score, member) for member, score in scored))
            case b"stream":
                for id, fields in store.xrange(key):
                    yield "XADD", key, id, *chain(*fields.items())
            case other:
                raise NotImplementedError(other)


def write(checkout, name):
    os.environ["PYTHONPATH"] = f"{checkout}:{checkout}/service:{checkout}/worker"
    with tempfile.TemporaryDirectory() as folder, serve(folder, cwd=checkout) as service:
        requests = fill(service, checkout / "examples")
        exchanges = [(request, answer(service, request)) for request in requests]
        store = redis.Redis.from_url(service.part("api").environ()["FILONE_REDIS_URL"])
        log = b"".join(redis.Connection().pack_commands(commands(store)))
        service.part("worker").resume()
    (HERE / f"{name}.aof.gz").write_bytes(gzip.compress(log))
    (HERE / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(exchanges).encode()))


if __name__ == "__main__":
    write(Path(sys.argv[1]).resolve(), sys.argv[2])
