from pydantic import BaseModel, Field

from filone.errors import NotFoundError
from filone.store.webhooks import WebhookReport
from filone_service.routing import Call, resource

router = resource("/v1", "Webhooks")


class WebhookSecret(BaseModel):
    secret: str = Field(description="For any Standard Webhooks library.", examples=["whsec_..."])


@router.get("/webhook-secret")
async def get_webhook_secret(call: Call) -> WebhookSecret:
    """It signs your webhooks, and no other owner's."""
    return WebhookSecret(secret=await call.registry.webhooks.secret(call.owner))


@router.post("/webhook-secret")
async def replace_webhook_secret(call: Call) -> WebhookSecret:
    """From now on the new one signs your webhooks, retries included."""
    return WebhookSecret(secret=await call.registry.webhooks.secret(call.owner, replace=True))


@router.get("/jobs/{id}/webhook")
async def get_job_webhook(call: Call, id: str) -> WebhookReport:
    job = await call.registry.jobs.get(call.owner, id)
    if not job.webhook:
        raise NotFoundError("The job was posted without a `webhook`.")
    return WebhookReport(**job.delivery or {})
