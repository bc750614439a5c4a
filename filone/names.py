"""What users may call their data sets and models."""

import re

LONGEST_NAME = 200
RUN_PREFIX = "run:"  # of what `filone run` uploads, so that it displaces no name of the user's


def is_id(text: str) -> bool:
    return bool(re.fullmatch("(ds|job)_[0-9a-f]{20}", text))


def checked_name(name: str) -> str:
    if "/" in name or not name.isprintable() or not name.strip("."):
        raise ValueError("a name must fit in a URL's path: no '/', and no control characters")
    if is_id(name):
        raise ValueError("that looks like an id; choose another name")
    return name
