"""A store of each released format opens whole, and so does a backup of it."""

import gzip
import json
import stat
import subprocess

import pytest
import redis

from filone.local.folder import StoreFolder
from filone.local.redis_server import find_server
from filone.settings import Settings
from tests.store.stored.write import HERE, answer
from tests.support.service import FILONE, environment, serve

FORMATS = [path.name.removesuffix(".aof.gz") for path in sorted(HERE.glob("*.aof.gz"))]


def narrowed(now, then):
    """Today's answer, less the fields that it has gained since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: narrowed(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(narrowed, now, then))
    return then if isinstance(then, float) and now == pytest.approx(then, rel=1e-12) else now


def assert_whole(service, name):
    for request, then in json.loads(gzip.decompress((HERE / f"{name}.json.gz").read_bytes())):
        assert narrowed(answer(service, request), then) == then, request["url"]
    (left_queued,) = service.get("/v1/jobs?limit=1").json()["jobs"]
    assert service.job(left_queued, wait=60)["result"]["summary"]["k"] == 3


def hashes(url):
    """Every owner's records and chunks."""
    with redis.Redis.from_url(url) as store:
        return {key: store.hgetall(key) for key in store.scan_iter("filone:owner:*", _type="hash")}


def filone(*words, status=0, **settings):
    command = [*FILONE, *map(str, words)]
    ended = subprocess.run(command, env=environment(**settings), capture_output=True, text=True)
    assert ended.returncode == status, ended.stderr
    return ended.stderr


@pytest.mark.parametrize("name", FORMATS)
def test_an_old_store_and_its_backup_open_whole(tmp_path, name):
    old, new, backup = tmp_path / "old", tmp_path / "new", tmp_path / "filone.rdb"
    (old / "filone-store").mkdir(parents=True)
    log = gzip.decompress((HERE / f"{name}.aof.gz").read_bytes())
    (old / "filone-store" / "appendonly.aof").write_bytes(log)
    filone("backup", backup, "--data-dir", old)  # with no service running
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "already holds data" in filone("restore", backup, "--data-dir", old, status=1)

    damaged = tmp_path / "damaged.rdb"
    damaged.write_bytes(backup.read_bytes()[:-1000])
    assert "Cannot restore" in filone("restore", damaged, "--data-dir", new, status=1)

    filone("restore", backup, "--data-dir", new)
    with serve(new, workers=1) as service:
        assert_whole(service, name)
        filone("backup", backup, "--data-dir", new)
        backed_up = hashes(service.part("api").environ()["FILONE_REDIS_URL"])
        for kind, field in (("models", "name"), ("jobs", "id"), ("datasets", "id")):
            for record in service.get(f"/v1/{kind}").json()[kind]:
                service.delete(f"/v1/{kind}/{record[field]}")
        assert not service.owned_keys() and service.get("/v1/usage").json()["bytes"] == 0

    filone("restore", backup, "--data-dir", tmp_path / "newer")
    folder = StoreFolder(tmp_path / "newer")
    with folder.lock() as lock, folder.redis(find_server(Settings().cache_dir), lock):
        assert hashes(f"unix://{folder.address}") == backed_up


def test_a_backup_of_the_wrong_place_is_refused(tmp_path):
    command = "backup", tmp_path / "filone.rdb", "--data-dir", tmp_path
    assert "no data" in filone(*command, status=1)
    assert "redis-cli" in filone(*command, status=1, redis_url=f"unix://{tmp_path}/redis.sock")
