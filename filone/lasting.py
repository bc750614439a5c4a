"""For start-up, which makes half a million objects that last as long as the process."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def making_lasting_objects() -> Iterator[None]:
    """The collector would scan them again and again: as they are made, and in every later pause."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
