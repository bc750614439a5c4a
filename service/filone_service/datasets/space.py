"""The disk space that uploads under way may take, in one API process."""

from collections import Counter
from collections.abc import AsyncIterator

from filone.errors import TooManyError
from filone.settings import MB, Settings

_CLAIMED: Counter[str] = Counter()  # bytes announced or arrived, by owner
_ARRIVED: Counter[str] = Counter()


class Space:
    """One upload's.

    What it announces is claimed from its owner's share at once, so that the owner's later uploads
    cannot stop it halfway. Only what arrives counts against the whole, so that an announcement
    takes nothing from other owners.
    """

    def __init__(self, owner: str, settings: Settings) -> None:
        self._owner, self._claimed, self._arrived = owner, 0, 0
        self._total = max(settings.max_spool_mb, settings.max_upload_mb)
        self._share = max(self._total // len(settings.owners), settings.max_upload_mb)

    def release(self) -> None:
        _CLAIMED[self._owner] -= self._claimed
        _ARRIVED[self._owner] -= self._arrived

    async def taken_by(self, pieces: AsyncIterator[bytes], announced: int) -> AsyncIterator[bytes]:
        self._claim(announced)
        async for piece in pieces:
            self._claim(self._arrived + len(piece))
            self._arrived += len(piece)
            _ARRIVED[self._owner] += len(piece)
            yield piece

    def _claim(self, size: int) -> None:
        """Makes room for this upload to reach that size."""
        more = max(size - self._claimed, 0)
        for whose, needed, limit in (
            ("Your", _CLAIMED[self._owner] + more, self._share),
            ("All", _ARRIVED.total() + size - self._arrived, self._total),
        ):
            if needed > limit * MB:
                raise TooManyError(
                    f"{whose} uploads under way would take more than {limit:,} MB of disk, which "
                    "is the limit. Send this one when others have ended, or have "
                    "FILONE_MAX_SPOOL_MB raised."
                )
        self._claimed += more
        _CLAIMED[self._owner] += more
