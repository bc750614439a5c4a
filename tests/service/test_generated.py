"""What is generated from the API is current, and works in the tools that it is meant for."""

import json
import shutil
import subprocess
from pathlib import Path

from openapi.postman import LEFT_OUT, collection
from openapi.reference import reference
from tests.conftest import require

ROOT = Path(__file__).parents[2]
COLLECTION = ROOT / "openapi/filone.postman_collection.json"
STALE = "run openapi/generate.py"


def test_the_reference_is_current():
    assert (ROOT / "docs/reference.md").read_text("utf-8") == reference(), STALE


def test_the_postman_collection_is_current(service):
    document = service.get("/openapi.json").json()
    assert json.loads(COLLECTION.read_text("utf-8")) == collection(document), STALE


def test_the_postman_collection_passes_and_harms_nothing(service, tmp_path):
    require(shutil.which("newman"), "newman")

    def state():
        return [
            service.get(f"/v1/{what}").json() for what in ("datasets", "models", "webhook-secret")
        ]

    before, report = state(), tmp_path / "report.json"
    ended = subprocess.run(
        [
            *("newman", "run", COLLECTION, "--env-var", f"baseUrl=http://127.0.0.1:{service.port}"),
            *("--reporters", "cli,json", "--reporter-json-export", report),
        ],
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stdout[-3000:] + ended.stderr
    stats = json.loads(report.read_text())["run"]["stats"]
    operations = sum(map(len, service.get("/openapi.json").json()["paths"].values()))
    assert stats["assertions"]["total"] > stats["requests"]["total"] >= operations - len(LEFT_OUT)
    assert state() == before
