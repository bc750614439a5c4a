from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pyarrow as pa
import pytest

from filone.data.dataset import Profile
from filone.data.readers.ingest import ingest
from filone.data.readers.intake import Sink
from filone.data.readers.options import Reading, ReadLimits, ReadOptions

ROOMY = ReadLimits(bytes=2 << 30, columns=10_000)


class Kept(list, Sink):
    add, restart = list.append, list.clear


class Read(NamedTuple):
    table: pa.Table
    profile: Profile
    reading: Reading
    warnings: list[str]

    @property
    def columns(self):
        assert self.profile.kind == "table"
        return self.table.to_pydict()

    @property
    def baskets(self):
        assert self.profile.kind == "baskets"
        return self.table["items"].to_pylist()

    def warns(self, words):
        return any(words in warning for warning in self.warnings)


@pytest.fixture(scope="session")
def read():
    def read(content, limits=ROOMY, **options):
        batches = Kept()
        with TemporaryDirectory() as folder:
            path = Path(folder) / "upload"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            ingested = ingest(path, ReadOptions(**options), limits, batches)
        table = pa.Table.from_batches(batches)  # refuses batches whose schemas differ
        table.validate(full=True)
        return Read(table, *ingested)

    return read
