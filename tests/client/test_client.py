"""The Python client, blocking and async, against the real service and an unreliable network."""

import asyncio
import inspect
import re
import socket
import subprocess
import sys
import tracemalloc
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from filone.client import AsyncClient, Client, JobError, UnexpectedReplyError, UnreachableError
from filone.errors import ConflictError, InvalidError, NotFoundError, UnavailableError
from tests.support.relay import answer, cut_at, lose_reply, pass_on, relay, stranger
from tests.support.service import ENDLESS, environment, until

ROOT = Path(__file__).parents[2]
RECEIPTS = ROOT / "examples/receipts.csv"
BUSY = UnavailableError("Busy.").problem.model_dump_json().encode()


class Awaited:
    """An `AsyncClient` that tests can call as they do a `Client`."""

    def __init__(self, runner, *arguments, **options):
        self.runner, self.client = runner, AsyncClient(*arguments, **options)

    def __getattr__(self, name):
        return lambda *given, **named: self.runner.run(getattr(self.client, name)(*given, **named))

    def close(self):
        self.aclose()


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in ("FILONE_URL", "FILONE_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(params=["blocking", "async"])
def connect(request):
    clients = []

    def connect(*arguments, **options):
        is_async = request.param == "async"
        clients.append(
            Awaited(runner, *arguments, **options) if is_async else Client(*arguments, **options)
        )
        return clients[-1]

    with asyncio.Runner() as runner:
        yield connect
        for client in clients:
            client.close()


@pytest.fixture
def client(service):
    with Client(str(service.base_url)) as client:
        yield client


@pytest.fixture
def network(service):
    with relay(service) as network:
        yield network


@pytest.fixture(scope="module")
def rules(service):
    return service.run(service.upload(RECEIPTS.read_bytes()), "apriori", {"min_support": 0.02})


def test_from_a_file_to_frames_and_predictions(connect, service):
    client, fractions = connect(str(service.base_url)), []
    job = client.run(
        client.upload(RECEIPTS),
        "apriori",
        {"min_count": np.int64(15)},
        on_progress=lambda progress: fractions.append(progress.fraction),
    )
    assert fractions == sorted(fractions) != []
    expected = service.rows({"id": job.id}, "rules", sort="-lift", **{"antecedent.has": "tea"})
    view = {"sort": "-lift", "where": {"antecedent.has": "tea"}}
    frame = client.table(job, "rules", **view)
    assert frame.to_dicts() == expected != [] and frame["antecedent"].dtype == pl.List(pl.String)
    assert list(client.pandas_table(job, "rules", **view)["lift"]) == list(frame["lift"])
    assert client.page(job, "rules", limit=1, **view).total == len(expected)

    model = client.name_model("shop #1?", job)
    asked = service.predict({"id": job.id}, baskets=[["pasta"]], top=2).json()["predictions"]
    assert client.predict(model, baskets=[["pasta"]] * 1001, top=2) == asked * 1001
    assert model in client.models()
    client.delete_model(model)


def test_every_kind_of_frame_uploads_as_the_same_rows(client):
    rows = [
        {"day": date(2024, 1, n), "shop": shop, "sold": sold}
        for n, shop, sold in [(1, "Zürich", 1.5), (2, "Bern", None), (3, "Zürich", 4.0)]
    ]
    shuffled = pd.DataFrame(rows, index=[7, 2, 5]).astype({"shop": "category"})
    named = shuffled.set_index("day")
    for data in (rows, pl.DataFrame(rows), pa.Table.from_pylist(rows), shuffled, named):
        assert client.table(client.upload(data), "rows").to_dicts() == rows
    assert client.upload([["a", "b"], ["a"]]).kind == "baskets"
    assert client.upload(b"1;2\n3;4\n", format="csv", header=False).rows == 2


def test_a_frames_gaps_are_missing_values_in_a_prediction(client):
    job = client.run(client.upload(b"age,debt\n20,90\n60,10\n"), "kmeans", {"k": 2})
    rows = [{"age": 60, "debt": np.nan}]
    records = [[{"age": 60, "debt": gap}] for gap in (np.float32("nan"), pd.NA)]
    for data in (rows, pd.DataFrame(rows), pl.DataFrame(rows), *records):
        assert client.predict(job, data)[0]["distance"] == 40
    with pytest.raises(InvalidError, match=r"from 1000: rows\.1\.debt"):
        client.predict(job, rows * 1001 + [{"age": 1, "debt": np.inf}])


def test_the_gaps_of_pandas_records_are_uploaded_as_missing(client):
    rows = [{"day": pd.Timestamp("2024-05-06"), "n": 1}, {"day": pd.NaT, "n": pd.NA}]
    assert [column.missing for column in client.upload(rows * 2).columns] == [2, 2]


def test_a_file_is_streamed(connect, service, tmp_path):
    client, path = connect(str(service.base_url)), tmp_path / "large.csv"
    path.write_bytes(b"a,b\n" + b"1,%b\n" % (b"x" * 200) * 100_000)
    client.datasets(1)
    tracemalloc.start()
    dataset = client.upload(path, format="csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    client.delete_dataset(dataset)
    assert dataset.rows == 100_000 and peak < path.stat().st_size / 2


def test_a_lost_reply_creates_nothing_twice(connect, network, request):
    client, name = connect(network.url), f"once-{request.node.callspec.id}"
    network.faults += [lose_reply, cut_at(0.5), pass_on, lose_reply]
    dataset = client.upload(RECEIPTS, name)
    job = client.run(dataset, "apriori")
    assert len(network.seen) == 5
    assert (client.datasets(name=name), client.jobs(dataset=dataset)) == ([dataset], [job])
    network.faults.append(lose_reply)
    client.delete_job(job)
    with pytest.raises(NotFoundError):
        client.delete_job(job)


def test_a_broken_stream_resumes_with_no_event_lost_or_repeated(connect, network, rules):
    client, whole, pieced = connect(network.url), [], []
    client.wait(rules["id"], whole.append)
    network.seen.clear()
    network.faults += [cut_at(0.45), answer(503), answer(200), cut_at(0.8)]
    assert client.wait(rules["id"], pieced.append).status == "succeeded"
    after = [int(seen.headers["last-event-id"]) for seen in network.seen[:5]]
    assert pieced == whole != [] and 0 == after[0] < after[1] == after[3] < after[4]


def test_a_broken_download_starts_again_or_leaves_the_old_file(connect, network, rules, tmp_path):
    path = tmp_path / "rules.csv"
    network.faults.append(cut_at(0.5))
    connect(network.url).save_table(rules["id"], "rules", path)
    whole = network.service.table(rules, "rules", format="csv").content
    assert path.read_bytes() == whole
    network.faults.append(cut_at(0.5))
    with pytest.raises(UnreachableError):
        connect(network.url, retry_seconds=0).save_table(rules["id"], "itemsets", path)
    assert path.read_bytes() == whole and list(tmp_path.iterdir()) == [path]


def test_retry_after_is_honoured_within_the_clients_patience(network):
    with Client(network.url, retry_seconds=5) as client:
        network.faults += [answer(503, BUSY), answer(429, headers={"Retry-After": "1"})]
        assert client.algorithms()
        assert network.seen[2].time - network.seen[1].time >= 1
        network.faults.append(answer(503, BUSY, {"Retry-After": "60"}))
        with pytest.raises(UnavailableError, match="Busy"):
            client.algorithms()
        assert len(network.seen) == 4


def test_failures_are_typed_and_say_why(client, noise):
    with pytest.raises(InvalidError, match="Did you mean 'restarts'") as refused:
        client.run(noise["id"], "kmeans", {"k": 2, "restart": 1})
    assert refused.value.problem.status == 422
    with pytest.raises(JobError, match="seconds") as failed:
        client.run(noise["id"], "kmeans", ENDLESS, limits={"seconds": 0.05})
    assert failed.value.job.status == "failed" and failed.value.problem.title == "Limit reached"
    with pytest.raises(ConflictError):
        client.table(failed.value.job, "clusters")
    for name in ("", "..", "../jobs", "?limit=1"):
        with pytest.raises(NotFoundError):
            client.dataset(name)
    with pytest.raises(InvalidError, match="address like"):
        Client("localhost")
    with stranger() as other, pytest.raises(UnexpectedReplyError, match="not Filone's"):
        Client(other.url).job("any")


def test_an_address_that_never_answered_fails_at_once():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(UnreachableError, match="filone serve"):
            Client(f"http://127.0.0.1:{held.getsockname()[1]}", retry_seconds=1e6).jobs()


def test_the_key_goes_to_no_other_host(connect, network, rules, noise, monkeypatch):
    monkeypatch.setattr("filone.client.requests.LISTING_PAGE", 1)
    with stranger() as other:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        client = connect(network.url, "secret")
        network.faults.append(answer(307, headers={"Location": f"{other.url}/v1/jobs"}))
        with pytest.raises(UnexpectedReplyError, match="redirects"):
            client.jobs()
        # Each `next` names the service itself, and not the relay.
        assert len({dataset.id for dataset in client.datasets(2)}) == 2
        assert [seen.headers["authorization"] for seen in network.seen] == ["Bearer secret"] * 3
        assert other.seen == []

        monkeypatch.setenv("FILONE_URL", network.url)
        monkeypatch.setenv("FILONE_API_KEY", "usual")
        connect().jobs(1)
        connect(other.url).delete_job("any")
        assert network.seen[-1].headers["authorization"] == "Bearer usual"
        assert "authorization" not in other.seen[0].headers


def test_a_cancelled_task_cancels_its_job_even_before_it_knows_the_id(service, client, noise):
    async def interrupt():
        async with AsyncClient(str(service.base_url)) as other:
            task = asyncio.create_task(other.run(noise["id"], "kmeans", ENDLESS))
            running = await asyncio.to_thread(until, lambda: client.jobs(status="running"))
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            return running[0]

    job = asyncio.run(interrupt())
    assert [(each.id, each.status) for each in client.jobs(1)] == [(job.id, "cancelled")]


def test_importing_the_client_loads_no_part_of_the_service():
    code = "import sys, filone.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "celery", "redis", "fastapi", "numpy", "polars"} & set(loaded)


def test_the_manual_names_every_method_and_its_examples_run(service, tmp_path):
    page = (ROOT / "docs/client.md").read_text()
    methods = [name for name, _ in inspect.getmembers(Client) if not name.startswith("_")]
    assert [name for name in methods if f"`{name}(" not in page] == []
    script = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    settings = environment(url=service.base_url)
    subprocess.run([sys.executable, "-c", script], env=settings, cwd=tmp_path, check=True)
    assert (tmp_path / "report.html").stat().st_size
