"""Rows whose types the file stores: Parquet and Arrow, and JSON once it is parsed."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from filone.data.dataset import ColumnType
from filone.data.readers.intake import BLOCK_CELLS, Baskets, Grid, Intake, no_rows
from filone.data.readers.text import strings
from filone.data.readers.unpack import head
from filone.errors import InvalidError, suggestion

Blocks = Callable[[], Iterator[pa.RecordBatch]]

_HOLDS_ITEMS = re.compile(r"(?i)item|basket|product|cart|transaction")


def read_parquet(path: Path, intake: Intake) -> Grid | Baskets:
    metadata = pq.read_metadata(path)
    intake.check_width(metadata.num_columns)
    intake.check_size(metadata.num_rows * metadata.num_columns)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    intake.check_size(sum(group.total_byte_size for group in groups))
    rows = min(1 << 17, max(1, BLOCK_CELLS // max(metadata.num_columns, 1)))
    # As dictionaries, long texts that repeat can be measured before they are spelled out.
    texts = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]

    def blocks() -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(path, read_dictionary=texts, pre_buffer=False) as file:
            yield from file.iter_batches(rows)

    return _read_stored(blocks, intake)


def read_arrow(path: Path, intake: Intake) -> Grid | Baskets:
    def blocks() -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(path)) as file:
            if head(path).startswith(b"ARROW1"):
                reader = pa.ipc.open_file(file)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                batches = pa.ipc.open_stream(file)
            for batch in batches:
                batch.validate(full=True)
                step = max(1, BLOCK_CELLS // max(batch.num_columns, 4))
                yield from (batch.slice(start, step) for start in range(0, len(batch), step))

    return _read_stored(blocks, intake)


def flatten(block: pa.RecordBatch) -> pa.RecordBatch:
    """Nested records become columns named `outer.inner`."""
    if not any(pa.types.is_struct(field.type) for field in block.schema):
        return block
    table = pa.Table.from_batches([block]).flatten()
    return flatten(pa.record_batch([cells.chunk(0) for cells in table], table.column_names))


def holds_items(kind: pa.DataType) -> bool:
    is_list = pa.types.is_nested(kind) and hasattr(kind, "value_type")
    return is_list and not pa.types.is_nested(kind.value_type)


def basket_column(names: list[str], lists: list[str], intake: Intake) -> str | None:
    """Which of the columns that hold `lists` is the baskets. None if the rows are a table."""
    field = intake.options.field
    if field in lists:
        chosen = [field]
    elif intake.kind == "table" or not (lists or intake.kind):
        return None
    elif len(lists) == 1 and (intake.kind or len(names) <= 2):
        chosen = lists
    else:
        chosen = [name for name in lists if _HOLDS_ITEMS.search(name)]
    if not lists:
        raise InvalidError(
            "No column holds lists of items. Upload this as a table; a job can make baskets of it"
            " with input.transaction and input.item."
        )
    if len(chosen) != 1:
        raise InvalidError(
            f"Column '{lists[0]}' holds lists, so this could be a table or baskets. Set"
            f" field={lists[0]} to read those as baskets, or kind=table to keep them as text."
        )
    if others := [name for name in names if name != chosen[0]]:
        intake.warnings.append(
            f"The baskets are those of '{chosen[0]}'; {', '.join(others[:10])} left out. Set"
            " kind=table to keep every column."
        )
    intake.note(field=chosen[0])
    return chosen[0]


def as_text(cells: pa.Array) -> pa.StringArray:
    if pa.types.is_nested(cells.type):
        wrapped = pl.DataFrame({"": cells}).to_struct().struct.json_encode()
        text = strings(wrapped.str.slice(len('{"":')).str.head(-1))
        return pc.if_else(cells.is_valid(), text, None)
    return cells.cast(pa.string())


def _read_stored(stored: Blocks, intake: Intake) -> Grid | Baskets:
    def blocks() -> Iterator[pa.RecordBatch]:
        size = 0
        for block in map(flatten, stored()):
            size += sum(map(_unpacked_size, block.columns))
            intake.check_size(size)
            yield block

    first = next(blocks(), None)
    if first is None or not first.num_columns:
        raise no_rows()
    names = first.schema.names
    lists = [field.name for field in first.schema if holds_items(field.type)]
    if (field := intake.options.field) and field not in lists:
        raise InvalidError(f"field={field} is no column of lists. {suggestion(field, lists)}")
    if column := basket_column(names, lists, intake):
        return Baskets((block[column] for block in blocks()), has_filler=False)

    # Decimals and unsigned integers may not fit a float, so they are judged as text is.
    declared: dict[int, ColumnType] = {
        index: "category"
        for index, field in enumerate(first.schema)
        if not (pa.types.is_decimal(field.type) or field.type == pa.uint64())
    }
    if zoned := [field.name for field in first.schema if getattr(field.type, "tz", None)]:
        intake.warnings.append(f"Times are converted to UTC in: {', '.join(zoned[:10])}.")
    raw = _raw_columns(blocks, first.schema)

    def plain(block: pa.RecordBatch) -> pa.RecordBatch:
        columns = [_plain(cells, index in raw) for index, cells in enumerate(block.columns)]
        return pa.record_batch(columns, names)

    return Grid(names, lambda: map(plain, blocks()), lambda row: f"Row {row + 1}", declared)


def _raw_columns(blocks: Blocks, schema: pa.Schema) -> set[int]:
    """Those with bytes that are not text, in any row."""
    kinds = (kind.value_type if pa.types.is_dictionary(kind) else kind for kind in schema.types)
    binary = {index for index, kind in enumerate(kinds) if _holds_bytes(kind)}
    raw: set[int] = set()
    for block in blocks() if binary else ():
        for index in binary - raw:
            try:
                _plain(block[index])
            except pa.ArrowInvalid:
                raw.add(index)
        if raw == binary:
            break
    return raw


def _holds_bytes(kind: pa.DataType) -> bool:
    kind = getattr(kind, "storage_type", kind)
    return kind in ("binary", "large_binary", "binary_view") or pa.types.is_fixed_size_binary(kind)


def _unpacked_size(cells: pa.Array) -> int:
    if holds_items(cells.type):
        return _unpacked_size(cells.flatten())
    if pa.types.is_dictionary(cells.type) and cells.type.value_type in ("string", "binary"):
        return int(pc.sum(pc.binary_length(cells.dictionary).take(cells.indices)).as_py() or 0)
    return max(int(cells.nbytes), len(cells))


def _in_calendar(cells: pa.Array) -> pa.Array:
    try:
        pc.min_max(cells).as_py()
    except (OverflowError, ValueError):
        raise InvalidError(
            "A date lies outside the years 1 to 9999. Export such dates as missing values."
        ) from None
    return cells


def _plain(cells: pa.Array, is_raw: bool = False) -> pa.Array:
    """The nearest of the types that a data set has."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _plain(cells.dictionary, is_raw).take(cells.indices)
    if is_raw:
        return strings(pl.Series(cells).bin.encode("hex"))
    if pa.types.is_integer(kind) and kind != pa.uint64():
        return cells.cast(pa.int64())
    if pa.types.is_floating(kind):
        return cells.cast(pa.float64())
    if pa.types.is_timestamp(kind):
        return _in_calendar(cells.cast(pa.timestamp("us"), safe=False))
    if pa.types.is_date(kind):
        return _in_calendar(cells.cast(pa.date32(), safe=False))
    if pa.types.is_duration(kind):
        return strings(pl.Series(cells).dt.to_string("iso"))
    if kind == pa.uuid():
        hexadecimal = pl.Series(cells.storage.cast(pa.binary())).bin.encode("hex")
        return strings(hexadecimal.str.replace("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-"))
    return cells if pa.types.is_boolean(kind) else as_text(cells)
