"""The ordered map over threads."""

import weakref
from threading import Barrier

import numpy as np

from filone.threads import Threads


def test_a_nested_map_holds_nothing_once_it_has_returned():
    threads, both_busy = Threads(2), Barrier(2, timeout=30)

    def is_freed(_):
        both_busy.wait()
        data = np.arange(2)
        held = [weakref.ref(array) for array in (data, *threads.map(data.take, [[0], [1]]))]
        del data
        is_gone = all(reference() is None for reference in held)
        both_busy.wait()
        return is_gone

    assert threads.map(is_freed, range(2)) == [True, True]
