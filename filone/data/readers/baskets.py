"""Make baskets of lists of texts: items trimmed, with no blanks and no repeats."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.data.dataset import ITEMS, PADDING
from filone.data.readers.intake import Baskets, Intake, Sink, no_rows
from filone.data.readers.spool import Spool, in_parallel
from filone.data.readers.text import tidy, with_points


def read_baskets(baskets: Baskets, intake: Intake, sink: Sink) -> Spool:
    missing = [text.strip() for text in intake.options.missing]
    if baskets.padding and not missing:
        missing = [baskets.padding]
        intake.warnings.append(
            f"{baskets.padding!r} is taken for padding. Set missing= (empty) if it is an item."
        )
    no_items = pa.array(["", *missing], pa.string())
    spool = Spool(intake.scratch, sink)
    sizes = []

    def clean(lists: pa.ListArray) -> pa.RecordBatch:
        sizes.append(len(lists))
        lists = pc.list_slice(lists, baskets.labels) if baskets.labels else lists
        return _clean(lists, no_items, baskets.wrapping)

    spool.fill(in_parallel(clean, baskets.blocks))
    if not spool.rows:
        raise no_rows()
    if not baskets.has_filler and (empty := sum(sizes) - spool.rows):
        intake.warnings.append(f"{empty:,} basket(s) with no items are left out.")
    intake.note(missing=missing)
    return spool


def _clean(lists: pa.ListArray, no_items: pa.StringArray, wrapping: str) -> pa.RecordBatch:
    written = lists.flatten().cast(pa.string()).fill_null("").dictionary_encode()
    bare = pc.utf8_trim(written.dictionary, wrapping + PADDING)
    tidied = tidy(with_points(bare)).dictionary_encode()
    names = tidied.dictionary
    items = tidied.indices.to_numpy()[written.indices.to_numpy()]
    owners = np.repeat(np.arange(len(lists)), pc.list_value_length(lists).fill_null(0))

    keep = ~np.asarray(pc.is_in(names, no_items))[items]
    pairs = owners * len(names) + items
    ordered = np.sort(pairs[keep])
    if (ordered[1:] == ordered[:-1]).any():
        order = np.argsort(pairs, kind="stable")
        keep[order[1:][np.diff(pairs[order]) == 0]] = False

    lengths = np.bincount(owners[keep])
    offsets = np.append(0, np.cumsum(lengths[lengths > 0])).astype(np.int32)
    return pa.record_batch({ITEMS: pa.ListArray.from_arrays(offsets, names.take(items[keep]))})
