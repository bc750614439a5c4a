"""Finds a model by its name or its job's id."""

import threading
from operator import itemgetter

from cachetools import LRUCache, cached

from filone.errors import ConflictError
from filone.mining.algorithm import Predictor
from filone.names import is_id
from filone.store.blobs import Blob, Blobs
from filone.store.parcels import StoredModel
from filone.store.records import ModelRecord
from filone_service.jobs.results import succeeded_job
from filone_service.routing import Call

CACHE_BYTES, MOST_MODELS = 1 << 30, 256
ROW_BYTES = 100  # of a rule, with its index


async def find_model(call: Call, ref: str) -> ModelRecord:
    if not is_id(ref):
        return await call.registry.models.get(call.owner, ref)
    job = await succeeded_job(call, ref)
    if job.inputs is None:
        raise ConflictError("That job made no model; read its tables instead.")
    return ModelRecord.model_construct(**dict(job), job=job.id)


def cached_predictor(blobs: Blobs, blob: Blob, algorithm: str) -> Predictor:
    """A blob never changes, so its predictor never goes stale."""
    return _load(blobs, blob, algorithm)[0]


@cached(LRUCache(CACHE_BYTES, getsizeof=itemgetter(1)), condition=threading.Condition())
def _load(blobs: Blobs, blob: Blob, algorithm: str) -> tuple[Predictor, int]:
    """Also what it counts for in the cache. One that is too large for it has it to itself."""
    model = StoredModel.read(blobs, blob, algorithm)
    size = sum(array.nbytes for array in model.learned.arrays.values())
    size += ROW_BYTES * sum(map(len, model.tables.values()))
    return model.predictor(), min(max(size, CACHE_BYTES // MOST_MODELS), CACHE_BYTES)
