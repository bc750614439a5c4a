"""Assembles the application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from filone.mining.warmup import warm_up_when_compiled
from filone.settings import Settings
from filone.store.registry import Registry
from filone_service import algorithms, health, problems
from filone_service.access import AccessControl
from filone_service.datasets import routes as datasets
from filone_service.datasets.upload import warm_up_readers
from filone_service.jobs import events, results
from filone_service.jobs import routes as jobs
from filone_service.models import routes as models
from filone_service.openapi import DESCRIPTION, complete_document


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        warm_up_readers()
        loading = warm_up_when_compiled()  # predictions and some tables use kernels
        yield {"settings": settings, "registry": Registry(settings), "kernel_loader": loading}

    app = FastAPI(
        title="Filone",
        version=version("filone"),
        description=DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
    )
    for resource in (datasets, algorithms, jobs, events, results, models, health):
        app.include_router(resource.router)
    problems.install(app)
    complete_document(app)
    app.add_middleware(AccessControl, owners=settings.api_keys)
    return app
