"""One line a record, as JSON or for people, with the ids of the request or job at hand."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from filone.settings import Settings

_subject: ContextVar[dict[str, Any]] = ContextVar("subject")


def configure(settings: Settings) -> None:
    is_text = settings.log_format == "text" if settings.log_format else sys.stderr.isatty()
    handler = logging.StreamHandler()
    handler.setFormatter(_Text("%(asctime)s %(levelname)s", "%F %T") if is_text else _Json())
    handler.setLevel(level := settings.log_level.upper())
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    for package in ("filone", "filone_service", "filone_worker"):
        logging.getLogger(package).setLevel(level)


@contextmanager
def about(**fields: Any) -> Iterator[None]:
    """Every record within carries these fields, and those that `note` adds."""
    token = _subject.set(fields)
    try:
        yield
    finally:
        _subject.reset(token)


def note(**fields: Any) -> None:
    _subject.get({}).update(fields)


def _fields() -> dict[str, Any]:
    return {name: value for name, value in _subject.get({}).items() if value is not None}


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **_fields(),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        # Quoted, so that a user's text cannot start a line of its own.
        fields = (f"{name}={json.dumps(value)}" for name, value in _fields().items())
        return " ".join((super().formatMessage(record), record.message, *fields))
