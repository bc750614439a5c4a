"""Files that appear whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """What was at `path` stays there until the block has ended well."""
    path = path.resolve()
    draft = path.with_name(f".filone-{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
