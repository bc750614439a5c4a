"""Loads and prepares a job's data."""

from typing import Any, NamedTuple

import pyarrow as pa

from filone.data.input import Input
from filone.data.selection import Form
from filone.mining.context import Context
from filone.settings import MB
from filone.store.blobs import Blob, Blobs
from filone.store.tables import DATA, open_table

KEEP_BYTES = 256 * MB


class _Prepared(NamedTuple):
    request: tuple[Blob, Form[Any], Input]
    data: Any
    warnings: list[str]


class Loader:
    """Keeps the last data if it is modest: people try one parameter after another on the same."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs = blobs
        self._last: _Prepared | None = None

    def prepared(self, blob: Blob, form: Form[Any], spec: Input, context: Context) -> Any:
        if self._last and self._last.request == (blob, form, spec):
            prepared = self._last
        else:
            self._last = None
            table = self._load(blob, spec, context)
            warnings: list[str] = []
            data = form.prepare(table, spec, warnings.append)
            prepared = _Prepared((blob, form, spec), data, warnings)
            self._last = prepared if table.get_total_buffer_size() <= KEEP_BYTES else None
        for warning in prepared.warnings:
            context.warn(warning)
        return prepared.data

    def _load(self, blob: Blob, spec: Input, context: Context) -> pa.Table:
        stored = open_table(self._blobs, blob, DATA)
        named = {name for names in spec.named_columns().values() for name in names}
        needed = [name for name in stored.layout.columns if name in named or not named]
        chunks = range(len(stored.layout.sizes))
        batches = context.map(lambda n: stored.chunk(n).select(needed), chunks, "Loading the data")
        return pa.Table.from_batches(batches)
