"""The state of the service."""

from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from filone.errors import UnavailableError
from filone.mining.cache import compiled_marker
from filone_service.routing import Call, resource

router = resource("", "Service")


class Health(BaseModel):
    status: str


class Readiness(Health):
    workers: int


class Usage(BaseModel):
    bytes: int = Field(description="What your data sets and jobs take.")
    datasets: int
    jobs: int
    models: int
    queued: int
    running: int
    budget_bytes: int = Field(description="What all owners together may store.")
    owner_budget_bytes: int = Field(description="What you may store of that.")


@router.get("/", include_in_schema=False)
async def show_docs() -> RedirectResponse:
    return RedirectResponse("docs")


@router.get("/healthz")
async def check_health() -> Health:
    """The API is running."""
    return Health(status="ok")


@router.get("/readyz")
async def check_readiness(call: Call) -> Readiness:
    """Redis and a worker answer, and the kernels are compiled. Jobs are accepted before that."""
    workers = await call.registry.ready_workers()
    # On a machine with no worker, the API compiles each kernel when it first needs it.
    is_loading = call.state.kernel_loader.is_alive() and compiled_marker().exists()
    if workers and not is_loading:
        return Readiness(status="ready", workers=workers)
    raise UnavailableError(
        "Not ready. Wait while the kernels are compiled and loaded, or start `filone worker`."
    )


@router.get("/v1/usage")
async def get_usage(call: Call) -> Usage:
    account, budget = await call.registry.account(call.owner), await call.registry.budget()
    return Usage(**dict(account), budget_bytes=budget.total, owner_budget_bytes=budget.owner)
