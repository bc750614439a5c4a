import time

import pytest

from filone.errors import FiloneError
from filone.settings import Settings
from filone.store.blobs import Blob, Blobs, Draft
from filone.store.broker import QUEUE
from filone.store.connection import Connection
from filone.store.leases import Leases, Room
from tests.support.store import bare_redis, queue_job


@pytest.fixture
def connection():
    with bare_redis("--appendfsync", "no") as url:
        yield Connection(Settings(redis_url=url, lease_seconds=0.05))


def test_a_thousand_jobs_do_not_hold_back_anothers_one(connection):
    leases = Leases(connection, "worker")
    anns = [queue_job(connection, "ann") for _ in range(1000)]
    first, _ = leases.claim()
    connection.call("cancel", owner="ann", id=first.id)
    bobs = queue_job(connection, "bob")
    assert [first.id, *(leases.claim()[0].id for _ in range(2))] == [anns[0], bobs, anns[1]]


def test_long_jobs_do_not_gather_all_the_slots(connection):
    leases = Leases(connection, "worker")
    for owner in ("long", "short") * 10:
        queue_job(connection, owner)
    assert leases.claim()[0].owner == "long"
    for _ in range(5):  # the other slot
        attempt, _ = leases.claim()
        assert attempt.owner == "short"
        connection.call("cancel", owner="short", id=attempt.id)


def test_after_an_outage_workers_get_time_to_renew(connection):
    leases = Leases(connection, "worker")
    queue_job(connection)
    attempt, _ = leases.claim()
    connection.redis.hset("filone:system", "reaped_at", time.time() - 60)
    time.sleep(0.1)
    for _ in range(2):
        leases.reap(ready=True)
    assert leases.renew(attempt, None)
    time.sleep(0.1)
    leases.reap(ready=True)
    assert not leases.renew(attempt, None)


def test_chunks_that_arrive_after_their_blob_was_swept_are_swept_too(connection):
    blobs, blob = Blobs(connection), Blob("ann", "late")
    draft = Draft(blobs, blob)
    draft.add("first", b"1")
    draft.flush()
    draft.discard()
    blobs.chunks.put(blob, {"second": b"2"})
    blobs.sweep()
    assert set(connection.redis.keys()) == {b"filone:system", b"filone:owner:ann:account"}


def test_a_write_that_is_repeated_late_costs_no_record_its_blob(connection):
    blobs, blob = Blobs(connection), Blob("ann", "kept")
    draft = Draft(blobs, blob)
    draft.add("rows", b"1")
    draft.flush()
    connection.call("create_dataset", owner="ann", fields={"id": "a", "name": "a", "blob": "kept"})
    blobs.chunks.put(blob, {"rows": b"1"})
    blobs.sweep()
    assert blobs.read(blob, "rows") == b"1"


def test_a_job_that_gave_way_waits_for_room_and_holds_back_no_other_owner(connection):
    leases = Leases(connection, "worker")
    large = queue_job(connection, "ann")
    leases.claim()
    leases.give_way(500)
    small = queue_job(connection, "bob")
    too_little = [Room(since=1, bytes=499)]
    assert leases.claim(too_little)[0].id == small and leases.claim(too_little) is None
    assert leases.claim([Room(since=1, bytes=500)])[0] == ("ann", large, 2)


def test_a_job_that_gave_way_keeps_its_age_and_waits_for_no_younger_one(connection):
    leases = Leases(connection, "worker")
    queue_job(connection)
    since = leases.claim()[1].running_since
    for _ in range(2):
        leases.give_way(500)
        assert leases.claim([Room(since - 1e-3, 0)]) is None
        assert (
            leases.claim([Room(since - 1e-3, 500), Room(since + 1e-5, 0)])[1].running_since == since
        )


def test_a_worker_hands_back_only_its_own_jobs_whose_old_attempts_then_count_for_nothing(
    connection,
):
    stopping, staying = Leases(connection, "stopping"), Leases(connection, "staying")
    queue_job(connection), queue_job(connection)
    (old, _), (kept, _) = stopping.claim(), staying.claim()
    stopping.hand_back()
    new, _ = staying.claim()
    assert (new.id, new.attempt) == (old.id, 2)
    assert staying.renew(kept, None) and staying.renew(new, None)
    assert not stopping.renew(old, None) and not stopping.fail(old, FiloneError("Too late."))


def test_each_queued_job_has_a_message_up_to_a_limit_and_lost_ones_are_replaced(connection):
    for count in range(1, 71):
        queue_job(connection)
        assert connection.redis.llen(QUEUE) == min(count, 64)
    connection.redis.delete(QUEUE)
    Leases(connection, "worker").reap(ready=True)
    assert connection.redis.llen(QUEUE) == 64
