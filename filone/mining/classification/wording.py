"""Users' names and values as they stand in a rule, where none can be mistaken for its syntax."""

import json
import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Floats
from filone.data.features import Feature

_PLAIN = re.compile(r"[\w.+\-/%]+")
_KEYWORDS = {"if", "then", "and", "or", "not", "in", "is", "as", "missing", "present", "always"}


@lru_cache(4096)
def quoted(text: str) -> str:
    is_plain = _PLAIN.fullmatch(text) and text.lower() not in _KEYWORDS
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def category_phrase(feature: Feature, codes: list[int], excluded: bool) -> str:
    """That the column has one of these values, or if `excluded` any other."""
    name, labels = quoted(feature.name), feature.labels or []
    if not codes:
        return f"{name} is {'present' if excluded else 'missing'}"
    is_binned = feature.type == "number"
    values = [labels[code] if is_binned else quoted(labels[code]) for code in codes]
    if len(values) == 1 and not is_binned:
        return f"{name} {'!=' if excluded else '='} {values[0]}"
    listed = values[0] if len(values) == 1 else f"{{{', '.join(values)}}}"
    return f"{name} {'not in' if excluded else 'in'} {listed}"


def number_texts(numbers: Floats) -> pa.Array:
    """The fewest digits that read back as the same number."""
    return pa.array(numbers).cast(pa.string())


def date_texts(microseconds: Floats) -> pa.Array:
    """Rounded down, which changes no comparison by `<=` or `>` with a date."""
    texts = np.datetime_as_string(np.floor(microseconds).astype(np.int64).view("datetime64[us]"))
    return pc.replace_substring_regex(pa.array(texts, pa.string()), r"(T00:00:00)?\.0+$", "")


def joined(*pieces: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")
