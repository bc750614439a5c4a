"""No owner takes all the slots, all the storage, or all of Redis's attention."""

import json
import time

import pytest

from filone.errors import StorageFullError
from filone.mining.context import Parcel
from filone.settings import MB, Settings
from filone.store.blobs import Blob, Blobs, Draft
from filone.store.connection import Connection
from filone.store.leases import Leases
from filone.store.parcels import write_parcel
from filone.store.parts import Parts
from tests.support.store import bare_redis, queue_job

PATIENCE = 0.01
LARGE_SPEC = json.dumps({"text": "x" * 3 * MB})


@pytest.fixture
def connection():
    with bare_redis("--appendfsync", "no") as url:
        yield Connection(Settings(redis_url=url, yield_seconds=PATIENCE, storage_mb=30))


def claim(connection, slot):
    return Leases(connection, slot).claim()[0]


def survivors(connection, attempts, rounds=1):
    """Which attempts go on, after so many spells of patience."""
    leases = Leases(connection, "reaper")
    for _ in range(2 * rounds):
        leases.make_room()
        time.sleep(PATIENCE)
    return [leases.renew(attempt, None) for attempt in attempts]


def spread(connection, parent, count):
    draft = Draft(Blobs(connection), Blob(parent.owner, f"{parent.blob.id}.0"))
    write_parcel(draft, Parcel())
    draft.flush()
    Parts(connection, parent).queue(draft.blob, {}, [{}] * count)


def test_the_busiest_owners_youngest_job_yields_to_an_owner_with_none(connection):
    running = []
    for slot, owner in enumerate(("ann", "ann", "ann", "cy", "cy")):
        queue_job(connection, owner)
        running.append(claim(connection, str(slot)))
    queue_job(connection, "cy")
    assert all(survivors(connection, running))
    bobs = queue_job(connection, "bob")
    assert survivors(connection, running) == [True, True, False, True, True]
    assert claim(connection, "2").id == bobs
    assert survivors(connection, running, rounds=3) == [True, True, False, True, True]


def test_a_job_yields_any_number_of_times_and_the_oldest_never(connection):
    ids = [queue_job(connection) for _ in range(3)]
    oldest = claim(connection, "0")
    for _ in range(25):
        youngest = claim(connection, "1")
        assert youngest.id == ids[1]
        bobs = queue_job(connection, "bob")
        assert survivors(connection, [oldest, youngest], rounds=2) == [True, False]
        assert claim(connection, "1").id == bobs
        connection.call("cancel", owner="bob", id=bobs)


def test_an_owner_that_is_being_served_makes_nobody_yield(connection):
    for _ in range(2):
        queue_job(connection)
    running, reaper = [claim(connection, slot) for slot in "01"], Leases(connection, "reaper")
    for id in [queue_job(connection, "bob") for _ in range(4)]:
        reaper.make_room()
        time.sleep(PATIENCE)
        assert claim(connection, "2").id == id
        connection.call("cancel", owner="bob", id=id)
    assert all(survivors(connection, running))


def test_an_owner_that_waits_for_memory_makes_nobody_yield(connection):
    for owner in ("ann", "ann", "bob"):
        queue_job(connection, owner)
    running = {slot: claim(connection, slot) for slot in "012"}
    assert running.pop("1").owner == "bob"
    Leases(connection, "1").give_way(500)
    assert all(survivors(connection, running.values()))


def test_an_owner_whose_job_has_since_had_its_memory_makes_others_yield_again(connection):
    queue_job(connection, "bob")
    leases = Leases(connection, "lost")
    leases.claim()
    leases.give_way(500)
    leases.claim()
    for _ in range(2):
        queue_job(connection, "ann")
    running = [claim(connection, slot) for slot in "01"]
    leases.hand_back()
    assert survivors(connection, running) == [True, False]


def test_a_part_yields_unless_it_runs_in_its_jobs_own_slot(connection):
    queue_job(connection)
    parent = claim(connection, "0")
    spread(connection, parent, 2)
    helper = claim(connection, "1")
    own, _ = Leases(connection, "0").claim_part(parent)
    queue_job(connection, "bob")
    assert survivors(connection, [parent, own, helper], rounds=3) == [True, True, False]


@pytest.mark.parametrize(
    ("settings", "megabytes"),
    [
        ({}, 30),
        ({"api_keys": "ann:1,ann:2"}, 30),
        ({"api_keys": "ann:1,ann:2,bob:3,cy:4"}, 10),
        ({"api_keys": "ann:1,bob:2", "owner_storage_mb": 20}, 20),
    ],
)
def test_an_owners_share_binds_even_a_worker_that_has_no_keys(connection, settings, megabytes):
    api = Connection(Settings(redis_url=connection.settings.redis_url, storage_mb=30, **settings))
    assert api.budget.owner == megabytes * MB
    queue_job(api, budget=api.budget)
    attempt = claim(connection, "0")
    draft = Draft(Blobs(connection), attempt.blob, attempt.id, attempt.attempt)
    draft.add("fits", bytes((megabytes - 1) * MB))
    with pytest.raises(StorageFullError, match=f" {megabytes} MB"):
        draft.add("does not", bytes(4 * MB))


def test_parts_get_their_jobs_spec_without_a_copy_each(connection):
    queue_job(connection, spec=LARGE_SPEC)
    spread(connection, claim(connection, "0"), 100)
    assert Leases(connection, "1").claim()[1].spec == json.loads(LARGE_SPEC)
    assert connection.redis.info("memory")["used_memory"] < 50 * MB


def test_a_page_of_large_records_ends_early(connection):
    for _ in range(5):
        queue_job(connection, spec=LARGE_SPEC)
    listing = {"owner": "ann", "kind": "job", "filters": {}, "limit": 1000}
    before, first = connection.call("list", **listing)
    end, second = connection.call("list", **listing, before=before)
    assert (len(first), len(second), end) == (3, 2, 0)
