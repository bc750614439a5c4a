"""A table's cells as items: `column=value`, `column=[low,high)`, or a flag's column name."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from filone.arrays import Floats, Ints
from filone.data.bins import Intervals, fit_intervals
from filone.data.dataset import ColumnType
from filone.data.input import Input
from filone.data.selection import class_codes

TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1"], True)
TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "0"], False)


class ItemRecipe(BaseModel):
    """What preparation learned from the training rows, to repeat on any others."""

    inputs: dict[str, ColumnType]
    target: str | None
    flags: list[str]  # columns that give an item where true, and none elsewhere
    intervals: dict[str, Intervals]

    @property
    def columns(self) -> list[str]:
        return [*self.inputs, *([] if self.target is None else [self.target])]

    def items(self, name: str, cells: pa.ChunkedArray) -> pa.DictionaryArray:
        """Each row's item from one column; null where it gives none."""
        if name in self.flags:
            encoded = cells.combine_chunks().dictionary_encode()
            is_true = pa.array(map(TRUTHS.get, _words(encoded.dictionary).to_pylist()), pa.bool_())
            absent = ~np.asarray(is_true.take(encoded.indices).fill_null(False))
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
    inputs = {name: _kind(table[name].type) for name in features}
    # Beside other kinds of column, a false or a 0 is a value like any other.
    if spec.flags is None:
        flags = features if all(_is_flag(table[name]) for name in features) else []
    else:
        flags = [name for name in features if spec.flags and _is_flag(table[name])]
    assert spec.bins is not None
    classes = class_codes(table[spec.target]) if spec.target is not None else None
    intervals = {}
    for name in features if len(flags) < len(features) else ():
        if (
            name not in flags
            and inputs[name] == "number"
            and table[name].null_count < table.num_rows
        ):
            bins = spec.bins.of(name)
            few_values = (
                bins.method == "depth" and len(table[name].drop_null().unique()) <= bins.count
            )
            if bins.edges or not few_values:
                values = _numbers(table[name])
                known = ~np.isnan(values)
                known_classes: Ints | None = None if classes is None else classes[known]
                intervals[name] = fit_intervals(values[known], bins, known_classes)
    return ItemRecipe(inputs=inputs, target=spec.target, flags=flags, intervals=intervals)


def as_text(cells: pa.Array) -> pa.Array:
    text = cells.cast(pa.string())
    if pa.types.is_timestamp(cells.type):
        return pc.replace_substring_regex(text, r"( 00:00:00)?\.0+$", "")
    return text


def _numbers(cells: pa.ChunkedArray) -> Floats:
    values: Floats = cells.cast(pa.float64(), safe=False).to_numpy()
    return values


def _kind(arrow_type: pa.DataType) -> ColumnType:
    if pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type):
        return "number"
    if pa.types.is_temporal(arrow_type):
        return "date"
    return "boolean" if arrow_type == pa.bool_() else "category"


def _is_flag(cells: pa.ChunkedArray) -> bool:
    def fits(some: pa.ChunkedArray) -> bool:
        return all(word in TRUTHS for word in _words(some.unique().drop_null()[:100]).to_pylist())

    return fits(cells[:100]) and fits(cells)


def _words(cells: pa.Array) -> pa.Array:
    return pc.utf8_lower(as_text(cells))
