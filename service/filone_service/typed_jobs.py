"""In the OpenAPI document, gives a job of each algorithm its own spec and summary.

This is done to the document, since a union of response models would slow every start of the API.
"""

from typing import Any

from pydantic.json_schema import models_json_schema

from filone.jobs import SPEC_MODELS
from filone.mining.catalogue import CATALOGUE

Schema = dict[str, Any]

_PLACE = "#/components/schemas/"


def type_jobs(schemas: dict[str, Schema]) -> None:
    summaries = dict.fromkeys(entry.summary for entry in CATALOGUE.values())
    models: Any = [(summary, "validation") for summary in summaries]
    schemas |= models_json_schema(models, ref_template=_PLACE + "{model}")[1]["$defs"]
    schemas["JobState"] = _without(schemas["Job"], "algorithm", "spec", "result")
    schemas["ResultParts"] = _without(schemas.pop("JobResult"), "summary")

    variants = {}
    for name, entry in CATALOGUE.items():
        spec, summary = SPEC_MODELS[name].__name__, entry.summary.__name__
        result, variant = summary.removesuffix("Summary") + "Result", f"{spec}State"
        schemas[result] = _extended("ResultParts", summary=_reference(summary))
        schemas[variant] = _extended(
            "JobState",
            algorithm={"type": "string", "const": name},
            spec=_reference(spec),
            result={"anyOf": [_reference(result), {"type": "null"}]},
        )
        variants[name] = _PLACE + variant
    schemas["Job"] = {
        "oneOf": [{"$ref": place} for place in variants.values()],
        "discriminator": {"propertyName": "algorithm", "mapping": variants},
    }


def _reference(name: str) -> Schema:
    return {"$ref": _PLACE + name}


def _object(properties: dict[str, Schema], required: list[str]) -> Schema:
    return {"type": "object", "properties": properties, "required": required}


def _without(schema: Schema, *names: str) -> Schema:
    kept = {name: each for name, each in schema["properties"].items() if name not in names}
    return _object(kept, [name for name in schema["required"] if name in kept])


def _extended(base: str, **properties: Schema) -> Schema:
    return {"allOf": [_reference(base), _object(properties, list(properties))]}
