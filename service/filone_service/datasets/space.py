"""The disk space that uploads under way may take, in one API process."""

from collections import Counter
from collections.abc import AsyncIterator

from filone.errors import TooManyError
from filone.settings import MB, Settings

_TAKEN: Counter[str] = Counter()  # bytes, by owner


class Space:
    """One upload's. Bytes count as they arrive, so a client that only announces them holds none."""

    def __init__(self, owner: str, settings: Settings) -> None:
        self._owner, self._size = owner, 0
        self._total = max(settings.max_spool_mb, settings.max_upload_mb)
        self._share = max(self._total // len(settings.owners), settings.max_upload_mb)

    def release(self) -> None:
        _TAKEN[self._owner] -= self._size

    async def taken_by(self, pieces: AsyncIterator[bytes], announced: int) -> AsyncIterator[bytes]:
        async for piece in pieces:
            self._require(max(len(piece), announced - self._size))
            self._size += len(piece)
            _TAKEN[self._owner] += len(piece)
            yield piece

    def _require(self, size: int) -> None:
        for whose, taken, limit in (
            ("Your", _TAKEN[self._owner], self._share),
            ("All", _TAKEN.total(), self._total),
        ):
            if taken + size > limit * MB:
                raise TooManyError(
                    f"{whose} uploads under way would take more than {limit:,} MB of disk, which "
                    "is the limit. Send this one when others have ended, or have "
                    "FILONE_MAX_SPOOL_MB raised."
                )
