"""Columns that say whether a row has something: true/false, 1/0, yes/no, or a quantity."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Bools
from filone.data.selection import Warn, listed

TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1"], True)
TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "0"], False)

MOST_COLUMNS = 2 / 3
SPARSE = 1 / 3


def choose_flags(table: pa.Table, wanted: bool | None, warn: Warn) -> list[str]:
    """Unless told, only in a table of purchases: elsewhere a 0 is a value like any other."""
    if wanted is False:
        return []
    names = table.column_names
    flags = _candidates(table)
    if wanted or (flags == names and all(map(_is_flag, table.columns))):
        return flags
    if len(flags) < max(MOST_COLUMNS * len(names), 2):
        return []
    if not are_purchases(table):
        warn("A false or 0 is mined as a value. To mine only what is present, set input.flags.")
        return []
    warn(f"Only presence is an item in {listed(flags)}. To mine zeros too, set input.flags false.")
    return flags


def are_purchases(table: pa.Table) -> bool:
    """Whether its flags are mostly unset, as in a table with a column for each product."""
    shares = [is_set(table[name]).mean() for name in _candidates(table)]
    return bool(shares and np.mean(shares) <= SPARSE)


def _candidates(table: pa.Table) -> list[str]:
    return [n for n in table.column_names if _is_flag(table[n]) or _is_quantity(table[n])]


def is_set(cells: pa.ChunkedArray) -> Bools:
    if cells.type != pa.string():
        return np.asarray(cells.cast(pa.bool_()).fill_null(False))
    truths = [word for word in cells.unique().drop_null().to_pylist() if TRUTHS.get(word.lower())]
    return np.asarray(pc.is_in(cells, pa.array(truths, pa.string())))


def _is_flag(cells: pa.ChunkedArray) -> bool:
    if cells.type == pa.string():
        return all(
            word.lower() in TRUTHS
            for some in (cells[:100], cells)
            for word in some.unique().drop_null()[:100].to_pylist()
        )
    return bool(cells.type == pa.bool_()) or _whole_numbers_up_to(cells, 1)


def _is_quantity(cells: pa.ChunkedArray) -> bool:
    return _whole_numbers_up_to(cells, np.inf) and bool(is_set(cells).mean() < 0.5)


def _whole_numbers_up_to(cells: pa.ChunkedArray, most: float) -> bool:
    if not pa.types.is_integer(cells.type):
        return False
    low, high = pc.min_max(cells).as_py().values()
    return low is None or 0 <= low <= high <= most
