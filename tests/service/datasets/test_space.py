"""Uploads that stall halfway fill the space, on an API with little of it."""

import socket
from contextlib import contextmanager
from http.client import parse_headers

import pytest

from filone.settings import MB
from tests.support.service import FILONE, Client, environment, free_port, refusal, running, until

TABLE = b"a,b\n" + b"1,2\n" * (MB // 4 - 1)  # a megabyte
PATH = "/v1/datasets?type=c:number"  # refused only once the body has arrived, so nothing is stored
GO_ON, READ, NO_ROOM = 100, 422, 429


@pytest.fixture(scope="module")
def port(service):
    url, port = service.part("api").environ()["FILONE_REDIS_URL"], free_port()
    keys = ",".join(f"{owner}:{owner}" for owner in ("ann", "bob", "cy", "dee"))
    settings = environment(redis_url=url, api_keys=keys, max_upload_mb=1, max_spool_mb=2)
    with running([*FILONE, "api", "--port", port], env=settings), Client(port) as client:
        until(lambda: client.is_ready("/healthz"), 120)
        yield port


def next_reply(stream):
    """Its status and its body."""
    status = int(stream.readline().split()[1])
    return status, stream.read(int(parse_headers(stream).get("content-length", 0)))


def send(stream, content):
    stream.write(content)
    stream.flush()


@contextmanager
def announced(port, owner):
    """An upload of the table that waits for leave to send it, as curl does."""
    head = f"POST {PATH} HTTP/1.1\r\nHost: filone\r\nAuthorization: Bearer {owner}\r\n"
    with (
        socket.create_connection(("127.0.0.1", port), timeout=30) as connection,
        connection.makefile("rwb") as stream,
    ):
        send(stream, f"{head}Content-Length: {MB}\r\nExpect: 100-continue\r\n\r\n".encode())
        yield stream


@contextmanager
def admitted(port, owner):
    with announced(port, owner) as stream:
        assert next_reply(stream)[0] == GO_ON
        yield stream


def objection(port, owner):
    """Sends no body, which could take the room of an upload that is still arriving."""
    with announced(port, owner) as stream:
        return next_reply(stream)[1].decode()


def upload(port, owner, content=TABLE[: MB // 2]):
    with Client(port, owner) as client:
        return client.post(PATH, content=content)


def test_an_owners_later_uploads_give_way_to_the_first(port):
    with admitted(port, "ann") as first:
        send(first, TABLE[:100])
        for content in (TABLE[:100], iter([TABLE[:100]])):  # with a length, and without
            detail = refusal(upload(port, "ann", content), NO_ROOM)
            assert "Your uploads under way would take more than 1 MB" in detail
        assert "FILONE_MAX_UPLOAD_MB" in refusal(upload(port, "ann", TABLE * 2), 413)
        send(first, TABLE[100:])
        assert next_reply(first)[0] == READ
    assert "names no column" in refusal(upload(port, "ann"))


def test_the_whole_counts_what_has_arrived_and_is_given_back(port):
    with admitted(port, "bob") as one, admitted(port, "cy") as other:
        assert "names no column" in refusal(upload(port, "dee"))
        send(one, TABLE[:-1])
        send(other, TABLE[:-1])
        until(lambda: "All uploads" in objection(port, "dee"))
    until(lambda: upload(port, "bob").status_code == READ)
