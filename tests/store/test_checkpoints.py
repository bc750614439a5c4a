import numpy as np
import pytest

from filone.mining.context import Fitness, Parcel
from filone.settings import MB, Settings
from filone.store.blobs import Blob, Blobs, Draft
from filone.store.checkpoints import StoredCheckpoints
from filone.store.connection import Connection
from filone.store.leases import Leases, Progress
from filone.store.parcels import write_parcel
from filone.store.parts import Parts
from tests.support.store import bare_redis, queue_job


class Worker:
    def __init__(self, url):
        self.connection = Connection(Settings(redis_url=url, storage_mb=40))
        self.blobs, self.leases = Blobs(self.connection), Leases(self.connection, "worker")

    def claim(self):
        attempt, job = self.leases.claim()
        return attempt, StoredCheckpoints(self.blobs, attempt, job)

    def claim_parts_of(self, parent):
        draft = Draft(self.blobs, Blob(parent.owner, f"{parent.blob.id}.0"))
        write_parcel(draft, Parcel())
        draft.flush()
        calls = [{"function": "trial", "number": number} for number in range(2)]
        Parts(self.connection, parent).queue(draft.blob, {}, calls)
        return [self.claim()[1] for _ in calls]

    def blob_keys(self):
        self.blobs.sweep()
        return self.connection.redis.keys("*:chunks:*")


@pytest.fixture
def worker():
    with bare_redis() as url:
        worker = Worker(url)
        queue_job(worker.connection)
        yield worker


def state(generation, megabytes=0):
    return Parcel({"generation": generation}, {"genes": np.arange(megabytes * MB // 8)})


def test_the_next_attempt_finds_the_last_state_and_a_superseded_one_cannot_write(worker):
    _, old = worker.claim()
    old.save("island", state(1))
    old.save("island", state(2, megabytes=6))
    assert len(worker.blob_keys()) == 1
    worker.leases.hand_back()
    _, new = worker.claim()
    old.save("island", state(3))
    found = new.load("island")
    assert found.fields == {"generation": 2} and new.load("another") is None
    assert np.array_equal(found.arrays["genes"], state(2, megabytes=6).arrays["genes"])


def test_a_part_finds_what_it_saved_and_no_other_parts_until_the_job_ends(worker):
    parent, _ = worker.claim()
    worker.claim_parts_of(parent)[0].save("island", state(7))
    worker.leases.hand_back()
    parent, _ = worker.claim()
    same, other = worker.claim_parts_of(parent)
    assert same.load("island").fields == {"generation": 7} and other.load("island") is None
    worker.connection.call("cancel", owner=parent.owner, id=parent.id)
    assert not worker.blob_keys() and not worker.connection.redis.keys("*:checkpoints:*")


def test_a_state_that_does_not_fit_leaves_the_last_one(worker):
    _, checkpoints = worker.claim()
    checkpoints.save("island", state(1))
    checkpoints.save("island", state(2, megabytes=30))
    assert len(worker.blob_keys()) == 1
    worker.leases.hand_back()
    assert worker.claim()[1].load("island").fields == {"generation": 1}


def test_checkpoints_take_no_room_from_a_result_and_leave_no_charge(worker):
    attempt, checkpoints = worker.claim()
    checkpoints.save("island", state(1, megabytes=9))
    checkpoints.save("past a quarter of the budget", state(1, megabytes=2))
    assert len(worker.blob_keys()) == 1
    result = Draft(worker.blobs, attempt.blob, attempt.id, attempt.attempt)
    write_parcel(result, state(2, megabytes=39))
    assert worker.leases.commit(attempt, result, None)
    worker.connection.call("delete_job", owner=attempt.owner, id=attempt.id)
    assert not worker.blob_keys()
    assert worker.connection.redis.hmget("filone:system", "bytes", "checkpoint_bytes") == [b"0"] * 2


def test_fitness_is_never_nan():
    assert Progress(0.5, "Evolving", Fitness(3, 1.5, np.nan)).json == (
        '{"fraction":0.5,"message":"Evolving","fitness":{"generation":3,"best":1.5,"mean":null}}'
    )
