"""What FastAPI cannot tell from the routes: the key, and the shape of errors."""

from functools import cache
from typing import Any

from fastapi import FastAPI

from filone.errors import Problem
from filone_service.access import OPEN_PATHS
from filone_service.problems import MEDIA_TYPE
from filone_service.typed_jobs import type_jobs

DESCRIPTION = """\
Upload a data set, post a job, then poll or stream the result and use the model.

To try it here, run an example of **POST /v1/datasets** under the name that it gives, then an
example of **POST /v1/jobs**."""


def complete_document(app: FastAPI) -> None:
    generate = app.openapi

    @cache
    def document() -> dict[str, Any]:
        spec = generate()
        schemas = spec["components"]["schemas"]
        del schemas["HTTPValidationError"], schemas["ValidationError"]
        schemas["Problem"] = Problem.model_json_schema()
        type_jobs(schemas)
        spec["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        problem = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
        for path, operations in spec["paths"].items():
            for operation in operations.values():
                operation["responses"].pop("422", None)
                operation["responses"]["default"] = {"description": "An error", "content": problem}
                if path not in OPEN_PATHS:
                    operation["security"] = [{"key": []}]
        return spec

    app.openapi = document  # type: ignore[method-assign]
