"""Assembles the application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from threading import Thread
from typing import Any

from fastapi import FastAPI

from filone.mining.warmup import warm_up_when_compiled
from filone.plots.studio import PAINTERS, Studio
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
from filone_service.turns import Turns
from filone_service.webhooks import routes as webhooks
from filone_service.webhooks.courier import Courier

#: Predictions and some tables use kernels. After these, any other loads in tens of milliseconds.
USUAL_MODELS = ("apriori", "kmeans", "decision_tree")


@asynccontextmanager
async def _shared_parts(settings: Settings) -> AsyncIterator[dict[str, Any]]:
    """What every request finds in its `state`."""
    warm_up_readers()
    loader, registry, studio = warm_up_when_compiled(USUAL_MODELS), Registry(settings), Studio()
    chores = [registry.news.listen(), _warm_up_after(loader, studio)]
    if settings.webhook_hosts:
        chores.append(Courier(registry.webhooks, settings).run())
    tasks = [asyncio.create_task(chore) for chore in chores]
    yield {
        "settings": settings,
        "registry": registry,
        "quotas": Quotas(settings),
        "kernel_loader": loader,
        "studio": studio,
        "plot_turns": Turns("plots and reports", PAINTERS),
    }
    for task in tasks:
        task.cancel()
    await asyncio.to_thread(studio.close)


async def _warm_up_after(loader: Thread, studio: Studio) -> None:
    """Readiness waits for the kernels, so they get the processor first."""
    while loader.is_alive():
        await asyncio.sleep(0.1)
    studio.warm_up()


def create_app(settings: Settings) -> FastAPI:
    app = FastAPI(
        title="Filone",
        version=version("filone"),
        description=DESCRIPTION,
        lifespan=lambda _: _shared_parts(settings),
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
