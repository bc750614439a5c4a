"""A table's cells as items: `column=value`, `column=[low,high)`, or a flag's column name."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel

from filone.arrays import Floats, Ints
from filone.data.bins import Binning, Bins, Intervals, fit_intervals, locate_each
from filone.data.dataset import ITEMS, ColumnType, column_type
from filone.data.flags import choose_flags, is_set
from filone.data.input import Input
from filone.data.selection import Warn, class_codes, encoded

MOST_CLASSES = 30  # a target with more numbers than this is a measurement, and is binned
BLOCK_CELLS = 1 << 17  # of numbers taken at once, which spares short columns a call each
_NUMBERS = (pa.float64(), pa.int64())


class Items(NamedTuple):
    """Of one column."""

    codes: NDArray[np.signedinteger[Any]]  # which each row has: −1 for none
    names: pa.Array


class ItemRecipe(BaseModel):
    """What preparation learned from the training rows, to repeat on any others."""

    inputs: dict[str, ColumnType]
    target: str | None
    flags: list[str]  # columns that give an item where true, and none elsewhere
    intervals: dict[str, Intervals]

    @property
    def columns(self) -> list[str]:
        return [*self.inputs, *([] if self.target is None else [self.target])]

    @cached_property
    def _flags(self) -> set[str]:
        return set(self.flags)

    def items(self, table: pa.Table, columns: list[str]) -> list[Items]:
        binned: dict[str, Items] = {}
        for names, values in _number_blocks(table, [n for n in columns if n in self.intervals]):
            binned.update(zip(names, self._binned(names, values), strict=True))
        return [binned.get(name) or self._unbinned(name, table[name]) for name in columns]

    def _binned(self, columns: list[str], values: Floats) -> Iterator[Items]:
        intervals = [self.intervals[name] for name in columns]
        labels = [own.labels for own in intervals]
        texts = [f"{name}={one}" for name, own in zip(columns, labels, strict=True) for one in own]
        names, ends = pa.array(texts, pa.string()), accumulate(map(len, labels), initial=0)
        each = (names.slice(start, end - start) for start, end in pairwise(ends))
        return map(Items, locate_each(intervals, values), each)

    def _unbinned(self, name: str, cells: pa.ChunkedArray) -> Items:
        if name in self._flags:
            return Items(is_set(cells).astype(np.int8) - 1, pa.array([name]))
        labels, codes = encoded(cells)
        return Items(codes, pc.binary_join_element_wise(name, as_text(labels), "="))


def fit_items(table: pa.Table, spec: Input, warn: Warn) -> ItemRecipe:
    assert spec.columns is not None and spec.bins is not None
    chosen = table.select(spec.columns)
    inputs = dict(zip(spec.columns, map(column_type, chosen.schema.types), strict=True))
    flags = set(choose_flags(chosen, spec.flags, warn))
    intervals, classes = {}, None
    if spec.target is not None:
        found, classes = _classes(table, spec.target, spec.bins)
        intervals = {spec.target: found} if found else {}
    numbers = [name for name, kind in inputs.items() if kind == "number" and name not in flags]
    for names, values in _number_blocks(table, numbers):
        gaps: Any = np.isnan(values).any(axis=1)
        for name, cells, has_gaps in zip(names, values, gaps, strict=True):
            known = ~np.isnan(cells) if has_gaps else slice(None)
            own_classes = None if classes is None else classes[known]
            if found := _intervals(cells[known], spec.bins.of(name), own_classes):
                intervals[name] = found
    return ItemRecipe(inputs=inputs, target=spec.target, flags=sorted(flags), intervals=intervals)


def occurrences(new: pa.Table, recipe: ItemRecipe | None) -> tuple[pa.Array, Ints]:
    """The items of new baskets, and the row of each. Of rows: column by column, null for none."""
    if recipe is None or pa.types.is_list(new.schema.types[0]):
        lists = new[ITEMS].combine_chunks()
        return lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    cells = recipe.items(new, list(recipe.inputs))
    names = pa.concat_arrays(
        [items.take(pa.array(codes, mask=codes < 0)) for codes, items in cells]
    )
    return names, np.tile(np.arange(len(new)), len(recipe.inputs))


def as_text(cells: pa.Array) -> pa.Array:
    """The same for equal values, whether they are integers or floats, and dates or times."""
    text = cells.cast(pa.string())
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(text, r"( 00:00:00)?\.0+$", "")
    if pa.types.is_floating(cells.type):
        is_whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**63))
        return pc.if_else(is_whole, cells.cast(pa.int64(), safe=False).cast(pa.string()), text)
    return text


def _classes(table: pa.Table, target: str, binning: Binning) -> tuple[Intervals | None, Ints]:
    """The target's intervals, if it is a measurement, and each row's class or −1."""
    cells, bins = table[target], binning.of(target)
    if column_type(cells.type) == "number":
        ((_, values),) = _number_blocks(table, [target])
        known = values[~np.isnan(values)]
        bins = Bins(count=bins.count, edges=bins.edges) if bins.method == "entropy" else bins
        is_measured = target in binning.columns or _has_more(known, MOST_CLASSES)
        if is_measured and (found := _intervals(known, bins, None)):
            return found, found.locate(values[0]).astype(np.int64)
    return None, class_codes(cells)


def _intervals(values: Floats, bins: Bins, classes: Ints | None) -> Intervals | None:
    """None for a column whose values serve as they are."""
    is_few = bins.method == "depth" and not bins.edges and not _has_more(values, bins.count)
    return None if is_few or not len(values) else fit_intervals(values, bins, classes)


def _has_more(values: Floats, count: int) -> bool:
    """Different ones, as is usual and soon seen."""
    if len(set(values[: 2 * count].tolist())) > count:
        return True
    return any(len(pc.unique(some + 0.0)) > count for some in (values[:2000], values))  # −0 is 0


def _number_blocks(table: pa.Table, names: list[str]) -> Iterator[tuple[list[str], Floats]]:
    """Some of the names, and their values by column, with NaN for a gap."""
    step = max(1, BLOCK_CELLS // max(len(table), 1))
    for some in (names[start : start + step] for start in range(0, len(names), step)):
        block, values, start = table.select(some), np.empty((len(some), len(table))), 0
        if not all(kind in _NUMBERS for kind in block.schema.types):  # as new rows may be
            block = block.cast(pa.schema(dict.fromkeys(some, pa.float64())), safe=False)
        for batch in filter(len, block.to_batches()):
            tensor = batch.to_tensor(null_to_nan=True, row_major=False)
            values[:, start : start + len(batch)] = tensor.to_numpy().T
            start += len(batch)
        yield some, values
