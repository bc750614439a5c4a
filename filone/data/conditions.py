"""Conditions on rows: a job's `input.where`, and the filters on a table."""

from collections.abc import Callable
from functools import reduce
from typing import Literal, Self

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field, model_validator

from filone.arrays import Bools
from filone.data.dataset import Cell
from filone.errors import InvalidError
from filone.spec import Spec

Operator = Literal["=", "==", "!=", "<", "<=", ">", ">=", "in", "not in", "missing", "present"]

_COMPARISONS: dict[str, Callable[[pa.Array, pa.Scalar], pa.Array]] = {
    "=": pc.equal,
    "==": pc.equal,
    "!=": pc.not_equal,
    "<": pc.less,
    "<=": pc.less_equal,
    ">": pc.greater,
    ">=": pc.greater_equal,
}


class Condition(Spec):
    """A missing cell meets no condition but `missing`."""

    column: str
    op: Operator
    value: Cell | list[Cell] | None = Field(None, description="A list for `in` and `not in`.")

    @model_validator(mode="after")
    def _value_suits_operator(self) -> Self:
        if self.op in _COMPARISONS and not isinstance(self.value, Cell):
            raise ValueError(f"'{self.op}' needs one `value`; to find gaps use the op 'missing'")
        if self.op in ("in", "not in") and not (isinstance(self.value, list) and self.value):
            raise ValueError(f"'{self.op}' needs a list as its `value`")
        return self

    def holds(self, cells: pa.Array | pa.ChunkedArray) -> Bools:
        if self.op in ("missing", "present"):
            met = cells.is_null() if self.op == "missing" else cells.is_valid()
        elif isinstance(self.value, list):
            listed = [self._operand(value, cells.type) for value in self.value]
            met = reduce(
                pc.or_, (_is_among(cells, listed, kind) for kind in {v.type for v in listed})
            )
            if self.op == "not in":
                met = pc.and_(pc.invert(met), cells.is_valid())
        else:
            operand = self._operand(self.value, cells.type)
            met = _COMPARISONS[self.op](cells.cast(operand.type, safe=False), operand)
        mask: Bools = met.fill_null(False).to_numpy(zero_copy_only=False)
        return mask

    def _operand(self, value: Cell | None, kind: pa.DataType) -> pa.Scalar:
        """`value` as the column's type, or as a wider one: 2.5 for integers, noon for dates."""
        if pa.types.is_integer(kind):
            kinds, wanted = [pa.int64(), pa.float64()], "a number"
        elif pa.types.is_floating(kind):
            kinds, wanted = [kind], "a number"
        elif pa.types.is_temporal(kind):
            kinds, wanted = [kind, pa.timestamp("us")], "a date such as 2024-12-31"
        else:
            kinds, wanted = [kind], "true or false" if pa.types.is_boolean(kind) else "text"
        for candidate in kinds:
            try:
                return pa.scalar(str(value)).cast(candidate)
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                continue
        raise InvalidError(
            f"Column '{self.column}' cannot be compared with {value!r}; give {wanted}."
        )


def _is_among(cells: pa.Array, values: list[pa.Scalar], kind: pa.DataType) -> pa.Array:
    of_kind = pa.array([value for value in values if value.type == kind], kind)
    return pc.is_in(cells.cast(kind, safe=False), of_kind)
