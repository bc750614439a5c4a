"""Finds a model by its name or its job's id."""

from functools import lru_cache

from filone.errors import ConflictError
from filone.mining.algorithm import Predictor
from filone.store.blobs import Blob, Blobs
from filone.store.parcels import StoredModel
from filone.store.records import ModelRecord, is_id
from filone_service.jobs.results import succeeded_job
from filone_service.routing import Call

CACHED_MODELS = 32


async def find_model(call: Call, ref: str) -> ModelRecord:
    if not is_id(ref):
        return await call.registry.models.get(call.owner, ref)
    job = await succeeded_job(call, ref)
    if job.inputs is None:
        raise ConflictError("That job made no model; read its tables instead.")
    return ModelRecord.model_construct(**dict(job), job=job.id)


@lru_cache(CACHED_MODELS)
def cached_predictor(blobs: Blobs, blob: Blob, algorithm: str) -> Predictor:
    """A blob never changes, so its predictor never goes stale."""
    return StoredModel.read(blobs, blob, algorithm).predictor()
