"""/v1/algorithms"""

from functools import cache
from typing import Any

from pydantic import BaseModel, Field

from filone.errors import NotFoundError, suggestion
from filone.jobs import SPEC_MODELS
from filone.mining.catalogue import CATALOGUE
from filone_service.routing import resource

router = resource("/v1/algorithms", "Algorithms")


class AlgorithmInfo(BaseModel):
    name: str
    description: str
    params: dict[str, Any] = Field(description="A JSON Schema.")
    defaults: dict[str, Any]
    makes_model: bool
    example: dict[str, Any] = Field(description="A job that runs on `example_data`.")
    example_data: str = Field(description="A file to upload under the name that `example` uses.")


class AlgorithmList(BaseModel):
    algorithms: list[AlgorithmInfo]


def example_job(name: str) -> dict[str, Any]:
    entry = CATALOGUE[name]
    roles = entry.form.sample_input.model_dump(
        include={"target", "transaction", "item"}, exclude_none=True
    )
    return {"dataset": entry.form.sample_name, "algorithm": name, "params": entry.examples[0]} | (
        {"input": roles} if roles else {}
    )


@router.get("")
async def list_algorithms() -> AlgorithmList:
    return describe_all()


@router.get("/{name}")
async def get_algorithm(name: str) -> AlgorithmInfo:
    return _describe(_known(name))


@router.get("/{name}/schema")
async def get_job_schema(name: str) -> dict[str, Any]:
    """The JSON Schema of a whole job of that algorithm."""
    return _job_schema(_known(name))


def describe_all() -> AlgorithmList:
    return AlgorithmList(algorithms=list(map(_describe, CATALOGUE)))


def _known(name: str) -> str:
    if name not in CATALOGUE:
        raise NotFoundError(f"There is no algorithm '{name}'. {suggestion(name, CATALOGUE)}")
    return name


@cache
def _job_schema(name: str) -> dict[str, Any]:
    return SPEC_MODELS[name].model_json_schema()


@cache
def _describe(name: str) -> AlgorithmInfo:
    entry = CATALOGUE[name]
    schema = entry.params.model_json_schema()
    fields = schema["properties"].items()
    return AlgorithmInfo(
        name=name,
        description=entry.description,
        params=schema,
        defaults={field: about["default"] for field, about in fields if "default" in about},
        makes_model=entry.predictor is not None,
        example=example_job(name),
        example_data=entry.form.sample_text(),
    )
