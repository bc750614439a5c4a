import subprocess
import sys

RECONNECTION = """
from celery.concurrency.asynpool import AsynPool
from kombu.asynchronous import Hub
from filone_worker.housekeeping import track_dying_children_anew

pool, hub = AsynPool(1, threads=False), Hub()
(child,) = pool._pool
pool.register_with_event_loop(hub)
pool._event_process_exit(hub, child)  # its pipes have closed, but it cannot yet be waited for
hub.reset()
try:
    track_dying_children_anew(pool)
    pool.register_with_event_loop(hub)
    print(child._sentinel_poll in hub.readers)
finally:
    pool.terminate()
"""


def test_celery_reconnects_while_a_child_is_dying():
    """In a new process, since a pool forks."""
    printed = subprocess.check_output([sys.executable, "-c", RECONNECTION], text=True, timeout=120)
    assert printed.split() == ["True"]
