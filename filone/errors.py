"""Failures that a user can do something about. Each message names the cause and the cure."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import ClassVar

from pydantic import BaseModel, Field


class Problem(BaseModel):
    """An error as RFC 9457 spells it."""

    type: str = Field(examples=["urn:filone:invalid"])
    title: str
    status: int
    detail: str = Field(description="The cause and the cure.")


class FiloneError(Exception):
    status: ClassVar[int] = 500
    title: ClassVar[str] = "Internal error"

    @property
    def problem(self) -> Problem:
        kind = self.title.lower().replace(" ", "-")
        return Problem(
            type=f"urn:filone:{kind}", title=self.title, status=self.status, detail=str(self)
        )


class UnauthorizedError(FiloneError):
    status, title = 401, "Unauthorized"


class ForbiddenError(FiloneError):
    status, title = 403, "Forbidden"


class NotFoundError(FiloneError):
    status, title = 404, "Not found"


class ConflictError(FiloneError):
    status, title = 409, "Conflict"


class TooLargeError(FiloneError):
    status, title = 413, "Too large"


class InvalidError(FiloneError):
    status, title = 422, "Invalid"


class LimitError(FiloneError):
    """A job reached its cap on time, memory or result size."""

    status, title = 422, "Limit reached"


class TooManyError(FiloneError):
    status, title = 429, "Too many"


class UnavailableError(FiloneError):
    status, title = 503, "Unavailable"


class StorageFullError(FiloneError):
    status, title = 507, "Storage full"


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that points from a misspelt name to the right one, or lists the choices."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(wrong[:200].casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    if not (names := list(by_folded.values())):
        return "There are none."
    return f"Choose from: {', '.join(names[:20])}{', ...' if len(names) > 20 else ''}."
