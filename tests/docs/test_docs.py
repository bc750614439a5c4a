"""The OpenAPI document is current, and every example in it or in the manual runs."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from filone.mining.catalogue import CATALOGUE
from filone.settings import Settings
from tests.conftest import require
from tests.support.service import checked, environment

ROOT = Path(__file__).parents[2]
BLOCKS = re.compile(r"```console\n(.*?)```", re.DOTALL)
OUTPUTS = re.compile(r"```output\n(.*?)```", re.DOTALL)
PAGES = [
    p for p in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if BLOCKS.search(p.read_text())
]


def test_the_openapi_document_is_current(service):
    stored = json.loads((ROOT / "openapi/openapi.json").read_text())
    assert stored == service.get("/openapi.json").json(), "run openapi/generate.py"


def test_the_examples_in_the_api_docs_run(service):
    paths = service.get("/openapi.json").json()["paths"]

    def examples(path, media_type="application/json"):
        found = paths[path]["post"]["requestBody"]["content"][media_type]["examples"]
        return {name: example["value"] for name, example in found.items()}

    for name, text in examples("/v1/datasets", "text/plain").items():
        service.upload(text, name=name)
    jobs = {}
    for name, spec in examples("/v1/jobs").items():
        assert spec == service.get(f"/v1/algorithms/{name}").json()["example"]
        jobs[name] = checked(
            service.post("/v1/jobs", json=spec, headers={"Prefer": "wait=60"}), 200
        )
        assert all(table["rows"] for table in jobs[name]["result"]["tables"].values())
        if name == "kmeans":
            service.put("/v1/models/segments", json={"job": jobs[name]["id"]})
    assert list(jobs) == list(CATALOGUE)
    for algorithm, body in zip(
        ("kmeans", "apriori"), examples("/v1/models/{ref}/predict").values(), strict=True
    ):
        assert checked(service.predict(jobs[algorithm], **body), 200)["predictions"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_commands_run(service, page, tmp_path):
    require(shutil.which("curl") and shutil.which("jq"), "curl or jq")
    script = "\n".join(BLOCKS.findall(page.read_text())).replace(":8000", f":{service.port}")
    strict = 'set -eo pipefail; curl() { command curl --fail-with-body --noproxy "*" "$@"; }\n'
    filone = f'filone() {{ "{sys.executable}" -m filone "$@"; }}\n'
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    ended = subprocess.run(
        ["bash", "-c", strict + filone + script],
        cwd=tmp_path,
        env=environment(url=service.base_url),
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0 and '"failed"' not in ended.stdout, ended.stdout + ended.stderr
    for shown in OUTPUTS.findall(page.read_text()):
        assert shown in ended.stdout


def test_the_manual_names_every_setting_and_parameter():
    manual = "\n".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    settings = [f"FILONE_{name.upper()}" for name in Settings.model_fields]
    params = [name for entry in CATALOGUE.values() for name in entry.params.model_fields]
    assert [name for name in settings + params if f"`{name}`" not in manual] == []
