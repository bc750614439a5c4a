"""A Postman collection, from the OpenAPI document. Each request keeps the ids that later ones need.

It deletes only what it made, and names nothing that its user may have named, so it can be run
against a service that is in use.
"""

import json
import re
from typing import Any, NamedTuple

Json = dict[str, Any]

SCHEMA = "https://schema.getpostman.com/json/collection/v2.1.0/collection.json"
WAIT = {"Prefer": "wait=120"}
#: One needs a receiver, and the other would lock the user's own receivers out.
LEFT_OUT = ("get_job_webhook", "replace_webhook_secret")

DESCRIPTION = """\
Set `baseUrl`, and `apiKey` if the service has keys. Then send a folder's requests in order, or run
the whole collection: each request keeps the ids that later ones need."""

#: What stands in a path, by the segment before it.
_SEGMENTS = {
    "datasets": "{{dataset}}",
    "algorithms": "apriori",
    "jobs": "{{job}}",
    "tables": "rules",
    "plots": "{{plot}}.svg",
    "models": "{{model}}",
}


class Step(NamedTuple):
    operation: str
    title: str | None = None
    query: dict[str, str] = {}
    headers: dict[str, str] = {}
    body: Json | str | None = None
    keeps: dict[str, str] = {}  # a variable, and the JavaScript for its value
    expects: dict[str, Any] = {}  # JavaScript, and its value
    also_fine: tuple[int, ...] = ()
    segments: dict[str, str] = {}


def collection(document: Json) -> Json:
    operations = {
        operation["operationId"]: {"method": method.upper(), "path": path, **operation}
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }
    samples = _examples(operations["upload_dataset"], "text/plain")
    jobs = _examples(operations["submit_job"], "application/json")
    tour = _tour(samples, jobs["apriori"])
    toured = {*LEFT_OUT, *(step.operation for step in tour)}
    others = [name for name in operations if name not in toured]
    folders = {
        "From a file to predictions": tour,
        "Every algorithm": _algorithms(samples, jobs),
        "The service": [Step(name) for name in others if operations[name]["method"] == "GET"],
    }
    variables = {"baseUrl": "http://127.0.0.1:8000", "apiKey": ""}
    return {
        "info": {"name": "Filone", "description": DESCRIPTION, "schema": SCHEMA},
        "auth": {"type": "bearer", "bearer": [{"key": "token", "value": "{{apiKey}}"}]},
        "variable": [{"key": name, "value": value} for name, value in variables.items()],
        "item": [
            {"name": name, "item": [_item(step, operations[step.operation]) for step in steps]}
            for name, steps in folders.items()
        ],
    }


def _examples(operation: Json, media_type: str) -> Json:
    examples = operation["requestBody"]["content"][media_type]["examples"]
    return {name: example["value"] for name, example in examples.items()}


def _tour(samples: Json, job: Json) -> list[Step]:
    succeeded = {"reply.status": "succeeded"}
    found = {
        "plot": "Object.keys(reply.result.plots)[0]",
        "model": '"postman-" + reply.id',
        "basket": "JSON.stringify(reply.result.tables.rules.preview[0].antecedent)",
    }
    submission = Step(
        "submit_job",
        headers={"Idempotency-Key": "{{$guid}}"},
        body=job | {"dataset": "{{dataset}}"},
        keeps={"job": "reply.id"},
    )
    return [
        Step("upload_dataset", body=samples[job["dataset"]], keeps={"dataset": "reply.id"}),
        *map(Step, ("list_datasets", "get_dataset", "get_dataset_rows", "get_dataset_items")),
        Step("get_algorithm"),
        submission,
        Step("get_job", "Wait for Job", headers=WAIT, keeps=found, expects=succeeded),
        *map(Step, ("stream_job_events", "list_jobs")),
        Step("get_job_table", query={"sort": "-lift", "confidence.gte": "0.7", "limit": "5"}),
        Step("get_job_table", "Download Job Table", query={"format": "csv"}),
        *map(Step, ("get_job_plot", "get_job_report")),
        Step("name_model", body={"job": "{{job}}"}),
        Step(
            "predict",
            body='{"baskets": [{{basket}}], "top": 3}',
            expects={"reply.predictions[0].items.length > 0": True},
        ),
        *map(Step, ("list_models", "get_model", "export_model_as_pmml")),
        *map(Step, ("delete_model", "delete_job")),
        submission._replace(title="Submit Another Job"),
        Step("cancel_job", also_fine=(409,)),  # so small a job may have ended
        Step("delete_job", "Delete That Job"),
        Step("delete_dataset"),
    ]


def _algorithms(samples: Json, jobs: Json) -> list[Step]:
    def run(name: str, job: Json) -> Step:
        body = job | {"dataset": "{{" + job["dataset"] + "}}", "expires_in": 3600}
        if name == "predict":
            body["params"] = {"model": "{{kmeans-job}}"}
        keeps, expects = {f"{name}-job": "reply.id"}, {"reply.status": "succeeded"}
        return Step("submit_job", name, headers=WAIT, body=body, keeps=keeps, expects=expects)

    return [
        *(
            Step("upload_dataset", f"Upload {name}", body=text, keeps={name: "reply.id"})
            for name, text in samples.items()
        ),
        *(run(name, job) for name, job in jobs.items()),
        *(
            Step("delete_dataset", f"Delete {name}", segments={"datasets": "{{" + name + "}}"})
            for name in samples
        ),
    ]


def _item(step: Step, operation: Json) -> Json:
    segments = _SEGMENTS | step.segments
    path = re.sub(r"(\w+)/\{[^/]+", lambda at: f"{at[1]}/{segments[at[1]]}", operation["path"])
    query = "&".join(f"{name}={value}" for name, value in step.query.items())
    request = {
        "method": operation["method"],
        "url": "{{baseUrl}}" + path + (query and f"?{query}"),
        "description": operation.get("description", ""),
        "header": [{"key": name, "value": value} for name, value in step.headers.items()],
    }
    if step.body is not None:
        text = step.body if isinstance(step.body, str) else json.dumps(step.body, indent=2)
        language = {"language": "text" if step.operation == "upload_dataset" else "json"}
        request["body"] = {"mode": "raw", "raw": text, "options": {"raw": language}}
    script = {"type": "text/javascript", "exec": _script(step, operation)}
    return {
        "name": step.title or operation["summary"],
        "request": request,
        "event": [{"listen": "test", "script": script}],
    }


def _script(step: Step, operation: Json) -> list[str]:
    fine = sorted(
        [*(int(code) for code in operation["responses"] if code[0] == "2"), *step.also_fine]
    )
    lines = [f'pm.test("status", () => pm.expect(pm.response.code).to.be.oneOf({fine}));']
    if step.keeps or step.expects:
        lines.append("const reply = pm.response.json();")
    for value, wanted in step.expects.items():
        lines.append(f'pm.test("{value}", () => pm.expect({value}).to.eql({json.dumps(wanted)}));')
    return lines + [f'pm.collectionVariables.set("{n}", {v});' for n, v in step.keeps.items()]
