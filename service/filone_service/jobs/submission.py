"""From a job as the user wrote it to the fields of its record."""

from typing import Any

from pydantic_core import to_json

from filone.data.dataset import Profile
from filone.errors import ConflictError, InvalidError, NotFoundError
from filone.jobs import JobSpec
from filone.mining.algorithm import ModelFacts
from filone.mining.catalogue import CATALOGUE
from filone.store.records import Holding, new_id
from filone_service.models.lookup import find_model
from filone_service.routing import Call
from filone_service.webhooks.target import allowed_target

COLUMN_BYTES = 64  # checking a column of a data set takes about as long as this much of a body


async def checked_fields(call: Call, spec: JobSpec) -> dict[str, Any]:
    """Names become ids here, so that a later upload or model switch cannot change the job."""
    holdings: dict[str, Holding] = {}
    profiles: dict[str, dict[str, Any]] = {}
    models: dict[str, ModelFacts] = {}
    for path, holder, field, kind in spec.references():
        try:
            if kind == "dataset":
                dataset = await call.registry.datasets.get(call.owner, getattr(holder, field))
                id, holding = dataset.id, Holding(blob=dataset.blob)
                profiles[id] = dataset.profile
            else:
                model = await find_model(call, getattr(holder, field))
                id, holding = model.job, Holding(blob=model.blob, algorithm=model.algorithm)
                models[id] = ModelFacts(
                    model.algorithm, model.inputs, CATALOGUE[model.algorithm].takes_baskets
                )
        except (NotFoundError, ConflictError) as error:
            raise InvalidError(f"{path}: {error}") from error
        holdings[id] = holding
        setattr(holder, field, id)

    def resolved() -> dict[str, Any]:
        warnings: list[str] = []
        datasets = {id: Profile(**profile) for id, profile in profiles.items()}
        whole = spec.resolve(datasets, models, call.settings, warnings.append)
        return {"spec": whole.model_dump_json(), "warnings": to_json(warnings).decode()}

    columns = sum(len(profile["columns"]) for profile in profiles.values())
    checked = await call.in_proportion(len(await call.body()) + COLUMN_BYTES * columns, resolved)
    if spec.webhook is not None:
        allowed_target(spec.webhook, call.settings)
        await call.registry.webhooks.secret(call.owner)  # so that there is one to sign with
    return {
        "id": new_id("job"),
        "status": "queued",
        "algorithm": spec.algorithm,
        "dataset": spec.dataset,
        "data": to_json(holdings).decode(),
        **checked,
        "request_id": call.state.request_id,
        **spec.model_dump(include={"expires_in", "webhook"}, exclude_none=True),
    }
