"""Loads and prepares what a job reads."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import pyarrow as pa

from filone.data.input import Input
from filone.data.selection import Form, Share
from filone.jobs import JobSpec
from filone.mining.algorithm import Inputs, Predictor
from filone.mining.context import Context, Parcel
from filone.settings import MB
from filone.store.blobs import Blob, Blobs
from filone.store.parcels import StoredModel, read_parcel
from filone.store.records import Holding
from filone.store.tables import DATA, open_table, read_columns
from filone.tables.table import Table

KEEP_BYTES = 256 * MB


class _Prepared(NamedTuple):
    request: tuple[Blob, Form[Any], Input]
    data: Any
    warnings: list[str]


class Recent:
    """The last data, if it is modest: people try one parameter after another on the same."""

    prepared: _Prepared | None = None


@lru_cache(8)
def _open_dataset(blobs: Blobs, blob: Blob) -> Table:
    """Only its layout is held, which never changes."""
    return open_table(blobs, blob, DATA)


class StoredSource:
    """The `Source` of one attempt at a job."""

    def __init__(
        self,
        blobs: Blobs,
        owner: str,
        holdings: dict[str, Holding],
        spec: JobSpec,
        recent: Recent,
        context: Context,
    ) -> None:
        self.seconds = 0.0  # spent loading
        self.input = spec.input
        self._blobs, self._owner, self._holdings = blobs, owner, holdings
        self._spec, self._form = spec, spec.form
        self._recent, self._context = recent, context
        self._whole: _Prepared | None = None
        self._lock = threading.Lock()

    @property
    def rows(self) -> int:
        return len(self._stored)

    @property
    def bytes(self) -> int:
        return int(self._stored.layout.constants["bytes"])

    def whole(self) -> Any:
        with self._timed():
            if self._whole is None:
                self._whole = self._recall() or self._prepare_whole()
                for warning in self._whole.warnings:
                    self._context.warn(warning)
            return self._whole.data

    def share(self, number: int, count: int) -> Any:
        assert self._form.sharing is not None
        with self._timed():
            self._recent.prepared = None
            sizes = self._stored.layout.sizes
            own = self._form.sharing(self._needed_chunk, sizes, self.input, Share(number, count))
            return self._form.prepare(own, self.input, self._context.warn)

    def dataset(self, id: str | None = None) -> pa.Table:
        with self._timed():
            stored = _open_dataset(self._blobs, self._blob(id or self._spec.dataset))
            return pa.Table.from_batches(stored.chunks())

    def learned(self, id: str) -> Parcel:
        with self._timed():
            return read_parcel(self._blobs, self._blob(id))

    def predictor(self, id: str) -> tuple[Inputs, Predictor]:
        algorithm = self._holdings[id].algorithm
        assert algorithm is not None
        with self._timed():
            model = StoredModel.read(self._blobs, self._blob(id), algorithm)
            return model.inputs, model.predictor()

    def _blob(self, id: str) -> Blob:
        return Blob(self._owner, self._holdings[id].blob)

    @property
    def _request(self) -> tuple[Blob, Form[Any], Input]:
        return self._blob(self._spec.dataset), self._form, self.input

    def _recall(self) -> _Prepared | None:
        last = self._recent.prepared
        return last if last and last.request == self._request else None

    def _prepare_whole(self) -> _Prepared:
        self._recent.prepared = None
        numbers = range(len(self._stored.layout.sizes))
        table = pa.Table.from_batches(self._context.map(self._needed_chunk, numbers, "Loading"))
        warnings: list[str] = []
        data = self._form.prepare(table, self.input, warnings.append)
        prepared = _Prepared(self._request, data, warnings)
        if table.get_total_buffer_size() <= KEEP_BYTES:
            self._recent.prepared = prepared
        return prepared

    @property
    def _stored(self) -> Table:
        return _open_dataset(self._blobs, self._blob(self._spec.dataset))

    @cached_property
    def _needed_places(self) -> list[int]:
        spec = self.input.model_copy(update={"exclude": []})
        named = {name for names in spec.named_columns().values() for name in names}
        needs_all = spec.columns is None and spec.item is None
        return [
            n for n, name in enumerate(self._stored.layout.columns) if needs_all or name in named
        ]

    def _needed_chunk(self, number: int) -> pa.RecordBatch:
        return read_columns(
            self._blobs, self._blob(self._spec.dataset), number, self._needed_places
        )

    @contextmanager
    def _timed(self) -> Iterator[None]:
        with self._lock:
            began = time.perf_counter()
            yield
            self.seconds += time.perf_counter() - began
