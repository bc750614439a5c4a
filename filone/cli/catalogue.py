"""Prints algorithms and their parameters."""

import json
from typing import Any

from filone.cli import screen
from filone.cli.pairs import Schema, alternatives
from filone.client import Algorithm

_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_KINDS = {"string": "text", "boolean": "true or false"}
LARGE = 10**6  # a bound that no one meets by accident


def installed_algorithms() -> list[Algorithm]:
    """Those that a temporary service would have, without the wait for one."""
    from filone_service.algorithms import describe_all

    return [Algorithm(**dict(each)) for each in describe_all().algorithms]


def show_algorithms(algorithms: list[Algorithm]) -> None:
    rows = [{"algorithm": each.name, "finds": each.description} for each in algorithms]
    screen.show_table(rows, ["algorithm", "finds"])
    screen.remark("`filone algorithms NAME` lists one's parameters.")


def show_algorithm(algorithm: Algorithm) -> None:
    screen.show_line(f"{algorithm.name}: {algorithm.description}", "bold")
    screen.show_line("")
    rows = parameter_rows(algorithm.params)
    screen.show_table(rows, list(rows[0]))
    example = algorithm.example["params"] | algorithm.example.get("input", {})
    pairs = " ".join(f"{name}={_as_typed(value)}" for name, value in example.items())
    screen.show_line("")
    screen.show_line(f"filone run FILE {algorithm.name} {pairs}")


def parameter_rows(schema: Schema) -> list[dict[str, str]]:
    return [
        {
            "name": name,
            "takes": _takes(field, schema),
            "default": "required" if name in schema.get("required", ()) else _default(field),
            "meaning": field.get("description", ""),
        }
        for name, field in schema["properties"].items()
    ]


def _default(field: Schema) -> str:
    default = field.get("default")
    return "" if default in (None, []) or isinstance(default, dict) else _as_typed(default)


def _as_typed(value: Any) -> str:
    if isinstance(value, list) and not any(isinstance(each, list | dict) for each in value):
        return ",".join(map(_as_typed, value))
    if isinstance(value, str):
        return value
    return f"'{json.dumps(value)}'" if isinstance(value, list | dict) else json.dumps(value)


def _takes(field: Schema, root: Schema) -> str:
    forms = [form for form in alternatives(field, root) if form.get("type") != "null"]
    return ", or ".join(dict.fromkeys(_form(form, root) for form in forms))


def _form(form: Schema, root: Schema) -> str:
    if choices := form.get("enum") or ("const" in form and [form["const"]]):
        return ", ".join(map(str, choices))
    if (kind := str(form.get("type", "anything"))) == "array":
        items = alternatives(form.get("items", {}), root)
        return f"list of {_form(items[0], root)}" if "enum" in items[0] else "list"
    if "properties" in form:
        return f"object of {', '.join(form['properties'])}"
    bounds = [
        f"{sign} {form[key]:g}" for key, sign in _BOUNDS.items() if form.get(key, LARGE) < LARGE
    ]
    return " ".join([_KINDS.get(kind, kind), " and ".join(bounds)]).strip()
