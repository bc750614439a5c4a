"""Needs no Docker engine: the commands that the Compose file names are run directly."""

import json
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from filone.local.redis_server import find_server
from filone.settings import Settings
from tests.conftest import require
from tests.support.service import ENDLESS, Client, environment, free_port, noise_csv, running, until

ROOT = Path(__file__).parents[2]


def test_compose_accepts_the_file_and_requires_a_key():
    candidates = [["docker", "compose"], ["docker-compose"]]
    usable = [
        command
        for command in candidates
        if shutil.which(command[0])
        and not subprocess.run([*command, "version"], capture_output=True).returncode
    ]
    require(usable, "Docker Compose")

    def config(**settings):
        command = [*usable[0], "--env-file", "/dev/null", "config", "--format", "json"]
        return subprocess.run(
            command, cwd=ROOT, env=environment(**settings), capture_output=True, text=True
        )

    assert "FILONE_API_KEYS" in config().stderr
    services = json.loads(config(api_keys="me:key").stdout)["services"]
    assert all(service["healthcheck"]["test"] for service in services.values())
    assert [name for name, service in services.items() if service.get("ports")] == ["api"]


@pytest.mark.usefixtures("service")  # compiles the kernels, as building the image does
def test_its_commands_make_a_working_service(tmp_path):
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    redis_port, port = free_port(), free_port()
    settings = environment(
        redis_url=f"redis://127.0.0.1:{redis_port}/0", api_keys="me:key", workers=1
    )
    settings["PATH"] = f"{Path(sys.executable).parent}:{settings['PATH']}"

    def here(words):
        return [word.replace("8000", str(port)).replace("0.0.0.0", "127.0.0.1") for word in words]

    def is_healthy(name):
        command = here(services[name]["healthcheck"]["test"][1:])
        return subprocess.run(command, env=settings, capture_output=True).returncode == 0

    with ExitStack() as stack, Client(port, "key") as client:
        _, *options = shlex.split(services["redis"]["command"])
        server = find_server(Settings().cache_dir)
        redis = [server, *options, "--bind", "127.0.0.1", "--port", redis_port]
        stack.enter_context(running(redis, cwd=tmp_path, stdout=subprocess.DEVNULL))
        assert not is_healthy("worker")
        for name in ("api", "worker", "worker"):
            stack.enter_context(running(here(shlex.split(services[name]["command"])), env=settings))
        until(lambda: client.is_ready() and client.get("/readyz").json()["workers"] == 2, 120)
        assert is_healthy("api") and is_healthy("worker")

        dataset = client.upload(noise_csv(5000, 8))
        busy = client.running(client.start(dataset, "kmeans", ENDLESS))
        assert client.run(dataset, "kmeans", {"k": 3})["result"]["summary"]["k"] == 3
        client.post(f"/v1/jobs/{busy['id']}/cancel")
