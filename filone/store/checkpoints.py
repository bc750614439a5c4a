"""What an attempt keeps for the next. A job and all its parts share one set of names."""

from itertools import count

from filone.errors import NotFoundError, StorageFullError
from filone.mining.context import Parcel
from filone.store.blobs import Blob, Blobs, Draft
from filone.store.leases import Attempt
from filone.store.parcels import read_parcel, write_parcel


class StoredCheckpoints:
    def __init__(self, blobs: Blobs, attempt: Attempt, *, is_rerun: bool) -> None:
        self._blobs, self._attempt, self._is_rerun = blobs, attempt, is_rerun
        self._call = blobs.connection.call
        self._saves = count()

    def save(self, name: str, state: Parcel) -> None:
        attempt = self._attempt
        blob = Blob(attempt.owner, f"{attempt.blob.id}.checkpoint{next(self._saves)}")
        draft = Draft(self._blobs, blob, attempt.id, attempt.attempt)
        try:
            write_parcel(draft, state)
            draft.flush()
        except StorageFullError:
            draft.discard()  # a checkpoint only saves time, and the result may yet fit
        else:
            self._call("keep_checkpoint", **attempt._asdict(), name=name, blob=blob.id)

    def load(self, name: str) -> Parcel | None:
        id = self._is_rerun and self._call("find_checkpoint", **self._attempt._asdict(), name=name)
        try:
            return read_parcel(self._blobs, Blob(self._attempt.owner, id.decode())) if id else None
        except NotFoundError:
            return None  # another part has just replaced it
