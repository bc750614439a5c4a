"""Kills real processes under running jobs."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from signal import SIGTERM

import numpy as np
import psutil
import pytest

from tests.support.service import ENDLESS, events, noise_csv, refusal, serve, until
from tests.support.storm import Storm, deleting_everything_leaves_no_key, kill_child

SLOW = {"k": 50, "restarts": 25}


@pytest.fixture(scope="module")
def fragile(tmp_path_factory):
    """With a shorter lease, a crash or a brief outage could pass for a lapse."""
    with serve(
        tmp_path_factory.mktemp("fragile"), workers=2, threads=1, lease_seconds=4
    ) as service:
        service.noise = service.upload(noise_csv(20_000, 8))
        service.undisturbed = service.run(service.noise, "kmeans", SLOW)["result"]["summary"]
        yield service


def finishes_as_undisturbed(service, job):
    job = service.job(job, wait=90)
    assert job["status"] == "succeeded" and job["result"]["summary"] == service.undisturbed
    with service.stream("GET", f"/v1/jobs/{job['id']}/events") as response:
        assert sum(data.get("status") == "succeeded" for _, _, data in events(response)) == 1
    return job


@contextmanager
def suspended(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def start_slow(service):
    return service.running(service.start(service.noise, "kmeans", SLOW))


def test_a_killed_child_is_replaced_and_its_job_rerun(fragile):
    job = start_slow(fragile)
    fragile.slot_running(job).kill()
    assert finishes_as_undisturbed(fragile, job)["attempts"] == 2


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux chooses whom to kill")
def test_jobs_are_the_first_to_die_when_memory_runs_out(fragile):
    job = fragile.running(fragile.start(fragile.noise, "kmeans", ENDLESS))
    slot = fragile.slot_running(job)
    assert Path(f"/proc/{slot.pid}/oom_score_adj").read_text() == "1000\n"
    fragile.delete(f"/v1/jobs/{job['id']}")


def test_a_job_that_keeps_killing_its_process_fails_after_three_attempts(fragile):
    job = fragile.start(fragile.noise, "kmeans", ENDLESS)
    for attempt in (1, 2, 3):
        until(lambda n=attempt: fragile.job(job)["attempts"] == n)
        fragile.slot_running(job).kill()
    job = fragile.job(job, wait=30)
    assert (job["status"], job["attempts"]) == ("failed", 3) and "3 attempts" in job["error"][
        "detail"
    ]


@pytest.mark.parametrize("signal", ["kill", "terminate"])
def test_losing_the_whole_worker_is_not_held_against_the_job(fragile, signal):
    job = fragile.running(fragile.start(fragile.noise, "kmeans", ENDLESS))
    getattr(fragile.part("worker"), signal)()
    until(lambda: fragile.job(job)["attempts"] == 2)
    counters = fragile.redis().hmget(f"filone:owner:default:job:{job['id']}", "crashes", "lapses")
    assert counters == [None, "1" if signal == "kill" else None]
    fragile.delete(f"/v1/jobs/{job['id']}")


def test_a_frozen_attempt_is_superseded(fragile):
    job = start_slow(fragile)
    frozen = fragile.slot_running(job)
    frozen.suspend()
    until(lambda: fragile.job(job)["attempts"] == 2)
    frozen.resume()
    until(lambda: not frozen.is_running())
    finishes_as_undisturbed(fragile, job)


def test_jobs_and_streams_outlive_a_killed_redis(fragile):
    jobs = [start_slow(fragile), *(fragile.start(fragile.noise, "kmeans", SLOW) for _ in range(2))]
    path = f"/v1/jobs/{jobs[-1]['id']}/events"
    with ThreadPoolExecutor(1) as background, fragile.stream("GET", path) as response:
        waiting = background.submit(fragile.run, fragile.noise, "kmeans", SLOW)
        until(lambda: fragile.get("/v1/jobs?limit=1").json()["jobs"][0]["id"] != jobs[-1]["id"])
        with suspended(fragile.process):  # so that Redis stays away for now
            fragile.part("redis-server").kill()
            away = fragile.get("/v1/jobs")
        assert "Redis" in refusal(away, 503) and away.headers["retry-after"]
        assert list(events(response)) == list(events(fragile.get(path)))
    for job in (*jobs, waiting.result()):
        finishes_as_undisturbed(fragile, job)


def test_a_frozen_redis_gives_a_503_and_a_worker_stops_while_redis_is_away(fragile):
    job = fragile.running(fragile.start(fragile.noise, "kmeans", ENDLESS))
    redis, worker = fragile.part("redis-server"), fragile.part("worker")
    with suspended(fragile.process):  # so that nothing is restarted yet
        with suspended(redis):
            refusal(fragile.get("/v1/jobs", timeout=15), 503)
        redis.kill()
        worker.terminate()
        until(lambda: worker.status() == psutil.STATUS_ZOMBIE)
    until(fragile.is_ready)
    until(lambda: fragile.job(job)["attempts"] == 2)
    fragile.delete(f"/v1/jobs/{job['id']}")


def test_a_redis_that_takes_no_writes_counts_as_away(fragile):
    running, redis, worker = start_slow(fragile), fragile.redis(), fragile.part("worker")
    spare = fragile.upload("x\n1\n2\n")
    with socket.create_server(("127.0.0.1", 0)) as silent_primary:
        demoted = ("REPLICAOF", *silent_primary.getsockname()), ("REPLICAOF", "NO", "ONE")
        alone = [("CONFIG", "SET", "min-replicas-to-write", count) for count in (1, 0)]
        for harm, cure in (demoted, alone):
            redis.execute_command(*harm)
            try:
                assert "no writes" in refusal(fragile.submit(spare, "kmeans", {"k": 1}), 503)
                refusal(fragile.post("/v1/datasets", content="x\n1\n2\n"), 503)
                assert fragile.job(running, wait=0.5)["error"] is None
            finally:
                redis.execute_command(*cure)
    fragile.run(spare, "kmeans", {"k": 1})
    assert finishes_as_undisturbed(fragile, running)["attempts"] == 1 and worker.is_running()


def test_a_redis_that_something_else_has_filled_refuses_work_and_loses_none(fragile):
    spare, redis = fragile.upload("x\n1\n2\n"), fragile.redis()
    blocker = fragile.running(fragile.start(fragile.noise, "kmeans", ENDLESS))
    slow, queued = start_slow(fragile), fragile.start(spare, "kmeans", {"k": 1})
    worker = fragile.part("worker")
    redis.config_set("maxmemory", 1)
    try:
        assert "Redis's memory" in refusal(fragile.submit(spare, "kmeans", {"k": 1}), 507)
        assert fragile.job(blocker, wait=1.5)["status"] == "running"
        assert fragile.delete(f"/v1/datasets/{spare['id']}").status_code == 204
    finally:
        redis.config_set("maxmemory", 0)
    fragile.delete(f"/v1/jobs/{blocker['id']}")
    finishes_as_undisturbed(fragile, slow)
    assert fragile.job(queued, wait=30)["status"] == "succeeded" and worker.is_running()


def test_a_job_outlives_a_killed_api_and_a_lost_message(fragile):
    blockers = [fragile.running(fragile.start(fragile.noise, "kmeans", ENDLESS)) for _ in range(2)]
    job, redis = fragile.start(fragile.noise, "kmeans", SLOW), fragile.redis()
    fragile.part("api").kill()
    until(fragile.is_ready)
    for blocker in blockers:
        redis.delete("filone:wake")
        fragile.delete(f"/v1/jobs/{blocker['id']}")
    finishes_as_undisturbed(fragile, job)


@pytest.fixture(scope="module")
def receipts(fragile):
    items = np.random.default_rng(0).integers(300, size=(300_000, 8))
    return fragile.upload(
        "\n".join(" ".join(map(str, row)) for row in items.tolist()), format="baskets"
    )


PARTED = {"min_count": 250, "rules": False, "method": "partition", "partitions": 3}


def running_parts(service, job):
    """The process of each."""
    redis, members = service.redis(), service.redis().zrange("filone:leases", 0, -1)
    ids = [member.split(":")[1] for member in members if f"{job['id']}." in member]
    return {
        int(pid) for id in ids if (pid := redis.hget(f"filone:owner:default:job:{id}", "process"))
    }


def test_a_killed_part_is_rerun(fragile, receipts):
    expected = fragile.rows(
        fragile.run(receipts, "apriori", PARTED | {"method": "eclat", "partitions": None}),
        "itemsets",
    )
    store = fragile.redis()

    def is_helping(held):
        return held and all("parent" in record for record in held)

    def job_whose_helper_was_killed():
        """None if it ended first."""
        job = fragile.start(receipts, "apriori", PARTED)
        while fragile.job(job)["status"] in ("queued", "running"):
            with suppress(psutil.NoSuchProcess):
                if any(kill_child(store, slot, is_helping) for slot in fragile.slots()):
                    return job
        return None

    job = fragile.job(until(job_whose_helper_was_killed), wait=90)
    assert (job["status"], job["attempts"]) == ("succeeded", 1)
    assert fragile.rows(job, "itemsets") == expected


def test_parents_in_every_slot_do_not_deadlock(fragile, receipts):
    jobs = [fragile.start(receipts, "apriori", PARTED) for _ in range(3)]
    assert [fragile.job(job, wait=90)["status"] for job in jobs] == ["succeeded"] * 3


def test_cancelling_stops_every_part(fragile, receipts):
    job = fragile.start(receipts, "apriori", PARTED | {"partitions": 200, "min_count": 2000})
    until(lambda: len(running_parts(fragile, job)) == 2)
    fragile.post(f"/v1/jobs/{job['id']}/cancel")
    assert not running_parts(fragile, job)
    until(lambda: not [key for key in fragile.owned_keys() if f"{job['id']}." in key])


def test_sigterm_to_every_process_hands_back_a_job_and_its_parts_at_no_cost(fragile, receipts):
    account = "filone:owner:default:account", "interruptions:crashes", "interruptions:lapses"
    before = fragile.redis().hmget(*account)
    job = fragile.start(receipts, "apriori", PARTED | {"partitions": 200, "min_count": 2000})
    until(lambda: len(running_parts(fragile, job)) == 2)
    os.killpg(fragile.part("worker").pid, SIGTERM)
    until(lambda: fragile.job(job)["attempts"] == 2)
    assert fragile.redis().hmget(*account) == before
    fragile.delete(f"/v1/jobs/{job['id']}")


def test_a_failing_part_fails_its_job(fragile, receipts):
    params = PARTED | {"min_count": 3}
    job = fragile.run(receipts, "apriori", params, limits={"result_rows": 100_000}, ending="failed")
    assert "fewer partitions" in job["error"]["detail"]


def test_deleting_everything_leaves_no_key(fragile):
    in_use = fragile.upload(noise_csv(20_000, 8))
    job = fragile.start(in_use, "kmeans", SLOW)
    fragile.delete(f"/v1/datasets/{in_use['id']}")
    finishes_as_undisturbed(fragile, job)
    deleting_everything_leaves_no_key(fragile)


def test_mixed_jobs_come_through_random_kills(fragile):
    """`python -m benchmarks.faults`, in short."""
    deleting_everything_leaves_no_key(fragile)
    storm = Storm(fragile, seed=1)
    storm.rage(jobs=50, kills=5)
    storm.verify()
    deleting_everything_leaves_no_key(fragile)
