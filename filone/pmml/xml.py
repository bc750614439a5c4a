"""XML as text, so that a large document is written without ever being a tree of objects."""

import re
from collections.abc import Iterable
from typing import Any

from filone.errors import ConflictError

# A parser would turn a plain tab or line break in an attribute into a space.
_SPECIAL = re.compile('[&<>"\t\n\r\x7f-\x9f\u2028\u2029]')
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}


def escaped(value: Any) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    if found := _FORBIDDEN.search(value):
        raise ConflictError(
            f"XML cannot hold the character {found[0]!r} of {value[:100]!r}, and any other "
            "spelling would change predictions. Take it out of the data, or exclude its column."
        )
    return _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], f"&#{ord(found[0])};"), value)


def opening(tag: str, /, **attributes: Any) -> str:
    """An attribute that is None is left out."""
    given = (f' {name}="{escaped(each)}"' for name, each in attributes.items() if each is not None)
    return f"<{tag}{''.join(given)}>"


def element(tag: str, /, *children: str, **attributes: Any) -> str:
    start = opening(tag, **attributes)
    return f"{start}{''.join(children)}</{tag}>" if children else f"{start[:-1]}/>"


def lines(elements: Iterable[str]) -> str:
    return "".join(f"\n{each}" for each in elements) + "\n"
