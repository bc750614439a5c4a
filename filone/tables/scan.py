"""Answers a query by walking a table's chunks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Ints
from filone.tables.query import Query
from filone.tables.table import Table


class Page(NamedTuple):
    rows: pa.RecordBatch  # as stored
    total: int


def page(table: Table, query: Query, offset: int, limit: int) -> Page:
    """Holds one chunk at a time, and when sorting, the sort keys of the rows up to the page."""
    total = len(table)
    if query.order:
        numbers, total = _ranked(table.chunks(), query, offset + limit)
        numbers = numbers[offset:]
    elif query.filters:
        found, start, total = [], 0, 0
        for chunk in table.chunks():
            matching = np.flatnonzero(query.matches(chunk))
            found.append(start + matching[max(offset - total, 0) : max(offset + limit - total, 0)])
            start, total = start + len(chunk), total + len(matching)
        numbers = np.concatenate(found)
    else:
        numbers = np.arange(min(offset, total), min(offset + limit, total))
    return Page(rows_at(table, numbers), total)


def stream(table: Table, query: Query, offset: int, limit: int | None) -> Iterator[pa.RecordBatch]:
    """The matching rows, in at least one batch. Only sorting holds them all, as stored."""
    stop = len(table) if limit is None else offset + limit
    if query.order and limit is not None and limit <= max(table.layout.sizes):
        yield page(table, query, offset, limit).rows
        return
    batches: Iterable[pa.RecordBatch] = table.chunks()
    if query.filters:
        batches = (chunk.filter(query.matches(chunk)) for chunk in batches)
    if query.order:
        matching = pa.concat_batches(list(batches))
        numbers, _ = _ranked([matching], Query(order=query.order), stop)
        pieces = np.array_split(numbers, len(numbers) // max(*table.layout.sizes, 1) + 1)
        batches = map(matching.take, pieces)
    seen = 0
    for batch in batches:
        yield batch[max(offset - seen, 0) : stop - seen]
        seen += len(batch)
        if seen >= stop:
            return


def leading(chunk: pa.RecordBatch, query: Query, count: int) -> pa.RecordBatch:
    """The first rows of one chunk in the query's order."""
    return chunk.take(_ranked([chunk], query, count)[0]) if query.order else chunk[:count]


def _ranked(chunks: Iterable[pa.RecordBatch], query: Query, count: int) -> tuple[Ints, int]:
    """The numbers of the first `count` matching rows, and how many match. Ties keep their order."""
    order = [
        (str(place), "descending" if key.descending else "ascending")
        for place, key in enumerate(query.order)
    ]

    def best(keys: list[pa.RecordBatch]) -> pa.RecordBatch:
        merged = pa.concat_batches(keys)
        return merged.take(pc.sort_indices(merged, order)[:count])

    held: list[pa.RecordBatch] = []
    start = total = 0
    for chunk in chunks:
        rows = np.flatnonzero(query.matches(chunk)) if query.filters else None
        total += len(chunk if rows is None else rows)
        rows = _contenders(query, chunk, rows, count)
        contenders = chunk if len(rows) == len(chunk) else chunk.take(rows)
        keys = {str(place): key.values(contenders) for place, key in enumerate(query.order)}
        held.append(pa.record_batch(keys | {"number": start + rows}))
        if sum(map(len, held)) > 4 * count + 100_000:
            held = [best(held)]
        start += len(chunk)
    return best(held)["number"].to_numpy(), total


def _contenders(query: Query, chunk: pa.RecordBatch, rows: Ints | None, count: int) -> Ints:
    """Those of `rows` that the first sort key does not rule out: selecting beats sorting."""
    cells = query.order[0].values(chunk)
    cells = cells if rows is None else cells.take(rows)
    is_number = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
    if len(cells) <= count or cells.null_count or not is_number:
        chosen = np.arange(len(cells))
    else:
        values = -cells.to_numpy() if query.order[0].descending else cells.to_numpy()
        bar = np.partition(values, count - 1)[count - 1]
        chosen = np.flatnonzero(~(values > bar))  # all, if the bar is NaN
    return chosen if rows is None else rows[chosen]


def rows_at(table: Table, numbers: Ints) -> pa.RecordBatch:
    """As stored, in the order given. Reads only the chunks that hold them."""
    if not len(numbers):
        return table.chunk(0)[:0]
    starts = np.cumsum([0, *table.layout.sizes])
    homes = starts.searchsorted(numbers, "right") - 1
    parts = [
        table.chunk(home).take(numbers[homes == home] - starts[home])
        for home in np.unique(homes).tolist()
    ]
    return pa.concat_batches(parts).take(homes.argsort(kind="stable").argsort())
