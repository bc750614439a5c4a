"""The base of everything that a user writes in a job."""

from typing import Any

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, model_validator
from pydantic_core import CoreSchema

from filone.errors import suggestion


def _fail_fast(schema: Any) -> None:
    """An error for each of a million bad items would take a minute, and gigabytes."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "dict"):
            schema["fail_fast"] = True
        schema = [part for name, part in schema.items() if name not in ("default", "metadata")]
    for part in schema if isinstance(schema, list | tuple) else ():
        _fail_fast(part)


class Spec(BaseModel):
    """Refuses unknown fields, with a suggestion, so that a typo never passes as a default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        if not cls.__pydantic_complete__:
            _fail_fast(handler.resolve_ref_schema(schema))
        return schema

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = cls.respell(given)
        for name in given:
            if name not in cls.model_fields:
                advice = suggestion(name, cls.model_fields)
                raise ValueError(f"unknown field '{name:.100}'. {advice}")
        return given

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Turn accepted shorthands into field names."""
        return given
