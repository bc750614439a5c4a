"""A table's cells as items: `column=value`, `column=[low,high)`, or a flag's column name."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel

from filone.arrays import Floats, Ints
from filone.data.bins import Bins, Intervals, fit_intervals
from filone.data.dataset import ITEMS, ColumnType, column_type
from filone.data.flags import choose_flags, is_set
from filone.data.input import Input
from filone.data.selection import Warn, class_codes, encoded

MOST_CLASSES = 30  # a target with more numbers than this is a measurement, and is binned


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

    def items(
        self, name: str, cells: pa.ChunkedArray
    ) -> tuple[NDArray[np.signedinteger[Any]], pa.Array]:
        """One column's items, and which each row has: −1 for none."""
        if name in self._flags:
            return is_set(cells).astype(np.int8) - 1, pa.array([name])
        if intervals := self.intervals.get(name):
            values = _numbers(cells)
            places = intervals.locate(values).astype(np.int16)
            places[np.isnan(values)] = -1
            return places, pa.array([f"{name}={label}" for label in intervals.labels], pa.string())
        labels, codes = encoded(cells)
        return codes, pc.binary_join_element_wise(name, as_text(labels), "=")


def fit_items(table: pa.Table, spec: Input, warn: Warn) -> ItemRecipe:
    assert spec.columns is not None and spec.bins is not None
    inputs = {name: column_type(table[name].type) for name in spec.columns}
    flags = set(choose_flags(table.select(spec.columns), spec.flags, warn))
    intervals, classes = {}, None
    if spec.target is not None:
        cells, bins = table[spec.target], spec.bins.of(spec.target)
        is_measured = spec.target in spec.bins.columns or _has_more(cells, MOST_CLASSES)
        bins = Bins(count=bins.count, edges=bins.edges) if bins.method == "entropy" else bins
        if is_measured and (found := _intervals(cells, bins, None)):
            intervals[spec.target] = found
            classes = np.where(cells.is_null(), -1, found.locate(_numbers(cells)))
        else:
            classes = class_codes(cells)
    for name in spec.columns:
        if name not in flags and (found := _intervals(table[name], spec.bins.of(name), classes)):
            intervals[name] = found
    return ItemRecipe(inputs=inputs, target=spec.target, flags=sorted(flags), intervals=intervals)


def occurrences(new: pa.Table, recipe: ItemRecipe | None) -> tuple[pa.Array, Ints]:
    """The items of new baskets, and the row of each. Of rows: column by column, null for none."""
    if recipe is None or pa.types.is_list(new.schema.types[0]):
        lists = new[ITEMS].combine_chunks()
        return lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    cells = (recipe.items(name, new[name]) for name in recipe.inputs)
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


def _intervals(cells: pa.ChunkedArray, bins: Bins, classes: Ints | None) -> Intervals | None:
    """None for a column whose values serve as they are."""
    if column_type(cells.type) != "number" or cells.null_count == len(cells):
        return None
    values = _numbers(cells)
    known = ~np.isnan(values) if cells.null_count else slice(None)
    values = values[known]
    is_varied = (
        len(set(values[: 4 * bins.count].tolist())) > bins.count
    )  # as is usual, and soon seen
    if bins.method == "depth" and not (bins.edges or is_varied or _has_more(cells, bins.count)):
        return None
    return fit_intervals(values, bins, None if classes is None else classes[known])


def _has_more(cells: pa.ChunkedArray, values: int) -> bool:
    return any(len(some.unique().drop_null()) > values for some in (cells[:2000], cells))


def _numbers(cells: pa.ChunkedArray) -> Floats:
    floats = cells if cells.type == pa.float64() else cells.cast(pa.float64(), safe=False)
    values: Floats = floats.combine_chunks().to_numpy(zero_copy_only=False)
    return values
