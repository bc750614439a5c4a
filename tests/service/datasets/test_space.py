"""Uploads that stall halfway fill the space, on an API with little of it."""

import socket
from contextlib import ExitStack, contextmanager

from filone.settings import MB
from tests.support.service import FILONE, Client, environment, free_port, refusal, running, until

HALF_A_MEGABYTE = "a,b\n" + "1,2\n" * (MB // 8)


@contextmanager
def stalled_upload(port, owner):
    """Has sent all but the last byte of a megabyte."""
    head = f"POST /v1/datasets HTTP/1.1\r\nHost: filone\r\nAuthorization: Bearer {owner}\r\n"
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(f"{head}Content-Length: {MB}\r\n\r\n".encode() + b"1" * (MB - 1))
        yield


def test_an_owners_share_and_the_whole_are_kept_and_given_back(service):
    url, port = service.part("api").environ()["FILONE_REDIS_URL"], free_port()
    limits = {"max_upload_mb": 1, "max_spool_mb": 2}
    settings = environment(redis_url=url, api_keys="ann:ann,bob:bob,cy:cy", **limits)

    def upload(owner):
        """With an option that is refused only once the body has arrived, so nothing is stored."""
        with Client(port, owner) as client:
            return client.post("/v1/datasets?type=c:number", content=HALF_A_MEGABYTE)

    def refused(owner):
        until(lambda: upload(owner).status_code == 429)
        return refusal(upload(owner), 429)

    with running([*FILONE, "api", "--port", port], env=settings), ExitStack() as stalled:
        until(lambda: Client(port).is_ready("/healthz"), 120)
        stalled.enter_context(stalled_upload(port, "ann"))
        assert "Your uploads under way would take more than 1 MB" in refused("ann")
        assert "names no column" in refusal(upload("bob"))
        stalled.enter_context(stalled_upload(port, "bob"))
        assert "All uploads" in refused("cy") and "FILONE_MAX_SPOOL_MB" in refused("cy")
        stalled.close()
        until(lambda: upload("ann").status_code == 422)
