"""Rows into the bytes of each download format, a batch at a time."""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pyarrow.parquet as pq

from filone.tables.table import Table

FormatName = Literal["ndjson", "csv", "arrow", "parquet"]
Batches = Iterable[pa.RecordBatch]

TEXT_ROWS = 1 << 14
FORMULA_START = r"^([=+\-@\t\r])"
ISO_TIME = "%Y-%m-%dT%H:%M:%S%.f"


class Format(NamedTuple):
    media_type: str
    encode: Callable[[Table, Batches], Iterator[bytes]]


def json_rows(table: Table, batch: pa.RecordBatch) -> bytes:
    """A JSON array, with null for infinities."""
    return _written(_frame(table, batch).write_json)


def _ndjson(table: Table, batches: Batches) -> Iterator[bytes]:
    for batch in _in_slices(batches):
        yield _written(_frame(table, batch).write_ndjson)


def _csv(table: Table, batches: Batches) -> Iterator[bytes]:
    for index, batch in enumerate(_in_slices(batches)):
        frame = _frame(table, batch)
        cells = [cell for column in frame for cell in _csv_columns(column)]
        if index == 0:
            header = _as_text(pl.Series([cell.name for cell in cells]))
            yield _written(header.to_frame().transpose().write_csv, include_header=False)
        numbered = pl.DataFrame({str(place): cell for place, cell in enumerate(cells)})
        yield _written(numbered.write_csv, include_header=False)


def _in_slices(batches: Batches) -> Iterator[pa.RecordBatch]:
    """Text takes many times the stored space, and large buffers are fresh memory each time."""
    for batch in batches:
        yield from (batch.slice(start, TEXT_ROWS) for start in range(0, len(batch) or 1, TEXT_ROWS))


def _csv_columns(column: pl.Series) -> list[pl.Series]:
    """An object becomes a column for each field, and a list becomes JSON text."""
    if column.dtype == pl.Struct:
        fields = (part.alias(f"{column.name}.{part.name}") for part in column.struct.unnest())
        return [cell for part in fields for cell in _csv_columns(part)]
    if column.dtype == pl.List:
        wrapped = column.to_frame("").to_struct(column.name).struct.json_encode()
        return [wrapped.str.strip_prefix('{"":').str.strip_suffix("}")]
    return [_as_text(column) if column.dtype == pl.String else column]


def _as_text(cells: pl.Series) -> pl.Series:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return cells.str.replace(FORMULA_START, "'$1")


def _arrow(table: Table, batches: Batches) -> Iterator[bytes]:
    shown = (table.show(batch, spelled_out=False) for batch in batches)
    return _through(pa.ipc.new_stream, shown)


def _parquet(table: Table, batches: Batches) -> Iterator[bytes]:
    return _through(pq.ParquetWriter, map(table.show, batches))


def _through(open_writer: Callable[..., Any], batches: Batches) -> Iterator[bytes]:
    sink, writer = _Outbox(), None
    for batch in batches:
        writer = writer or open_writer(sink, batch.schema)
        writer.write_batch(batch)
        yield sink.collect()
    assert writer is not None
    writer.close()
    yield sink.collect()


class _Outbox(io.RawIOBase):
    """A file that hands over what was written, so that a download never piles up."""

    def __init__(self) -> None:
        self._pieces: list[Any] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pieces.append(data)
        return len(data)

    def collect(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _frame(table: Table, batch: pa.RecordBatch) -> pl.DataFrame:
    frame = pl.DataFrame(table.show(batch))
    if any(pa.types.is_timestamp(kind) for kind in batch.schema.types):
        return frame.with_columns(cs.datetime().dt.to_string(ISO_TIME))
    return frame


def _written(write: Callable[..., Any], **options: Any) -> bytes:
    write(outbox := _Outbox(), **options)
    return outbox.collect()


FORMATS: dict[FormatName, Format] = {
    "ndjson": Format("application/x-ndjson", _ndjson),
    "csv": Format("text/csv", _csv),
    "arrow": Format("application/vnd.apache.arrow.stream", _arrow),
    "parquet": Format("application/vnd.apache.parquet", _parquet),
}
