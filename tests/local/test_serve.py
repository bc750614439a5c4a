import signal
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.conftest import require
from tests.support.service import ENDLESS, FILONE, environment, has_ended, noise_csv, serve, until

ROOT = Path(__file__).parents[2]


def test_ctrl_c_leaves_nothing_running_and_a_restart_finds_everything(tmp_path):
    with serve(tmp_path, workers=1) as service:
        baskets = service.upload("a,b\na,b\nc\n", format="baskets", name="kept")
        # With one slot, the job has to run all its parts itself.
        done = service.run(baskets, "apriori", {"min_count": 2, "partitions": 3})
        rules = service.rows(done, "rules")
        busy = service.running(service.start(service.upload(noise_csv(5000, 8)), "kmeans", ENDLESS))
        queued = service.start(baskets, "apriori")

        command = [*FILONE, "serve", "--port", "0", "--data-dir", tmp_path]
        second = subprocess.run(
            command, env=environment(), capture_output=True, text=True, timeout=60
        )
        assert second.returncode == 1 and "already using" in second.stderr
        assert stat.S_IMODE((tmp_path / "filone-store").stat().st_mode) == 0o700

        family = service.process.children(recursive=True)
        service.process.send_signal(signal.SIGINT)
        assert service.process.wait(120) == 0
        until(lambda: all(map(has_ended, family)))

    with serve(tmp_path, workers=2) as service:
        assert service.get("/v1/datasets/kept").json() == baskets
        assert (service.job(done), service.rows(done, "rules")) == (done, rules)
        assert service.job(queued, wait=30)["status"] == "succeeded"
        assert service.running(busy)["attempts"] == 2

        if sys.platform == "linux":
            service.post(f"/v1/jobs/{busy['id']}/cancel")
            family = service.process.children(recursive=True)
            service.process.kill()
            until(lambda: all(map(has_ended, family)))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves_outside_the_checkout(tmp_path, source):
    def uv(*arguments):
        subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True, cwd=tmp_path)

    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
        (package,) = tmp_path.glob("*.whl")
        tops = {
            name.split("/")[0]
            for name in zipfile.ZipFile(package).namelist()
            if "-info" not in name
        }
        assert tops == {"filone", "filone_service", "filone_worker"}
    else:
        require((ROOT / ".git").exists(), "a git checkout")
        package = f"filone @ git+{ROOT.as_uri()}"
    uv("venv", "--python", sys.executable, "venv")
    uv("pip", "install", "--python", "venv", "--constraint", ROOT / "constraints.txt", package)

    # Its kernels are not compiled yet, and the job is accepted all the same.
    with serve(
        tmp_path / "data", [tmp_path / "venv/bin/filone"], tmp_path, when="/healthz"
    ) as service:
        dataset = service.upload((ROOT / "examples/receipts.csv").read_bytes())
        job = service.run(dataset, "apriori", {"min_support": 0.05, "rules": False})
        assert job["result"]["tables"]["itemsets"]["preview"][0]["items"] == ["milk"]
