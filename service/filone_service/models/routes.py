from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import Body, Path, Query, Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from filone.data.new_rows import table_of_baskets, table_of_rows
from filone.errors import InvalidError, NotFoundError
from filone.mining.catalogue import CATALOGUE
from filone.store.blobs import Blob
from filone.store.parcels import StoredModel
from filone.store.records import ModelRecord
from filone.tables.export import json_rows
from filone_service.models import pmml
from filone_service.models.lookup import cached_predictor, find_model
from filone_service.models.schemas import (
    ExportedModel,
    Model,
    ModelList,
    ModelTarget,
    PredictionRequest,
    Predictions,
    show_model,
)
from filone_service.routing import Call, Listing, Name, json_response, resource

router = resource("/v1/models", "Models")

Ref = Annotated[str, Path(description="A model's name, or the id of a job that has succeeded.")]

_EXAMPLES: dict[str, Any] = {
    "rows": {"value": {"rows": [{"visits": 3, "spend": 12.5}]}},
    "baskets": {"value": {"baskets": [["bread"]], "top": 3}},
}


@router.get("", response_model=ModelList)
async def list_models(call: Call, listing: Annotated[Listing, Query()]) -> Response:
    """The named ones, last named first."""
    records, before = await call.registry.models.page(call.owner, **dict(listing))
    following = before and call.link(before=before)
    return json_response({"models": list(map(show_model, records)), "next": following})


@router.put("/{ref}", response_model=Model)
async def name_model(call: Call, ref: Annotated[Name, Path()], target: ModelTarget) -> Response:
    """Points a name at a job's model, atomically. The model then outlives the job."""
    try:
        model = await find_model(call, target.job)
    except NotFoundError as error:
        raise InvalidError(f"job: {error}") from error
    fields = {"id": ref, "job": model.job, "algorithm": model.algorithm, "blob": model.blob}
    fields |= {"spec": to_json(model.spec).decode(), "inputs": to_json(model.inputs).decode()}
    return json_response(show_model(await call.registry.models.create(call.owner, fields, None)))


@router.get("/{ref}", response_model=ExportedModel)
async def get_model(call: Call, ref: Ref, export: bool = True) -> Response:
    """Unless `export` is false, with all that the model learned."""
    record = await find_model(call, ref)
    if not export:
        return json_response(show_model(record))
    blob = Blob(call.owner, record.blob)
    model = await call.in_thread(
        lambda: StoredModel.read(call.registry.blobs, blob, record.algorithm)
    )
    return StreamingResponse(
        call.in_threads(_exported(record, model)), media_type="application/json"
    )


@router.get(
    "/{ref}/pmml",
    response_class=Response,
    responses={200: {"content": {pmml.MEDIA_TYPE: {"schema": {"type": "string"}}}}},
)
async def export_model_as_pmml(call: Call, ref: Ref) -> Response:
    """For decision trees, cluster centres and association rules. Any other model is a 409."""
    return await pmml.pmml_response(call, await find_model(call, ref))


@router.delete("/{ref}", status_code=204)
async def delete_model(call: Call, ref: Annotated[str, Path(description="A name.")]) -> None:
    await call.registry.models.delete(call.owner, ref)


@router.post("/{ref}/predict", response_model=Predictions)
async def predict(
    call: Call, ref: Ref, request: Annotated[PredictionRequest, Body(openapi_examples=_EXAMPLES)]
) -> Response:
    """Columns match by name, and are prepared as the job's were."""
    model = await find_model(call, ref)
    if request.baskets and not CATALOGUE[model.algorithm].takes_baskets:
        raise InvalidError('This model takes rows; send {"rows": [{column: value, ...}]}.')

    def respond() -> Response:
        if request.baskets:
            table = table_of_baskets(request.baskets)
        else:
            table = table_of_rows(request.rows or [], model.inputs)
        blob = Blob(call.owner, model.blob)
        predictor = cached_predictor(call.registry.blobs, blob, model.algorithm)
        return json_response({"predictions": predictor(table, request.top).to_pylist()})

    return await call.in_thread(respond)


def _exported(record: ModelRecord, model: StoredModel) -> Iterator[bytes]:
    """One JSON object, in pieces, since a table can have millions of rows."""
    arrays = {name: array.tolist() for name, array in model.learned.arrays.items()}
    head = show_model(record) | {"learned": model.learned.fields | arrays}
    yield to_json(head, inf_nan_mode="null").removesuffix(b"}") + b',"tables":{'
    for number, (name, table) in enumerate(model.tables.items()):
        yield (b"," if number else b"") + to_json(name) + b":["
        for place, chunk in enumerate(filter(len, table.chunks())):
            yield (b"," if place else b"") + json_rows(table, chunk)[1:-1]
        yield b"]"
    yield b"}}"
