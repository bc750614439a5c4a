"""Evolution through HTTP: watched, spread over workers, and resumed."""

from itertools import pairwise

import polars as pl
import pytest

from tests.support.boxes import planted
from tests.support.clusters import clustered
from tests.support.mining import rows_of
from tests.support.service import checked, events, noise_csv, refusal, until
from tests.support.storm import kill_child


def progress_of(service, job):
    with service.stream("GET", f"/v1/jobs/{job['id']}/events") as response:
        return [data for _, name, data in events(response) if name == "progress"]


def test_fitness_streams_as_in_the_history_until_the_budget_ends_the_run(service, noise):
    job = service.run(noise, "fgka", {"k": 9, "generations": 10**6, "time_budget": 0.8})
    history = {row["generation"]: row for row in service.rows(job, "history")}
    seen = [data["fitness"] for data in progress_of(service, job) if data.get("fitness")]
    assert seen and job["result"]["summary"]["stopped_by"] == "time_budget"
    assert all(fitness.items() <= history[fitness["generation"]].items() for fitness in seen)


def test_islands_on_two_workers_end_as_in_one_thread(service):
    text, store = noise_csv(6000, 8), service.redis()
    dataset, params = service.upload(text), {"k": 20, "islands": 2}
    params |= {"init": "labels", "mutation_rate": 0.05}  # only the service fits these to the rows

    def run_with_parts(interval):
        """None if it had none: only islands that are slow enough on this machine are sent away."""
        params.update(generations=2 * interval, migration_interval=interval)
        job, records = service.start(dataset, "gka", params, seed=3), []
        while service.job(job)["status"] in ("queued", "running"):
            records = records or store.keys(f"filone:owner:default:job:{job['id']}.*")
        return records and job

    job = next(filter(None, map(run_with_parts, (15, 60, 240, 960))))
    alone = clustered("gka", pl.read_csv(text.encode()).to_numpy() * 1.0, 3, **params)
    assert service.rows(job, "history") == rows_of(alone.tables["history"])


def test_a_killed_run_goes_on_from_its_checkpoint(service):
    dataset, params = service.upload(noise_csv(3000, 4)), {"k": 12, "generations": 10**6}
    paced, store = service.run(dataset, "gka", params | {"time_budget": 0.5}), service.redis()

    def killed_run(stretch):
        """None if it ended before it could be killed with a checkpoint."""
        params["generations"] = stretch * max(paced["result"]["summary"]["generations"], 1)
        job = service.start(dataset, "gka", params)
        checkpoints = f"filone:owner:default:checkpoints:{job['id']}"
        until(lambda: store.exists(checkpoints) or service.job(job)["finished_at"])
        kill_child(store, service.slot_running(job), bool)
        return (job := service.job(job, wait=150))["attempts"] == 2 and job

    job = next(filter(None, map(killed_run, (7, 20, 60, 180))))
    undisturbed = service.run(dataset, "gka", params)
    assert job["result"]["summary"] == undisturbed["result"]["summary"]
    assert service.rows(job, "history") == service.rows(undisturbed, "history")
    steps = [d["fitness"]["generation"] for d in progress_of(service, job) if d.get("fitness")]
    assert len(steps) > 1 and all(later >= earlier / 2 for earlier, later in pairwise(steps))


def test_gar_gives_aprioris_tables(service):
    boxes = service.upload(pl.DataFrame(planted(0), ["a", "b", "c", "d"]).write_csv())
    job = service.run(boxes, "gar", {"MINCONF": 0.9})
    plain = service.run(boxes, "apriori", {"min_support": 0.1})
    assert job["spec"]["params"]["min_support"] == 0.2
    ours, theirs = (each["result"]["tables"] for each in (job, plain))
    assert ours["rules"]["columns"] == theirs["rules"]["columns"]
    assert ours["itemsets"]["columns"][:4] == [*theirs["itemsets"]["columns"], "intervals"]
    first = ours["itemsets"]["preview"][0]
    found = checked(service.table(job, "itemsets", **{"items.has": first["items"][0]}), 200)
    assert found["rows"] == [first] and set(first["intervals"][0]) == {"column", "low", "high"}
    assert "not a list of items" in refusal(
        service.table(job, "itemsets", **{"intervals.has": "a"})
    )


@pytest.mark.parametrize(
    ("algorithm", "params", "cause"),
    [
        ("gka", {"k": 3, "crossover_rate": 0.5}, "no use for `crossover_rate`"),
        ("hgmeans", {"k": 3, "crossover": "subtree"}, "matching"),
        ("hgmeans", {"k": 5000, "population": 100_000}, "Lower k or the population"),
        ("fgka", {"k": 3, "population": 100_000}, "use hgmeans"),
        ("gar", {"islands": 2, "population": 4, "migrants": 4}, "migrants"),
    ],
)
def test_what_cannot_work_is_refused_before_queueing(service, noise, algorithm, params, cause):
    assert cause in refusal(service.submit(noise, algorithm, params))
