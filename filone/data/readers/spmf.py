"""SPMF's basket files: numbered items, with names given in `@ITEM=7=name` lines."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from filone.data.readers.intake import Baskets, Intake
from filone.data.readers.text import line_blocks, whole
from filone.errors import InvalidError


def read_spmf(path: Path, intake: Intake) -> Baskets:
    return Baskets(_named_baskets(path))


def _named_baskets(path: Path) -> Iterator[pa.ListArray]:
    # A name may be given anywhere, so all are gathered first.
    found = [pa.array([], pa.struct({"number": pa.string(), "name": pa.string()}))]
    for lines in line_blocks(whole(path)):
        naming = lines.texts.filter(pc.starts_with(lines.texts, "@ITEM="))
        found.append(pc.extract_regex(naming, "^@ITEM=(?P<number>[^=]+)=(?P<name>.+)").drop_null())
    numbers, names = pa.concat_arrays(found).flatten()

    for lines in line_blocks(whole(path)):
        lines = lines.where(pc.invert(pc.match_substring_regex(lines.texts, "^[@#%]")))
        if len(other := lines.where(pc.match_substring_regex(lines.texts, ":| -1( |$)")).numbers):
            raise InvalidError(
                f"Line {other[0]} is of an SPMF sequence or utility file. Filone reads"
                " transaction files, which hold only item numbers."
            )
        baskets = pc.ascii_split_whitespace(lines.texts)
        items = baskets.flatten()
        named = pc.coalesce(names.take(pc.index_in(items, numbers)), items)
        yield pa.ListArray.from_arrays(baskets.offsets, named)
