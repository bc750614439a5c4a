"""Serves any table: as a page of JSON, or whole in a download format."""

from collections.abc import Callable
from itertools import chain
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from filone.errors import InvalidError
from filone.tables.export import FORMATS, FormatName, json_rows
from filone.tables.query import parse_query, shown_columns
from filone.tables.scan import page, stream
from filone.tables.table import Table
from filone_service.routing import Call

PAGE_ROWS = 100
MAX_PAGE_ROWS = 10_000
MAX_FILTERS = 100


class TableView(BaseModel):
    """Any other parameter is a filter."""

    limit: int | None = Field(
        None, ge=1, lt=1 << 53, description="A page has 100 rows by default, and at most 10,000."
    )
    offset: int = Field(0, ge=0, lt=1 << 53)
    sort: str | None = Field(None, max_length=1000, description="Such as `-lift,count`.")
    columns: str | None = Field(None, description="Only these, such as `antecedent,jaccard`.")
    format: Literal["json"] | FormatName | None = Field(
        None, description="Any but `json` streams every matching row. `Accept` works too."
    )


class TablePage(BaseModel):
    rows: list[dict[str, Any]]
    total: int = Field(description="The rows that match, on all pages.")
    next: str | None


View = Annotated[TableView, Query()]

TABLE_ROUTE: dict[str, Any] = {
    "response_model": TablePage,
    "responses": {200: {"content": {entry.media_type: {} for entry in FORMATS.values()}}},
    "description": "Filter with `COLUMN.OP=VALUE`, where OP is `eq`, `ne`, `lt`, `lte`, `gt` or "
    "`gte`, or for lists of items `has` or `lacks`: `lift.gte=2&antecedent.has=milk`.",
}


async def table_response(call: Call, view: TableView, open_table: Callable[[], Table]) -> Response:
    reserved = type(view).model_fields
    filters = [pair for pair in call.query_params.multi_items() if pair[0] not in reserved]
    if len(filters) > MAX_FILTERS:
        raise InvalidError(f"A request may have at most {MAX_FILTERS} filters.")
    chosen = view.format or _accepted(call.headers.get("accept", ""))
    if chosen == "json" and (view.limit or 0) > MAX_PAGE_ROWS:
        raise InvalidError(
            f"limit: a page has at most {MAX_PAGE_ROWS:,} rows. Follow `next`, or get them all "
            "with format=ndjson, csv, arrow or parquet."
        )

    def respond() -> Response:
        table = open_table()
        query = parse_query(table, view.sort, filters)
        mentioned = [view.sort or "", *(key for key, _ in filters)]
        table = table.showing(shown_columns(table, view.columns, mentioned))
        if chosen == "json":
            limit = view.limit or PAGE_ROWS
            rows, total = page(table, query, view.offset, limit)
            following = (
                call.link(offset=view.offset + limit) if view.offset + limit < total else None
            )
            body = b'{"rows":%b,"total":%d,"next":%b}'
            content = body % (json_rows(table, rows), total, to_json(following))
            return Response(content, media_type="application/json")
        pieces = FORMATS[chosen].encode(table, stream(table, query, view.offset, view.limit))
        first = next(pieces)  # a bad query fails here, while the status can still say so
        download = call.in_threads(chain([first], pieces))
        return StreamingResponse(download, media_type=FORMATS[chosen].media_type)

    return await call.in_thread(respond)


def _accepted(header: str) -> Literal["json"] | FormatName:
    """The first format that the header lists."""
    names: dict[str, Literal["json"] | FormatName] = {"application/json": "json"}
    names |= {entry.media_type: name for name, entry in FORMATS.items()}
    listed = (part.split(";")[0].strip().lower() for part in header.split(","))
    return next((names[media_type] for media_type in listed if media_type in names), "json")
