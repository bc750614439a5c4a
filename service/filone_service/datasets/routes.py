from typing import Annotated, Any

from fastapi import Path, Query, Response

from filone.data.dataset import ITEMS
from filone.errors import InvalidError, NotFoundError, suggestion
from filone.mining.catalogue import CATALOGUE
from filone.store.blobs import Blob
from filone.store.records import DatasetRecord
from filone.store.tables import DATA, open_table
from filone.tables.counts import item_counts
from filone.tables.table import Table
from filone_service.datasets.schemas import (
    Dataset,
    DatasetList,
    DatasetListing,
    ItemsView,
    UploadOptions,
    show_dataset,
)
from filone_service.datasets.upload import upload
from filone_service.routing import Call, IdempotencyKey, json_response, resource
from filone_service.tables import TABLE_ROUTE, View, table_response

router = resource("/v1/datasets", "Data sets")

Ref = Annotated[str, Path(description="An id, or a name, which means the newest upload of it.")]

_FILE = {"type": "string", "format": "binary"}
_BODIES: dict[str, Any] = {
    "text/plain": {
        "schema": {"type": "string"},
        "examples": {
            entry.form.sample_name: {
                "summary": f"Set name to {entry.form.sample_name}",
                "value": entry.form.sample_text(),
            }
            for entry in CATALOGUE.values()
        },
    },
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}}},
}


@router.post(
    "",
    status_code=201,
    response_model=Dataset,
    openapi_extra={"requestBody": {"required": True, "content": _BODIES}},
)
async def upload_dataset(
    call: Call, options: Annotated[UploadOptions, Query()], key: IdempotencyKey = None
) -> Response:
    """The body is the file itself, whatever its content type, or a multipart field `file`."""
    record = await upload(call, options, key)
    return json_response(show_dataset(record), 201, f"{router.prefix}/{record.id}")


@router.get("", response_model=DatasetList)
async def list_datasets(call: Call, listing: Annotated[DatasetListing, Query()]) -> Response:
    """Newest first."""
    records, before = await call.registry.datasets.page(call.owner, **dict(listing))
    following = before and call.link(before=before)
    return json_response({"datasets": list(map(show_dataset, records)), "next": following})


@router.get("/{ref}", response_model=Dataset)
async def get_dataset(call: Call, ref: Ref) -> Response:
    return json_response(show_dataset(await call.registry.datasets.get(call.owner, ref)))


@router.delete("/{ref}", status_code=204)
async def delete_dataset(call: Call, ref: Annotated[str, Path(description="An id.")]) -> None:
    """Jobs that were submitted on it still run, and results stay."""
    record = await call.registry.datasets.get(call.owner, ref)
    if record.id != ref:
        raise NotFoundError(
            f"Delete by id, since a name may come to mean another upload: '{ref}' is {record.id}."
        )
    await call.registry.datasets.delete(call.owner, record.id)


@router.get("/{ref}/rows", **TABLE_ROUTE)
async def get_dataset_rows(call: Call, ref: Ref, view: View) -> Response:
    record = await call.registry.datasets.get(call.owner, ref)
    return await table_response(call, view, lambda: _rows(call, record))


@router.get("/{ref}/items", **TABLE_ROUTE, summary="Count Dataset Items")
async def get_dataset_items(call: Call, ref: Ref, view: Annotated[ItemsView, Query()]) -> Response:
    record = await call.registry.datasets.get(call.owner, ref)
    columns = [column["name"] for column in record.profile["columns"]]
    column = view.column or (ITEMS if record.profile["kind"] == "baskets" else "")
    if column not in columns:
        raise InvalidError(f"column: name the column to count. {suggestion(column, columns)}")
    return await table_response(call, view, lambda: item_counts(_rows(call, record), column))


def _rows(call: Call, record: DatasetRecord) -> Table:
    return open_table(call.registry.blobs, Blob(call.owner, record.blob), DATA)
