"""Tables as the chunks of a blob."""

import pyarrow as pa

from filone.store.blobs import Blob, Blobs, Draft
from filone.tables.table import Codec, Layout, Table

DATA = "rows"  # the table in a data set's blob

_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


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


def read_columns(blobs: Blobs, blob: Blob, index: int, places: list[int]) -> pa.RecordBatch:
    """Some columns of one chunk of a data set, without decompressing the others."""
    return _decode(blobs.read(blob, f"{DATA}/{index}"), places)


def _encode(batch: pa.RecordBatch) -> memoryview:
    sink = pa.BufferOutputStream()
    is_measurements = all(map(pa.types.is_floating, batch.schema.types))  # which hardly compress
    options = None if is_measurements else _COMPRESSED
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    return memoryview(sink.getvalue())


def _decode(chunk: bytes, places: list[int] | None = None) -> pa.RecordBatch:
    options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=places)
    return pa.ipc.open_stream(chunk, options=options).read_next_batch()
