import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from typing import NamedTuple

import pytest
from pydantic import ValidationError
from standardwebhooks import Webhook, WebhookVerificationError

from filone.errors import InvalidError
from filone.settings import Settings
from filone_service.webhooks.target import allowed_target
from tests.support.routes import TABLE
from tests.support.service import ENDLESS, checked, noise_csv, refusal, until


class Received(NamedTuple):
    at: float
    headers: dict
    body: bytes


@pytest.fixture(scope="module")
def receiver(tenants):
    """A path lists the statuses that it answers in turn, as in /name/500/200; 0 hangs."""
    received, released = defaultdict(list), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            _, name, *statuses = self.path.split("/")
            received[name].append(Received(time.monotonic(), dict(self.headers), body))
            status = int((statuses[len(received[name]) - 1 :] or statuses[-1:] or [200])[0])
            if not status:
                released.wait(30)
            self.send_response(status or 200)
            self.send_header("Location", "/elsewhere")
            self.send_header("Set-Cookie", "session=1")
            self.end_headers()

        do_GET = do_POST  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", tenants.receiver_port), Handler) as server:
        server.socket.listen(64)
        server.received, server.released = received, released
        server.url = f"http://127.0.0.1:{tenants.receiver_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        released.set()
        server.shutdown()


@pytest.fixture(scope="module")
def dee(tenants):
    client = tenants.of("dee")
    client.upload(TABLE, name="small")
    return client


def start(client, url, **spec):
    return client.start({"id": "small"}, "kmeans", {"k": 2}, webhook=url, **spec)


def report(client, job):
    return client.get(f"/v1/jobs/{job['id']}/webhook").json()


def verified(client, message):
    secret = client.get("/v1/webhook-secret").json()["secret"]
    return Webhook(secret).verify(message.body, message.headers)


def test_each_end_is_announced_and_signed_for_its_owner_alone(tenants, dee, receiver):
    noise = dee.upload(noise_csv(3000, 4))
    jobs = {
        "succeeded": start(dee, f"{receiver.url}/succeeded", expires_in=0.001),
        "failed": start(dee, f"{receiver.url}/failed", limits={"result_rows": 1}),
        "cancelled": dee.start(noise, "kmeans", ENDLESS, webhook=f"{receiver.url}/cancelled"),
    }
    dee.delete(f"/v1/jobs/{jobs['cancelled']['id']}")
    for status, job in jobs.items():
        (message,) = until(lambda s=status: receiver.received[s])
        event = verified(dee, message)
        assert event["type"] == f"job.{status}"
        assert event["data"] == {"id": job["id"], "status": status, "href": f"/v1/jobs/{job['id']}"}
    with pytest.raises(WebhookVerificationError):
        verified(tenants.of("eve"), message)
    checked(dee.post("/v1/webhook-secret"), 200)
    with pytest.raises(WebhookVerificationError):
        verified(dee, message)


def test_retries_back_off_outlive_restarts_and_follow_no_redirect(tenants, dee, receiver):
    job = start(dee, f"{receiver.url}/flaky/500/307/302/204")
    hopeless, gone = (
        start(dee, f"{receiver.url}/hopeless/500"),
        start(dee, f"{receiver.url}/gone/410"),
    )
    until(lambda: [report(dee, each)["tries"] for each in (job, hopeless)] == [3, 3])
    assert report(dee, job) == {
        "status": "pending",
        "tries": 3,
        "error": "The receiver answered 302.",
    }
    for part in ("api", "redis-server"):
        tenants.part(part).kill()
    until(tenants.is_ready, 120)

    until(lambda: report(dee, job) == {"status": "delivered", "tries": 4, "error": None})
    messages = receiver.received["flaky"]
    assert len({(message.headers["webhook-id"], message.body) for message in messages}) == 1
    pauses = [later.at - earlier.at for earlier, later in pairwise(messages)]
    assert all(pause >= least for pause, least in zip(pauses, (0.1, 0.1, 5), strict=True))
    assert verified(dee, messages[-1]) and "cookie" not in str(messages[-1].headers).lower()
    assert not receiver.received["elsewhere"]
    until(lambda: report(dee, hopeless)["status"] == "failed")
    assert [report(dee, each)["tries"] for each in (hopeless, gone)] == [4, 1]
    assert not [key for key in tenants.owned_keys() if "dee:webhook" in key]


def test_one_owners_silent_receiver_delays_no_other(tenants, dee, receiver):
    stuck = [start(dee, f"{receiver.url}/silent/0") for _ in range(40)]
    dee.job(stuck[-1], wait=30)
    eve = tenants.of("eve")
    eve.upload(TABLE, name="small")
    start(eve, f"{receiver.url}/prompt")
    until(lambda: receiver.received["prompt"])
    assert not any(report(dee, job)["tries"] for job in stuck)
    receiver.released.set()
    until(lambda: all(report(dee, job)["status"] == "delivered" for job in stuck))


def test_by_default_no_host_is_listed(service, noise):
    response = service.submit(
        noise, "kmeans", {"k": 2}, webhook=f"http://127.0.0.1:{service.port}/"
    )
    assert "FILONE_WEBHOOK_HOSTS" in refusal(response)


LISTED = Settings(webhook_hosts="Hooks.test, other.test:8443,plain.test:80,[::1]:9000")


@pytest.mark.parametrize(
    "url",
    [
        "https://HOOKS.test/a?b=c",
        "http://hooks.test:81",
        "https://other.test:8443/",
        "http://plain.test/",
        "http://[::1]:9000/",
    ],
)
def test_a_listed_host_is_allowed(url):
    assert allowed_target(url, LISTED) == url


@pytest.mark.parametrize(
    "url",
    [
        "",
        "hooks.test/a",
        "ftp://hooks.test/",
        "https://unlisted.test/hooks.test",
        "https://hooks.test.unlisted.test/",
        "https://sub.hooks.test/",
        "https://hooks.test@unlisted.test/",
        "https://user:password@hooks.test/",
        "https://unlisted.test#@hooks.test/",
        "https://other.test/",
        "https://plain.test/",
        "https://hooks.test:99999/",
        "https://hooks.test/\r\nX: y",
        "https://xn--/",
        "http://[::1]:9001/",
    ],
)
def test_any_other_is_refused_without_connecting(url):
    with pytest.raises(InvalidError, match="webhook: "):
        allowed_target(url, LISTED)


def test_a_url_in_the_list_of_hosts_is_a_mistake():
    with pytest.raises(ValidationError, match="no scheme"):
        Settings(webhook_hosts="https://hooks.test")
