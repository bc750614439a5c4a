"""From an uploaded file to typed batches and their profile."""

import gzip
from collections.abc import Callable
from pathlib import Path

import polars as pl
import pyarrow as pa

from filone.data.dataset import ITEMS, BasketLengths, Column, Profile
from filone.data.readers.options import Ingested, Reading, ReadLimits, ReadOptions
from filone.errors import InvalidError


def ingest(
    path: Path, options: ReadOptions, limits: ReadLimits, sink: Callable[[pa.RecordBatch], None]
) -> Ingested:
    data = path.read_bytes()
    data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    lines = [line.strip() for line in data.decode().splitlines() if line.strip()]
    if not lines:
        raise InvalidError("The file is empty.")
    delimiter = "," if b"," in data else " "
    ragged = len({line.count(delimiter) for line in lines[:1000]}) > 1
    if options.format == "baskets" or (options.format is None and (ragged or delimiter == " ")):
        item = pl.element().str.strip_chars()
        baskets = pl.Series(lines).str.split(delimiter).list.eval(item.filter(item != ""))
        baskets = baskets.list.unique(maintain_order=True)
        table = pa.table({ITEMS: baskets.to_arrow().cast(pa.list_(pa.string()))})
        sizes = baskets.list.len().to_numpy()
        distinct = baskets.explode().n_unique()
        profile = Profile(
            kind="baskets",
            rows=len(table),
            columns=[Column(name=ITEMS, type="items", missing=0, distinct=distinct)],
            lengths=BasketLengths(min=sizes.min(), mean=sizes.mean(), max=sizes.max()),
        )
    else:
        frame = pl.read_csv(data, infer_schema_length=None, null_values=["?", ""])
        table = frame.to_arrow()
        table = table.cast(
            pa.schema(
                (field.name, pa.string() if field.type == pa.large_string() else field.type)
                for field in table.schema
            )
        )
        columns = [
            Column(
                name=cells.name,
                type="number"
                if cells.dtype.is_numeric()
                else ("boolean" if cells.dtype == pl.Boolean else "category"),
                missing=cells.null_count(),
                distinct=cells.drop_nulls().n_unique(),
            )
            for cells in frame
        ]
        profile = Profile(kind="table", rows=len(table), columns=columns)
    for batch in table.to_batches():
        sink(batch)
    return Ingested(profile, Reading(delimiter=delimiter), [])
