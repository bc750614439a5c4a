"""Parcels, and the models made of them, as the chunks of a blob."""

import io
import json
from typing import Any, NamedTuple

import numpy as np

from filone.mining.algorithm import Inputs, Model, Predictor
from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Parcel
from filone.settings import MB
from filone.store.blobs import Blob, Blobs, Draft
from filone.store.tables import open_table
from filone.tables.table import Table


def write_parcel(draft: Draft, parcel: Parcel) -> None:
    archive = io.BytesIO()
    arrays: dict[str, Any] = parcel.arrays
    np.savez(archive, allow_pickle=False, **arrays)
    data = archive.getbuffer()
    starts = range(0, len(data), MB)
    for index, start in enumerate(starts):
        draft.add(f"parcel/{index}", data[start : start + MB])
    draft.add("parcel", json.dumps({"fields": parcel.fields, "chunks": len(starts)}).encode())


def read_parcel(blobs: Blobs, blob: Blob) -> Parcel:
    head = json.loads(blobs.read(blob, "parcel"))
    data = b"".join(blobs.read(blob, f"parcel/{index}") for index in range(head["chunks"]))
    return Parcel(head["fields"], dict(np.load(io.BytesIO(data), allow_pickle=False)))


def write_model(draft: Draft, model: Model) -> None:
    write_parcel(draft, model.learned)
    draft.add("model", json.dumps({"inputs": model.inputs, "tables": model.tables}).encode())


class StoredModel(NamedTuple):
    algorithm: str
    inputs: Inputs
    learned: Parcel
    tables: dict[str, Table]

    @classmethod
    def read(cls, blobs: Blobs, blob: Blob, algorithm: str) -> "StoredModel":
        head, codecs = json.loads(blobs.read(blob, "model")), CATALOGUE[algorithm].codecs
        tables = {name: open_table(blobs, blob, name, codecs.get(name)) for name in head["tables"]}
        return cls(algorithm, head["inputs"], read_parcel(blobs, blob), tables)

    def predictor(self) -> Predictor:
        build = CATALOGUE[self.algorithm].predictor
        assert build is not None
        return build(self.learned, self.tables)
