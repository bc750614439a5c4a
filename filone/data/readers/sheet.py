"""A rectangle of text cells in memory, which may hold a table or baskets."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from filone.data.readers.intake import BLOCK_CELLS, Baskets, Grid, Intake
from filone.data.readers.layout import Record, find_layout, footer_rows
from filone.data.readers.table import has_text
from filone.data.readers.text import with_points


def read_sheet(cells: pa.RecordBatch, intake: Intake) -> Grid | Baskets:
    layout = find_layout(_records(cells, intake.options.skip_rows or 0), intake)
    used = np.flatnonzero(has_text(cells))
    footer = footer_rows(next(_records(cells, used[-1])).cells, layout, intake)
    end = used[-footer - 1] + 1 if footer < len(used) else 0
    step = max(1, BLOCK_CELLS // cells.num_columns)

    def blocks() -> Iterator[pa.RecordBatch]:
        return (cells[start : min(start + step, end)] for start in range(layout.skip, end, step))

    if layout.kind == "baskets":
        return layout.baskets(map(_rows_as_lists, blocks()))
    return Grid(layout.names, blocks, lambda row: f"Row {layout.skip + row + 1}", has_filler=True)


def _records(cells: pa.RecordBatch, skip: int) -> Iterator[Record]:
    for start in range(skip, len(cells), 16):
        columns = [with_points(column).to_pylist() for column in cells.slice(start, 16).columns]
        for number, row in enumerate(zip(*columns, strict=True), start):
            yield Record([cell or "" for cell in row], number, number + 1)


def _rows_as_lists(block: pa.RecordBatch) -> pa.ListArray:
    height, width = block.shape
    by_row = np.arange(height * width).reshape(width, height).T.ravel()
    return pa.FixedSizeListArray.from_arrays(pa.concat_arrays(block.columns).take(by_row), width)
