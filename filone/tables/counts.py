"""How often each value of a column occurs."""

import pyarrow as pa
import pyarrow.compute as pc

from filone.tables.table import Table


def item_counts(table: Table, column: str) -> Table:
    """Commonest first, with each one's share of the rows. Lists count by their items."""
    parts = []
    for chunk in table.chunks():
        cells = chunk[column].flatten() if pa.types.is_list(chunk[column].type) else chunk[column]
        parts.append(pa.RecordBatch.from_struct_array(cells.drop_null().value_counts()))
    totals = pa.Table.from_batches(parts).group_by("values").aggregate([("counts", "sum")])
    item, count = totals["values"], totals["counts_sum"]
    counts = pa.table(
        {"item": item, "count": count, "support": pc.divide(count, float(len(table)))}
    )
    return Table.of(counts.sort_by([("count", "descending"), ("item", "ascending")]))
