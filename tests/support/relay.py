"""A server in front of the real service, which fails in the ways that a network does."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

PASSED_ON = ("idempotency-key", "last-event-id", "prefer")


class Seen(NamedTuple):
    time: float
    method: str
    path: str
    headers: dict


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.seen.append(Seen(time.monotonic(), self.command, self.path, headers))
        (self.server.faults.pop(0) if self.server.faults else self.server.usual)(self)

    do_GET = do_POST = do_PUT = do_DELETE = relay  # noqa: N815

    def forward(self):
        headers = {name: self.headers[name] for name in PASSED_ON if name in self.headers}
        service = self.server.service
        return service.request(self.command, self.path, content=self.body, headers=headers)

    def reply(self, status, body=b"", headers=None, share=1):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: int(share * len(body))])

    def log_message(self, *_):
        pass


def cut_at(share):
    def fault(handler):
        response = handler.forward()
        handler.reply(response.status_code, response.content, share=share)

    return fault


def answer(status, body=b"", headers=None):
    return lambda handler: handler.reply(status, body, headers)


pass_on = cut_at(1)
lose_reply = _Handler.forward


@contextmanager
def relay(service=None, usual=pass_on):
    """Each request meets the next of its `faults`, or else the usual fate."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.service, server.usual, server.faults, server.seen = service, usual, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def stranger():
    """Some other program, which says that all is well."""
    return relay(usual=answer(200, b'{"status": "ok"}'))
