"""A table's cells as items: `column=value`, `column=[low,high)`, or a flag's column name."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from filone.arrays import Floats, Ints
from filone.data.bins import Intervals, fit_intervals
from filone.data.input import Input
from filone.data.selection import class_codes


class ItemRecipe(BaseModel):
    """What preparation learned from the training rows, to repeat on any others."""

    columns: list[str]
    flags: list[str]  # columns that give an item where true or 1, and none elsewhere
    intervals: dict[str, Intervals]

    def items(self, name: str, cells: pa.ChunkedArray) -> pa.DictionaryArray:
        """Each row's item from one column; null where it gives none."""
        if name in self.flags:
            absent = ~cells.cast(pa.bool_()).fill_null(False).to_numpy()
            codes, labels = pa.array(np.zeros(len(cells), np.int32), mask=absent), pa.array([name])
            return pa.DictionaryArray.from_arrays(codes, labels)
        if intervals := self.intervals.get(name):
            values = _numbers(cells)
            codes = pa.array(intervals.locate(values), pa.int32(), mask=np.isnan(values))
            labels = pa.array(intervals.labels)
        else:
            encoded = cells.combine_chunks().dictionary_encode()
            codes, labels = encoded.indices, as_text(encoded.dictionary)
        return pa.DictionaryArray.from_arrays(codes, pc.binary_join_element_wise(name, labels, "="))


def fit_items(table: pa.Table, spec: Input) -> ItemRecipe:
    features = spec.columns or []
    columns = features + ([spec.target] if spec.target is not None else [])
    # Beside other kinds of column, a false or a 0 is a value like any other.
    if all(_is_flag(table[name]) for name in features):
        return ItemRecipe(columns=columns, flags=features, intervals={})
    assert spec.bins is not None
    classes = class_codes(table[spec.target]) if spec.target is not None else None
    intervals = {}
    for name in features:
        if _is_number(table[name]) and table[name].null_count < table.num_rows:
            bins = spec.bins.of(name)
            few_values = (
                bins.method == "depth" and len(table[name].drop_null().unique()) <= bins.count
            )
            if bins.edges or not few_values:
                values = _numbers(table[name])
                known = ~np.isnan(values)
                known_classes: Ints | None = None if classes is None else classes[known]
                intervals[name] = fit_intervals(values[known], bins, known_classes)
    return ItemRecipe(columns=columns, flags=[], intervals=intervals)


def as_text(cells: pa.Array) -> pa.Array:
    text = cells.cast(pa.string())
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(text, r"\.0+$", "")
    return text


def _numbers(cells: pa.ChunkedArray) -> Floats:
    values: Floats = cells.cast(pa.float64(), safe=False).to_numpy()
    return values


def _is_number(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type))


def _is_flag(cells: pa.ChunkedArray) -> bool:
    if not _is_number(cells):
        return bool(cells.type == pa.bool_())
    return bool(pc.all(pc.or_(pc.equal(cells, 0), pc.equal(cells, 1)), min_count=0).as_py())
