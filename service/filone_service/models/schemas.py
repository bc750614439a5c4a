from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from filone.data.dataset import Cell
from filone.mining.algorithm import Inputs
from filone.mining.predict import Top
from filone.spec import Spec
from filone.store.records import ModelRecord

MAX_PREDICTIONS = 10_000  # the `predict` job has no such limit


class ModelTarget(Spec):
    job: str = Field(description="The id of a job that has succeeded.")


class Model(BaseModel):
    name: str
    job: str = Field(description="The job that made it, which may since have been deleted.")
    algorithm: str
    created_at: datetime
    inputs: Inputs = Field(description="The columns that a prediction needs.")
    spec: dict[str, Any]


class ExportedModel(Model):
    learned: dict[str, Any] | None = None
    tables: dict[str, list[dict[str, Any]]] | None = None


class ModelList(BaseModel):
    models: list[Model]
    next: str | None


class PredictionRequest(Spec):
    rows: list[dict[str, Any]] | None = Field(None, min_length=1, max_length=MAX_PREDICTIONS)
    baskets: list[list[Cell]] | None = Field(None, min_length=1, max_length=MAX_PREDICTIONS)
    top: Top = 10

    @model_validator(mode="after")
    def _rows_or_baskets(self) -> Self:
        if (self.rows is None) == (self.baskets is None):
            raise ValueError("give either `rows` or `baskets`")
        return self


class Predictions(BaseModel):
    predictions: list[dict[str, Any]]


def show_model(record: ModelRecord) -> dict[str, Any]:
    return {"name": record.id} | {
        field: getattr(record, field) for field in Model.model_fields if field != "name"
    }
