"""Reads a job's server-sent events, over as many connections as it takes."""

import json
from collections.abc import Callable

from filone.client.replies import UNDER_WAY, Progress
from filone.client.session import Patience
from filone.client.steps import Exchange

SILENCE_SECONDS = 45  # the service speaks every 15, so after this the connection is dead

OnProgress = Callable[[Progress], object]


class EventReader:
    def __init__(self, path: str, on_progress: OnProgress, patience: Patience) -> None:
        self._path, self._on_progress, self._patience = path, on_progress, patience
        self._last_id, self._unfinished = "0", b""
        self.has_ended = False

    def connection(self) -> Exchange:
        self._unfinished = b""  # an event that was cut short is sent again
        headers = {"Last-Event-ID": self._last_id}
        return Exchange("GET", self._path, {}, headers, None, self._receive, SILENCE_SECONDS)

    def _receive(self, piece: bytes) -> None:
        *events, self._unfinished = (self._unfinished + piece).split(b"\n\n")
        for event in events:
            self._patience.renew()
            lines = (line.partition(": ") for line in event.decode().split("\n"))
            fields = {name: value for name, _, value in lines}
            self._last_id = fields.get("id", self._last_id)
            if fields.get("event") == "progress":
                self._on_progress(Progress.model_validate_json(fields["data"]))
            elif fields.get("event") == "status":
                self.has_ended = json.loads(fields["data"])["status"] not in UNDER_WAY
