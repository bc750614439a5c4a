"""A `Source` over rows that are already in memory, for running an algorithm outside a worker."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from filone.data.input import Input
from filone.data.selection import Form, Share
from filone.mining.algorithm import Inputs, Predictor
from filone.mining.context import Parcel


@dataclass
class MemorySource:
    form: Form[Any]
    table: pa.Table
    input: Input  # with its defaults filled in
    datasets: dict[str, pa.Table] = field(default_factory=dict)
    parcels: dict[str, Parcel] = field(default_factory=dict)
    predictors: dict[str, tuple[Inputs, Predictor]] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return len(self.table)

    @property
    def bytes(self) -> int:
        return int(self.table.nbytes)

    @cached_property
    def _prepared(self) -> Any:
        return self.form.prepare(self.table, self.input, lambda _: None)

    def whole(self) -> Any:
        return self._prepared

    def share(self, number: int, count: int) -> Any:
        assert self.form.sharing is not None
        chunks = self.table.to_batches()
        sizes = list(map(len, chunks))
        own = self.form.sharing(chunks.__getitem__, sizes, self.input, Share(number, count))
        return self.form.prepare(own, self.input, lambda _: None)

    def dataset(self, id: str | None = None) -> pa.Table:
        return self.table if id is None else self.datasets[id]

    def learned(self, id: str) -> Parcel:
        return self.parcels[id]

    def predictor(self, id: str) -> tuple[Inputs, Predictor]:
        return self.predictors[id]
