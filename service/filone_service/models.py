"""/v1/models"""

import asyncio
from functools import lru_cache
from typing import Annotated, Any

from fastapi import Body, Path, Response
from pydantic import BaseModel, Field

from filone.data.dataset import Cell
from filone.data.new_rows import table_of_rows
from filone.errors import ConflictError
from filone.mining.algorithm import Predictor
from filone.mining.catalogue import CATALOGUE
from filone.spec import Spec
from filone.store.blobs import Blob
from filone.store.registry import Registry
from filone.store.tables import read_model
from filone_service.jobs.results import find_result
from filone_service.routing import Call, json_response, resource

router = resource("/v1/models", "Models")

CACHED_MODELS = 32
_EXAMPLES: dict[str, Any] = {"kmeans": {"value": {"rows": [{"visits": 3, "spend": 12.5}]}}}


class PredictionRequest(Spec):
    rows: list[dict[str, Cell | None]] = Field(min_length=1, max_length=100_000)


class Predictions(BaseModel):
    predictions: list[dict[str, Any]]


class Predictors:
    """A blob never changes, so its predictor never goes stale."""

    def __init__(self, registry: Registry) -> None:
        self._blobs = registry.blobs
        self.load = lru_cache(CACHED_MODELS)(self._load)

    def _load(self, algorithm: str, blob: Blob) -> Predictor:
        build = CATALOGUE[algorithm].predictor
        if build is None:
            raise ConflictError(f"A job of '{algorithm}' has no model; read its tables instead.")
        return build(read_model(self._blobs, blob))


@router.post("/{ref}/predict", response_model=Predictions)
async def predict(
    call: Call,
    ref: Annotated[str, Path(description="The id of a job that has succeeded.")],
    request: Annotated[PredictionRequest, Body(openapi_examples=_EXAMPLES)],
) -> Response:
    """Columns match by name, and are prepared as the job's were."""
    algorithm, blob, _ = await find_result(call, ref)

    def respond() -> Response:
        predictor = call.state.predictors.load(algorithm.name, blob)
        predictions = predictor.predict(table_of_rows(request.rows, predictor.columns))
        return json_response({"predictions": predictions.to_pylist()})

    return await asyncio.to_thread(respond)
