"""Delivers the webhooks that are due. Any API may take any of them, and none is kept in memory."""

import asyncio
import contextlib
import logging
import random
import ssl
from collections import Counter
from datetime import UTC, datetime
from http import HTTPStatus

import httpx
from pydantic_core import to_json
from standardwebhooks import Webhook

from filone import logs
from filone.errors import InvalidError
from filone.settings import Settings
from filone.store.connection import AWAY, FULL
from filone.store.webhooks import Delivery, WebhookReport, Webhooks
from filone_service.jobs.schemas import PREFIX
from filone_service.webhooks.target import allowed_target

log = logging.getLogger(__name__)

AT_ONCE = 16  # for each owner, so that one's slow receiver delays no other's
POLL_SECONDS = 0.2
TIMEOUT_SECONDS = 15
LEASE_SECONDS = TIMEOUT_SECONDS + 5


class Courier:
    def __init__(self, webhooks: Webhooks, settings: Settings) -> None:
        self._webhooks, self._settings = webhooks, settings
        self._sending: dict[asyncio.Task[None], str] = {}  # each one's owner
        # A bare transport follows no redirect, keeps no cookie and uses no proxy.
        self._transport = httpx.AsyncHTTPTransport(
            verify=ssl.create_default_context(), limits=httpx.Limits(max_connections=None)
        )

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            try:
                await self._start_those_due()
            except (FULL, *AWAY):
                pass
            except Exception:  # nothing would restart this loop
                log.exception("Cannot look for webhooks")
            if self._sending:
                await asyncio.wait(
                    self._sending, timeout=POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
            else:
                await asyncio.sleep(POLL_SECONDS)

    async def _start_those_due(self) -> None:
        busy = Counter(self._sending.values())
        room = {owner: AT_ONCE - busy[owner] for owner in self._settings.owners}
        for delivery in await self._webhooks.claim(room, LEASE_SECONDS):
            task = asyncio.create_task(self._deliver(delivery))
            self._sending[task] = delivery.owner
            task.add_done_callback(self._sending.pop)

    async def _deliver(self, delivery: Delivery) -> None:
        pauses = self._settings.webhook_retry_seconds[delivery.tries :]
        try:
            status = await self._post(delivery)
            error = None if httpx.codes.is_success(status) else f"The receiver answered {status}."
            pauses = [] if status == HTTPStatus.GONE else pauses
        except InvalidError as refusal:  # the list of hosts has changed since the job was posted
            error, pauses = str(refusal), []
        except (httpx.HTTPError, OSError) as failure:
            error = f"The receiver did not answer ({type(failure).__name__})."
        retry_in = pauses[0] * random.uniform(1, 1.1) if error and pauses else None
        report = WebhookReport(
            status="pending" if retry_in else "failed" if error else "delivered",
            tries=delivery.tries + 1,
            error=error,
        )
        with contextlib.suppress(FULL, *AWAY):  # then it is sent again, under the same id
            await self._webhooks.settle(delivery, report, retry_in)
        with logs.about(owner=delivery.owner, job_id=delivery.id, **report.model_dump()):
            log.log(logging.WARNING if report.status == "failed" else logging.INFO, "Webhook")

    async def _post(self, delivery: Delivery) -> int:
        request = _signed(delivery, allowed_target(delivery.url, self._settings))
        async with asyncio.timeout(TIMEOUT_SECONDS):
            response = await self._transport.handle_async_request(request)
            await response.aclose()  # unread, however long it is
        return response.status_code


def _signed(delivery: Delivery, url: httpx.URL) -> httpx.Request:
    id, now = f"msg_{delivery.id}", datetime.now(UTC)
    job = {"id": delivery.id, "status": delivery.status, "href": f"{PREFIX}/{delivery.id}"}
    body = to_json(
        {"type": f"job.{delivery.status}", "timestamp": delivery.finished_at, "data": job}
    )
    headers = {
        "content-type": "application/json",
        "user-agent": "Filone",
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(delivery.secret).sign(id, now, body.decode()),
    }
    return httpx.Request("POST", url, headers=headers, content=body)
