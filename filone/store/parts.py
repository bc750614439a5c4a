"""The parts of a running job's work, as records that any worker can claim."""

from typing import Any

from pydantic_core import to_json

from filone.store.blobs import Blob
from filone.store.connection import Connection, key
from filone.store.leases import Attempt
from filone.store.records import Holding

SHARED = "shared"  # among a part's holdings: what its parent gave to all parts


class Parts:
    def __init__(self, connection: Connection, parent: Attempt) -> None:
        self._connection, self._parent = connection, parent

    def queue(
        self, shared: Blob, holdings: dict[str, Holding], parts: list[dict[str, Any]]
    ) -> None:
        data = to_json(holdings | {SHARED: Holding(blob=shared.id)}).decode()
        # A slash keeps a part's id out of reach of the API's routes.
        records = [
            {
                "id": f"{shared.id}/{n:06}",
                "part": to_json(part).decode(),
                "data": data,
                "warnings": "[]",
            }
            for n, part in enumerate(parts)
        ]
        self._call("spread", parts=records)

    def results(self) -> list[Blob | None]:
        """In order, with None for those still to come. Empty if the parent was stopped."""
        blobs = self._call("part_results")
        return [Blob(self._parent.owner, id.decode()) if id else None for id in blobs]

    def wait_for_one(self, seconds: float) -> None:
        self._connection.redis.blpop(
            [key(self._parent.owner, "parts-ended", self._parent.id)], seconds
        )

    def dismiss(self) -> None:
        self._call("dismiss_parts")

    def _call(self, operation: str, **arguments: Any) -> Any:
        return self._connection.call(operation, **self._parent._asdict(), **arguments)
