"""Tables and models as the chunks of a blob."""

import io
import json
from typing import Any

import numpy as np
import pyarrow as pa

from filone.mining.algorithm import Model
from filone.settings import MB
from filone.store.blobs import Blob, Blobs, Draft
from filone.tables.table import Codec, Layout, Table

DATA = "rows"  # the table in a data set's blob

_WRITING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_READING = pa.ipc.IpcReadOptions(use_threads=False)


def write_chunk(draft: Draft, table: str, index: int, batch: pa.RecordBatch) -> None:
    draft.add(f"{table}/{index}", _encode(batch))


def write_head(draft: Draft, table: str, layout: Layout, vocabulary: pa.Array | None) -> None:
    columns = {} if vocabulary is None else {"vocabulary": vocabulary}
    draft.add(
        table, _encode(pa.record_batch(columns, metadata={"layout": layout.model_dump_json()}))
    )


def open_table(blobs: Blobs, blob: Blob, table: str, codec: Codec | None = None) -> Table:
    head = _decode(blobs.read(blob, table))
    return Table(
        Layout.model_validate_json(head.schema.metadata[b"layout"]),
        stored=lambda index: _decode(blobs.read(blob, f"{table}/{index}")),
        vocabulary=head["vocabulary"] if head.num_columns else None,
        codec=codec or Codec(),
    )


def write_model(draft: Draft, model: Model) -> None:
    archive = io.BytesIO()
    arrays: dict[str, Any] = model.arrays
    np.savez(archive, allow_pickle=False, **arrays)
    data = archive.getbuffer()
    starts = range(0, len(data), MB)
    for index, start in enumerate(starts):
        draft.add(f"model/{index}", data[start : start + MB])
    draft.add("model", json.dumps({"fields": model.fields, "chunks": len(starts)}).encode())


def read_model(blobs: Blobs, blob: Blob) -> Model:
    head = json.loads(blobs.read(blob, "model"))
    data = b"".join(blobs.read(blob, f"model/{index}") for index in range(head["chunks"]))
    return Model(head["fields"], dict(np.load(io.BytesIO(data), allow_pickle=False)))


def _encode(batch: pa.RecordBatch) -> memoryview:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema, options=_WRITING) as writer:
        writer.write_batch(batch)
    return memoryview(sink.getvalue())


def _decode(chunk: bytes) -> pa.RecordBatch:
    return pa.ipc.open_stream(chunk, options=_READING).read_next_batch()
