"""Celery delivers, the job record decides: a message only wakes a worker, which then claims a job.

So a lost or repeated message does no harm, and the order of jobs is not the broker's to choose.
"""

import contextlib

from celery import Celery
from kombu.exceptions import OperationalError

from filone.settings import Settings
from filone.store.connection import AWAY

QUEUE = "filone:wake"
TASK = "filone.work"


def celery_app(settings: Settings) -> Celery:
    assert settings.redis_url
    app = Celery("filone", broker=settings.redis_url.replace("unix://", "redis+socket://", 1))
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        # Celery's own redelivery loops on poison tasks, and can crash when Redis restarts.
        task_acks_late=False,
        broker_transport_options={"ack_emulation": False},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_lost_wait=0.1,
    )
    return app


def wake(app: Celery, workers: int = 1) -> None:
    with contextlib.suppress(OperationalError, *AWAY):  # the reaper sends whatever is missing
        for _ in range(workers):
            app.send_task(TASK, ignore_result=True)
