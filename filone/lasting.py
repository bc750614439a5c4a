"""For a quick start-up, which makes half a million objects that last as long as the process."""

import gc
import sys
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


def skip_optional_imports() -> None:
    """Arrow imports pandas if it can, and httpx its own command line. Our commands use neither."""
    sys.meta_path.insert(0, _Absent())


class _Absent:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in ("pandas", "httpx._main"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
