"""Tables as the chunks of a blob."""

import pyarrow as pa

from filone.store.blobs import Blob, Blobs, Draft
from filone.tables.table import Codec, Layout, Table

DATA = "rows"  # the table in a data set's blob

FEWEST_COMPRESSED_BYTES = 1 << 14
MOSTLY = 0.9

_FLOAT_BYTES = {pa.float32().id: 4, pa.float64().id: 8}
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
    options = _COMPRESSED if _is_worth_compressing(batch) else None
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    return memoryview(sink.getvalue())


def _is_worth_compressing(batch: pa.RecordBatch) -> bool:
    """Measurements hardly compress, and each of a small batch's buffers costs time to no gain."""
    if (size := batch.get_total_buffer_size()) < FEWEST_COMPRESSED_BYTES:
        return False
    return bool(sum(map(_float_bytes_a_row, batch.schema.types)) * len(batch) < MOSTLY * size)


def _float_bytes_a_row(type: pa.DataType) -> int:
    if isinstance(type, pa.StructType):
        return sum(_float_bytes_a_row(field.type) for field in type)
    return _FLOAT_BYTES.get(type.id, 0)


def _decode(chunk: bytes, places: list[int] | None = None) -> pa.RecordBatch:
    options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=places)
    return pa.ipc.open_stream(chunk, options=options).read_next_batch()
