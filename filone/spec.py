"""The base of everything that a user writes in a job."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from filone.errors import suggestion


class Spec(BaseModel):
    """Refuses unknown fields, with a suggestion, so that a typo never passes as a default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = cls.respell(given)
        for name in given:
            if name not in cls.model_fields:
                raise ValueError(f"unknown field '{name}'. {suggestion(name, cls.model_fields)}")
        return given

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Turn accepted shorthands into field names."""
        return given
