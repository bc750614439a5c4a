"""Saves a run now and then, so that a job's next attempt goes on from there."""

import time

from filone.mining.context import Checkpoints, Parcel
from filone.mining.evolution.island import Island, pack, unpack

SECONDS = 2.0  # of work that may be lost
PATIENCE = 20  # times the last save's duration, so that saving never takes over a twentieth
WORTH_KEEPING = 0.25  # seconds that a whole run must have taken


class Checkpoint:
    def __init__(self, store: Checkpoints | None, name: str) -> None:
        self._store, self._name = store, name
        self._began = time.monotonic()
        self._due = self._began + SECONDS

    def restore(self) -> list[Island]:
        saved = self._store.load(self._name) if self._store else None
        if saved is None:
            return []
        islands = [unpack(saved, number) for number in range(len(saved.fields["islands"]))]
        for island, history in zip(islands, saved.fields["histories"], strict=True):
            island.history = history
        return islands

    def offer(self, islands: list[Island], *, last: bool) -> None:
        now = time.monotonic()
        if self._store and now >= (self._began + WORTH_KEEPING if last else self._due):
            fields, arrays = pack(islands)
            histories = [island.history for island in islands]
            self._store.save(self._name, Parcel(fields | {"histories": histories}, arrays))
            saved = time.monotonic()
            self._due = saved + max(SECONDS, PATIENCE * (saved - now))
