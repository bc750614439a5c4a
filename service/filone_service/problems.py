"""Turns every failure into `application/problem+json`."""

import re
from collections.abc import Mapping, Sequence
from errno import ENOSPC
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from filone.errors import (
    FiloneError,
    InvalidError,
    Problem,
    StorageFullError,
    UnavailableError,
    suggestion,
)
from filone.mining.catalogue import CATALOGUE
from filone.store.connection import AWAY, FULL

MEDIA_TYPE = "application/problem+json"

_SOON = {"Retry-After": "1"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: _SOON, 503: _SOON}
# pydantic puts these in locations.
_UNION_MEMBER = re.compile(r"bool|(constrained-)?(int|float|str)|.*\[.*\]")


def problem_response(problem: Problem, headers: Mapping[str, str] | None = None) -> Response:
    headers = headers or _HEADERS.get(problem.status)
    return Response(problem.model_dump_json(), problem.status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    expected = (FiloneError, RequestValidationError, HTTPException, ClientDisconnect, FULL, *AWAY)
    for kind in (*expected, Exception):
        app.add_exception_handler(kind, _respond)


async def _respond(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        title = HTTPStatus(error.status_code).phrase
        detail = f"{request.method} {request.url.path}: {error.detail}. /docs lists the routes."
        problem = Problem(type="about:blank", title=title, status=error.status_code, detail=detail)
        return problem_response(problem, error.headers)
    return problem_response(_explained(error).problem)


def _explained(error: Exception) -> FiloneError:
    if isinstance(error, FiloneError):
        return error
    if isinstance(error, RequestValidationError):
        return InvalidError(_complaints(error.errors()[:100]))
    if isinstance(error, AWAY):
        return UnavailableError(
            "Redis does not answer, or takes no writes. Nothing accepted is lost; try again soon."
        )
    if isinstance(error, FULL) or getattr(error, "errno", None) == ENOSPC:
        return StorageFullError("Redis's memory or the API's disk is full. Free some, and retry.")
    return FiloneError("The request met a fault in Filone; the API's log has the details.")


def _complaints(errors: Sequence[Mapping[str, Any]]) -> str:
    """One sentence a field. Where a value may have several forms, pydantic faults each."""
    by_field: dict[str, list[Mapping[str, Any]]] = {}
    for error in errors:
        by_field.setdefault(_field(*error["loc"]), []).append(error)
    deepest = [f for f in by_field if not any(other.startswith(f + ".") for other in by_field)]
    return " ".join(_complaint(field, by_field[field]) for field in deepest[:3])


def _field(source: str, *path: str | int) -> str:
    if source == "body" and path and path[0] in CATALOGUE:
        path = path[1:]
    return ".".join(str(part) for part in path if not _UNION_MEMBER.fullmatch(str(part))) or source


def _complaint(field: str, errors: list[Mapping[str, Any]]) -> str:
    error = min(errors, key=lambda error: error["type"] != "value_error")
    match error["type"]:
        case "union_tag_invalid":
            name = str(error["ctx"]["tag"])[:100]
            return f"algorithm: there is no '{name}'. {suggestion(name, CATALOGUE)}"
        case "union_tag_not_found":
            return f"algorithm: this is required. Choose from: {', '.join(CATALOGUE)}."
        case "missing":
            message = "this is required"
        case "model_type" | "model_attributes_type":
            message = "give a JSON object"
        case "value_error":
            message = str(error["ctx"]["error"])
        case _:
            first, *others = dict.fromkeys(each["msg"] for each in errors)
            message = ", or ".join([first, *(m.removeprefix("Input should be ") for m in others)])
            if isinstance(given := error.get("input"), str | int | float):
                message += f", not {given!r:.100}"
    ending = "" if message.endswith((".", "?")) else "."
    return f"{field}: {message[0].lower()}{message[1:]}{ending}"
