"""Celery delivers, the job record decides: a message only wakes a worker, which then claims a job.

So the order of jobs is not the broker's to choose. `lua/broker.lua` sends the messages.
"""

from urllib.parse import parse_qsl, urlencode

from celery import Celery

from filone.settings import Settings

QUEUE = "filone:wake"
TASK = "filone.work"


def celery_app(settings: Settings) -> Celery:
    assert settings.redis_url
    app, url = Celery("filone"), _broker_url(settings.redis_url)
    app.conf.update(
        # Unlike `broker_url`, these are not overridden by another program's CELERY_BROKER_URL.
        broker_read_url=url,
        broker_write_url=url,
        task_default_queue=QUEUE,
        task_ignore_result=True,
        # Celery's own redelivery loops on poison tasks, and can crash when Redis restarts.
        task_acks_late=False,
        broker_transport_options={"ack_emulation": False, "socket_keepalive": True},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        worker_cancel_long_running_tasks_on_connection_loss=True,  # none, but unset it warns
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_lost_wait=0.1,
    )
    return app


def _broker_url(url: str) -> str:
    """The same server, in Celery's spelling."""
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    if "db" in options:
        options["virtual_host"] = options.pop("db")
    if address.startswith("rediss://"):
        options.setdefault("ssl_cert_reqs", "required")  # or Celery would trust any certificate
    return f"{address.replace('unix://', 'redis+socket://', 1)}?{urlencode(options)}".rstrip("?")
