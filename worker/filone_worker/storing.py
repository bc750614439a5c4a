"""Stores a result, and describes it for the job's record."""

from typing import Any

import pyarrow as pa

from filone.mining.algorithm import Preview, Result
from filone.mining.context import Context
from filone.store.blobs import Draft
from filone.store.parcels import write_model
from filone.store.tables import write_chunk, write_head
from filone.tables.query import parse_query
from filone.tables.scan import leading
from filone.tables.table import Table

PREVIEW_ROWS = 10
FIRST_ROWS = Preview(None, first_chunk_only=True)


def store_result(result: Result, draft: Draft, context: Context) -> dict[str, Any]:
    for name, table in result.tables.items():
        context.check_rows(len(table), f"rows of {name}", "Raise that, or choose fewer rows.")
    tables = {}
    for number, (name, table) in enumerate(result.tables.items()):
        stage = context.stage(number / len(result.tables), (number + 1) / len(result.tables))
        preview = _store_table(name, table, result.previews.get(name, FIRST_ROWS), draft, stage)
        tables[name] = {"rows": len(table), "columns": table.layout.columns, "preview": preview}
    if result.model:
        write_model(draft, result.model)
    draft.flush_for_commit()
    return {"summary": result.summary, "tables": tables}


def _store_table(
    name: str, table: Table, preview: Preview, draft: Draft, context: Context
) -> list[dict[str, Any]]:
    """Each chunk is made, written and searched for the preview while it is in cache."""
    query = parse_query(table, preview.sort)

    def store_chunk(index: int) -> pa.RecordBatch | None:
        stored = table.stored(index)
        write_chunk(draft, name, index, stored)
        if index and preview.first_chunk_only:
            return None
        return leading(table.codec.unpack(stored), query, PREVIEW_ROWS)

    write_head(draft, name, table.layout, table.vocabulary)
    found = context.map(store_chunk, range(len(table.layout.sizes)), f"Storing {name}")
    leaders = [rows for rows in found if rows is not None]
    if len(leaders) > 1:
        leaders = [leading(pa.concat_batches(leaders), query, PREVIEW_ROWS)]
    rows: list[dict[str, Any]] = table.show(leaders[0]).to_pylist()
    return rows
