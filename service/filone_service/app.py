"""Assembles the application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from filone.mining.warmup import warm_up_when_compiled
from filone.settings import Settings
from filone.store.registry import Registry
from filone_service import algorithms, health, metrics, problems
from filone_service.access import AccessControl
from filone_service.datasets import routes as datasets
from filone_service.datasets.upload import warm_up_readers
from filone_service.jobs import events, pictures, results
from filone_service.jobs import routes as jobs
from filone_service.models import routes as models
from filone_service.openapi import DESCRIPTION, complete_document
from filone_service.quotas import Quotas
from filone_service.webhooks import routes as webhooks
from filone_service.webhooks.courier import Courier

#: Predictions and some tables use kernels. After these, any other loads in tens of milliseconds.
USUAL_MODELS = ("apriori", "kmeans", "decision_tree")


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Any]]:
        warm_up_readers()
        loading = warm_up_when_compiled(USUAL_MODELS)
        registry = Registry(settings)
        chores = [asyncio.create_task(registry.news.listen())]
        if settings.webhook_hosts:
            chores.append(asyncio.create_task(Courier(registry.webhooks, settings).run()))
        yield {
            "settings": settings,
            "registry": registry,
            "quotas": Quotas(settings),
            "kernel_loader": loading,
        }
        for chore in chores:
            chore.cancel()

    app = FastAPI(
        title="Filone",
        version=version("filone"),
        description=DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        separate_input_output_schemas=False,
        generate_unique_id_function=lambda route: route.name,
    )
    for resource in (
        datasets,
        algorithms,
        jobs,
        events,
        results,
        pictures,
        models,
        webhooks,
        health,
        metrics,
    ):
        app.include_router(resource.router)
    problems.install(app)
    complete_document(app)
    app.add_middleware(AccessControl, settings=settings)
    return app
