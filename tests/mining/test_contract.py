"""What every algorithm owes its users. One that is in the catalogue is tested here."""

import io
import json
import re

import numpy as np
import polars as pl
import pytest

from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Context
from filone.mining.memory import MemorySource
from tests.support.service import checked, events, serve

ALGORITHMS = [name for name in CATALOGUE if name != "predict"]  # which only applies the others


def frame(rows):
    """A table with every column that any algorithm's example names."""
    random = np.random.default_rng(0)
    group = random.integers(3, size=rows)
    return pl.DataFrame(
        {
            "visits": (5 * group + random.normal(size=rows)).round(2),
            "spend": (9 * (group == 1) + random.normal(size=rows)).round(2),
            "plan": np.array(["basic", "plus", "family"])[group],
            "label": np.array(["no", "yes"])[(group + (random.random(rows) < 0.1)) % 2],
            "order": np.arange(rows) // 3,
            "item": [f"{'abc'[g]}{random.integers(2)}" for g in group],
            "aisle": np.array(list("ABC"))[group],
        }
    )


def spec_for(name, rows):
    entry = CATALOGUE[name]
    params = dict(entry.examples[0]) | ({"k": min(3, rows)} if "k" in entry.examples[0] else {})
    if entry.form.sample_input.item:
        return params, {"transaction": "order", "item": "item"}
    return params, {"target": "label", "exclude": ["order", "item", "aisle"]}


def run(service, name, table):
    file = io.BytesIO()
    table.write_parquet(file)
    params, roles = spec_for(name, len(table))
    return service.run(service.upload(file.getvalue()), name, params, input=roles, seed=7)


def tables_of(service, job):
    """Less the times, which alone may differ between runs."""
    return {
        name: re.sub(r',\s*"seconds":[^,}]+', "", service.table(job, name, format="ndjson").text)
        for name in job["result"]["tables"]
    }


def gappy(table):
    holes = pl.int_range(pl.len()) % 7
    return table.with_columns(
        pl.when(holes != n).then(name) for n, name in enumerate(table.columns[:4])
    )


AWKWARD = {
    "one row": frame(1),
    "identical rows": pl.concat([frame(1)] * 40),
    "fewer distinct rows than k": pl.concat([frame(2)] * 20),
    "a constant column": frame(60).with_columns(spend=1.5),
    "numbers too small to square": frame(60).with_columns(pl.col("visits", "spend") * 1e-200),
    "missing values": gappy(frame(60)),
}


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize("name", ALGORITHMS)
def test_awkward_data_gives_a_sound_result(service, name, case):
    table = AWKWARD[case]
    job = run(service, name, table)
    tables = {
        n: [*map(json.loads, text.splitlines())] for n, text in tables_of(service, job).items()
    }
    assert {n: len(rows) for n, rows in tables.items()} == {
        n: t["rows"] for n, t in job["result"]["tables"].items()
    }
    assert all(service.table(job, n, format="csv").text for n in tables)
    if "clusters" in tables:
        assigned, clusters = [row["cluster"] for row in tables["assignments"]], tables["clusters"]
        assert len(assigned) == len(table)
        assert [row["size"] for row in clusters] == [
            assigned.count(c) for c in range(len(clusters))
        ]
        assert all(row["size"] for row in clusters)
        assert len({str(row["center"]) for row in clusters}) == len(clusters) <= table.n_unique()
        assert len(clusters) == job["spec"]["params"]["k"] or "cluster(s), not" in str(
            job["warnings"]
        )


@pytest.fixture(scope="module")
def single_threaded(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("single"), workers=1, threads=1) as service:
        yield service


@pytest.mark.parametrize("name", ALGORITHMS)
def test_threads_and_workers_change_nothing(service, single_threaded, name):
    table = frame(3000)
    ours, theirs = run(service, name, table), run(single_threaded, name, table)
    assert ours["result"]["summary"] == theirs["result"]["summary"]
    assert tables_of(service, ours) == tables_of(single_threaded, theirs)


@pytest.mark.parametrize("name", [name for name in ALGORITHMS if name != "compare"])
def test_a_stored_model_predicts_alike_singly_and_in_a_batch(service, name):
    table = frame(90)
    job = run(service, name, table)
    service.put(f"/v1/models/{name}", json={"job": job["id"]})
    assigned = service.rows(job, "assignments") if "assignments" in job["result"]["tables"] else []
    service.delete(f"/v1/jobs/{job['id']}")

    roles = spec_for(name, 90)[1]
    if "item" in roles:
        body = {
            "baskets": table.group_by("order", maintain_order=True).agg("item")["item"].to_list()
        }
    else:
        body, roles = {"rows": table.to_dicts()}, {}
    single = checked(service.predict({"id": name}, **body), 200)["predictions"]
    batch = service.run({"id": job["spec"]["dataset"]}, "predict", {"model": name}, input=roles)
    assert [
        {field: row[field] for field in single[0]} for row in service.rows(batch, "predictions")
    ] == single
    assert all(a["cluster"] == b["cluster"] for a, b in zip(assigned, single, strict=False))
    assert checked(service.get(f"/v1/models/{name}"), 200)["algorithm"] == name


@pytest.mark.parametrize("name", ALGORITHMS)
def test_progress_is_reported_and_a_job_can_be_cancelled(service, name):
    dataset, (params, roles) = service.upload(frame(3000).write_csv()), spec_for(name, 3000)
    job = service.start(dataset, name, params, input=roles)
    was_in_time = service.post(f"/v1/jobs/{job['id']}/cancel").status_code == 200
    with service.stream("GET", f"/v1/jobs/{job['id']}/events") as response:
        assert list(events(response))[-1][2]["status"] == (
            "cancelled" if was_in_time else "succeeded"
        )

    fractions = []
    entry = CATALOGUE[name]
    source = MemorySource(entry.form, entry.form.sample, entry.form.sample_input)
    sections = {field: section() for field, section in entry.sections.items()}
    context = Context(progress=lambda fraction, _: fractions.append(fraction))
    entry.run(source, entry.params(**entry.examples[0]), context, **sections)
    assert fractions and 0 <= min(fractions) <= max(fractions) <= 1
