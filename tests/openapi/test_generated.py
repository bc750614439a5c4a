"""What is generated from the API is current, and works in the tools that it is meant for."""

import json
import shutil
import subprocess
from pathlib import Path

import jsonschema_rs
import pytest

from filone.mining.catalogue import CATALOGUE
from filone_service.algorithms import example_job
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


@pytest.mark.parametrize("name", CATALOGUE)
def test_real_jobs_are_as_the_document_types_them(service, name):
    entry, components = CATALOGUE[name], service.get("/openapi.json").json()["components"]
    job_type = jsonschema_rs.validator_for(
        {**components["schemas"]["Job"], "components": components}
    )
    dataset, roles = service.upload(entry.form.sample_text()), example_job(name).get("input", {})
    for params in entry.examples:
        if name == "predict":
            params = {"model": service.run(dataset, "kmeans", {"k": 2})["id"]}
        job = service.run(dataset, name, params, input=roles)
        entry.summary.model_validate(job["result"]["summary"], strict=True, extra="forbid")
        job_type.validate(job)


GENERATED_CLIENT_AT_WORK = """
import io, sys
from generated import Client, models
from generated.api.data_sets import upload_dataset
from generated.api.jobs import submit_job
from generated.types import File

client = Client(sys.argv[1])
points = io.BytesIO(b"x,y\\n1,5\\n1,7\\n9,5\\n9,7\\n")
dataset = upload_dataset.sync(client=client, body=File(points))
params = models.KMeansParams(k=2, init=models.KMeansParamsInitType0.FARTHEST_FIRST)
spec = models.KMeansJob(dataset=dataset.id, algorithm="kmeans", params=params)
job = submit_job.sync(client=client, body=spec, prefer="wait=60")
summary = job.result.summary
print(type(job).__name__, job.spec.params.k, type(summary).__name__, summary.sse)
"""


def test_a_generated_client_runs_a_typed_job(service, tmp_path):
    require(generator := shutil.which("openapi-python-client"), "openapi-python-client")
    (tmp_path / "openapi.json").write_bytes(service.get("/openapi.json").content)
    (tmp_path / "config.yml").write_text("post_hooks: []")  # which only format the code
    options = [
        "--path=openapi.json",
        "--config=config.yml",
        "--meta=none",
        "--output-path=generated",
    ]
    subprocess.run([generator, "generate", *options], cwd=tmp_path, check=True)
    python = Path(generator).resolve().with_name("python")  # it has what the client needs
    command = [python, "-c", GENERATED_CLIENT_AT_WORK, str(service.base_url)]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert printed.split() == ["KMeansJobState", "2", "ClustersSummary", "4.0"]
