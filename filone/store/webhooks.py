"""The webhooks that are waiting to be delivered, and the secret that signs an owner's."""

import base64
import secrets
from datetime import datetime
from typing import Literal, cast

from pydantic import BaseModel, Field

from filone.store.connection import AsyncConnection
from filone.store.records import Status


class Delivery(BaseModel):
    owner: str
    secret: str = Field(repr=False)
    id: str  # the job's
    url: str
    status: Status
    finished_at: datetime
    tries: int


class WebhookReport(BaseModel):
    status: Literal["pending", "delivered", "failed"] = "pending"
    tries: int = 0
    error: str | None = Field(None, description="Why the last try failed.")


class Webhooks:
    def __init__(self, connection: AsyncConnection) -> None:
        self._call = connection.call

    async def secret(self, owner: str, *, replace: bool = False) -> str:
        """Made when first asked for."""
        new = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        return cast(str, await self._call("webhook_secret", owner=owner, new=new, replace=replace))

    async def claim(self, room: dict[str, int], seconds: float) -> list[Delivery]:
        """Those that are due, at most so many for each owner, and nobody else's for `seconds`."""
        taken = await self._call("claim_webhooks", room=room, lease=seconds)
        return list(map(Delivery.model_validate_json, taken))

    async def settle(
        self, delivery: Delivery, report: WebhookReport, retry_in: float | None
    ) -> None:
        await self._call(
            "settle_webhook",
            **delivery.model_dump(include={"owner", "id", "tries"}),
            status=report.status,
            report=report.model_dump_json(),
            retry_in=retry_in,
        )
