import asyncio

import pytest

from filone.settings import Settings
from filone.store import news
from filone.store.connection import AsyncConnection, Connection
from filone.store.leases import Leases, Progress
from tests.support.store import bare_redis, queue_job


@pytest.mark.parametrize("channels", ["allchannels", "resetchannels"])
def test_listeners_hear_every_event_once_whether_or_not_it_can_be_published(channels, monkeypatch):
    monkeypatch.setattr(news, "QUIET_SECONDS", 60)

    async def numbers(source, id):
        return [event.number async for event in source.follow("ann", id, 0) if event]

    async def scenario(connection):
        source, leases = news.News(AsyncConnection(connection.settings)), Leases(connection, "w")
        listening, id = asyncio.create_task(source.listen()), queue_job(connection)
        listeners = asyncio.gather(*(numbers(source, id) for _ in range(200)))
        attempt, _ = leases.claim()
        for step in range(5):
            await asyncio.sleep(0.02)
            if step == 2:
                connection.redis.client_kill_filter(_type="pubsub")
            leases.renew(attempt, Progress(step / 5, "Mining"))
        connection.call("cancel", owner="ann", id=id)
        assert await asyncio.wait_for(listeners, 20) == [list(range(1, 9))] * 200
        assert len(connection.redis.client_list()) < 50
        listening.cancel()

    with bare_redis() as url:
        connection = Connection(Settings(redis_url=url))
        connection.redis.execute_command("ACL", "SETUSER", "default", channels)
        asyncio.run(scenario(connection))
