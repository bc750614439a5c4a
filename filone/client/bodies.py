"""Users' files, frames and values, as the bodies of requests."""

import io
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, cast, runtime_checkable

from pydantic_core import to_json

if TYPE_CHECKING:
    import pyarrow as pa


@runtime_checkable
class Frame(Protocol):
    """A polars or pandas data frame, an Arrow table, or anything else that exports Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


FilePath = str | os.PathLike[str]
Rows = Frame | Sequence[Mapping[str, Any]]
Baskets = Sequence[Sequence[Any]]
Data = FilePath | bytes | Rows | Baskets


def opened(data: Data) -> BinaryIO:
    """A file that can be read again, should its upload have to be repeated."""
    if isinstance(data, str | os.PathLike):
        path = Path(data)
        return path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())  # a pipe
    if isinstance(data, Frame):
        return _arrow_file(_arrow(data))
    if isinstance(data, Sequence) and data and isinstance(data[0], Mapping):
        data = records(cast(Rows, data))
    return io.BytesIO(data if isinstance(data, bytes) else as_json(data, non_finite="null"))


def records(rows: Rows) -> list[dict[str, Any]]:
    """With None for each of numpy's and pandas's kinds of missing value."""
    listed = _arrow(rows).to_pylist() if isinstance(rows, Frame) else rows
    return [{name: None if _is_gap(cell) else cell for name, cell in r.items()} for r in listed]


def as_json(value: Any, non_finite: Any = "strings") -> bytes:
    """Takes numpy's numbers and arrays too."""
    return to_json(value, inf_nan_mode=non_finite, fallback=_plain)


def _plain(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"{type(value).__name__} cannot be sent as JSON")
    return value.tolist()


def _is_gap(cell: Any) -> bool:
    """By the type's name, since pandas may not be installed."""
    kind = type(cell).__name__
    return math.isnan(cell) if "float" in kind else kind in ("NAType", "NaTType")


def _arrow(frame: Any) -> "pa.Table":
    import pyarrow as pa

    if index := getattr(getattr(frame, "index", None), "names", None):
        # What is left of pandas's row numbers after a filter would be mined as a column.
        return pa.Table.from_pandas(frame, preserve_index=any(index))
    return pa.table(frame)


def _arrow_file(table: "pa.Table") -> BinaryIO:
    import pyarrow as pa

    file = io.BytesIO()
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)
    return file
