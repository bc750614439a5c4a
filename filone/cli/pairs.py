"""`name=value` words as the fields of a job. Its JSON Schema says where each goes, and as what."""

import json
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from filone.errors import InvalidError

Schema = dict[str, Any]

READING = "read."
#: Where a plain name is sought, in order.
SECTIONS: list[list[str]] = [["params"], [], ["input"], ["evaluation"]]
LONGEST_RANGE = 10_000

_CONDITION = re.compile(r"(.+?)\s*(<=|>=|!=|==|=|<|>)\s*(.*)", re.DOTALL)
_RANGE = re.compile(r"(\d{1,9})\.\.(\d{1,9})")


def split(words: list[str]) -> Iterator[tuple[str, str]]:
    for word in words:
        name, equals, text = word.partition("=")
        if not name or not equals:
            raise InvalidError(f"Write '{word}' as NAME=VALUE, with no space around the '='.")
        yield name, text


def grouped(words: list[str]) -> dict[str, list[str]]:
    """As a URL's query takes them."""
    groups: dict[str, list[str]] = {}
    for name, text in split(words):
        groups.setdefault(name, []).append(text)
    return groups


class JobWriter:
    def __init__(self, schema: Schema, upload: Callable[[Path], str]) -> None:
        self._schema, self._upload = schema, upload

    def fields(self, words: list[str]) -> dict[str, Any]:
        job: dict[str, Any] = {}
        for name, text in split(words):
            path = self._path(name)
            try:
                _merge(job, _nested(path, self._value(path, text)))
            except ValueError as error:
                raise InvalidError(f"{name}: {error}") from error
        for name in ("dataset", "algorithm"):
            if name in job:
                raise InvalidError(f"{name}: that is an argument of its own; see --help.")
        return job

    def _path(self, name: str) -> list[str]:
        first, *rest = name.split(".")
        first = first.replace("-", "_")
        # Later sections first, so that earlier ones win.
        homes = {field: at for at in reversed(SECTIONS) for field in self._fields(at)}
        if rest and first in self._fields([]):
            homes[first] = []
        close = [] if first in homes else get_close_matches(first.lower(), homes, 1)
        if close and homes[close[0]] != ["params"]:
            raise InvalidError(f"Unknown field '{first}'. Did you mean '{close[0]}'?")
        return [*homes.get(first, ["params"]), first, *rest]  # the service knows the aliases

    def _value(self, path: list[str], text: str) -> Any:
        if text.startswith(("[", "{", '"')) or text == "null":
            try:
                return json.loads(text)
            except ValueError as error:
                raise ValueError(f"not valid JSON ({error}). Put text in JSON's quotes.") from error
        if text.startswith("@"):
            return self._upload(Path(text[1:]).expanduser())
        if path == ["input", "where"]:
            if not (parts := _CONDITION.fullmatch(text)):
                raise ValueError("write a condition such as 'where=age>=21', in quotes.")
            return [dict(zip(("column", "op", "value"), parts.groups(), strict=True))]
        if path == ["params", "candidates"]:
            return [{"algorithm": name.strip()} for name in text.split(",")]
        if path[:2] == ["input", "bins"] and len(path) > 3 and path[2] != "columns":
            path = [*path[:2], "columns", *path[2:]]  # the service takes a column's name for short
        if "method" in self._fields(path) and path != ["params"]:
            return {"count" if text.isdecimal() else "method": _scalar(text, set())}
        return self._plain(self._at(path), text)

    def _plain(self, forms: list[Schema], text: str) -> Any:
        kinds = _kinds(forms)
        items = _kinds([each for form in forms for each in self._forms(form.get("items", {}))])
        if "integer" in items and (ends := _RANGE.fullmatch(text)):
            if int(ends[1]) > int(ends[2]):
                raise ValueError(f"write the lower end first, as in {ends[2]}..{ends[1]}.")
            return list(range(int(ends[1]), int(ends[2]) + 1)[:LONGEST_RANGE])
        takes_one = not kinds or not kinds <= {"array", "object"}
        if takes_one and ("," not in text or (kinds and "array" not in kinds)):
            return _scalar(text, kinds)
        parts = text.split(",") if text else []
        return [_scalar(part.strip(), items or kinds) for part in parts]

    def _fields(self, path: list[str]) -> list[str]:
        return [name for form in self._at(path) for name in form.get("properties", ())]

    def _at(self, path: list[str]) -> list[Schema]:
        """The forms that the value there may take; none if the path is unknown."""
        forms = [self._schema]
        for name in path:
            inner = (
                f.get("properties", {}).get(name, f.get("additionalProperties")) for f in forms
            )
            forms = [each for form in inner if isinstance(form, dict) for each in self._forms(form)]
        return forms

    def _forms(self, schema: Schema) -> list[Schema]:
        return alternatives(schema, self._schema)


def alternatives(schema: Schema, root: Schema) -> list[Schema]:
    """The members of a union, with references followed."""
    if "$ref" in schema:
        return alternatives(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    members = schema.get("anyOf") or schema.get("oneOf")
    return [form for each in members for form in alternatives(each, root)] if members else [schema]


def _kinds(forms: list[Schema]) -> set[str]:
    return {form["type"] for form in forms if "type" in form} - {"null"}


def _scalar(text: str, kinds: set[str]) -> Any:
    """A column called 2024 stays text."""
    if kinds and not kinds & {"integer", "number", "boolean"}:
        return text
    if re.fullmatch(r"true|false|-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?", text.lower(), re.ASCII):
        return json.loads(text.lower())
    return text


def _merge(fields: dict[str, Any], more: dict[str, Any]) -> None:
    for name, value in more.items():
        if name not in fields:
            fields[name] = value
        elif isinstance(fields[name], dict) and isinstance(value, dict):
            _merge(fields[name], value)
        elif isinstance(fields[name], list) and isinstance(value, list):
            fields[name] += value
        else:
            raise ValueError(f"'{name}' is given twice; give it once.")


def _nested(path: list[str], value: Any) -> Any:
    return {path[0]: _nested(path[1:], value)} if path else value
