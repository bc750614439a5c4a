"""From an uploaded file to typed batches and their profile."""

import csv
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from errno import EDQUOT, EIO, EMFILE, ENOMEM, ENOSPC
from lzma import LZMAError
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

import fastexcel
import polars as pl
import pyarrow as pa

from filone.data.profile import profile_baskets, profile_table
from filone.data.readers.arff import read_arff
from filone.data.readers.baskets import read_baskets
from filone.data.readers.delimited import read_delimited
from filone.data.readers.excel import read_excel
from filone.data.readers.intake import Baskets, Grid, Intake, Sink
from filone.data.readers.json_rows import read_json
from filone.data.readers.listed import baskets_in_cells
from filone.data.readers.options import Format, Ingested, ReadLimits, ReadOptions
from filone.data.readers.spmf import read_spmf
from filone.data.readers.stored import read_arrow, read_parquet
from filone.data.readers.table import read_table
from filone.data.readers.text import as_utf8
from filone.data.readers.unpack import binary_format, text_format, unpack
from filone.errors import InvalidError

Reader = Callable[[Path, Intake], Grid | Baskets]

BINARY_READERS: dict[Format | None, Reader] = {
    "excel": read_excel,
    "parquet": read_parquet,
    "arrow": read_arrow,
}
TEXT_READERS: dict[Format | None, Reader] = {
    None: read_delimited,
    "spmf": read_spmf,
    "arff": read_arff,
    "json": read_json,
    "jsonl": read_json,
}


def ingest(path: Path, options: ReadOptions, limits: ReadLimits, sink: Sink) -> Ingested:
    """Read the file, and pass its rows to `sink`.

    Writes scratch files beside `path`. Raises InvalidError or TooLargeError for bad input.
    """
    with TemporaryDirectory(dir=path.parent) as scratch:
        intake = Intake(options, limits, Path(scratch))
        with _blaming_the_file(intake):
            source = _open(unpack(path, intake), intake)
            if isinstance(source, Grid):
                spool, describe = read_table(source, intake, sink), profile_table
            else:
                spool, describe = read_baskets(source, intake, sink), profile_baskets
        profile = describe(spool)
    if isinstance(source, Grid) and any(source.names) and not source.names[0]:
        index = profile.columns[0]  # as pandas and R write their row labels
        is_whole = isinstance(index.min, int | None)
        index.identifier |= index.name == "column_1" and is_whole and index.distinct == profile.rows
    intake.note(kind=profile.kind)
    return Ingested(profile, intake.reading, intake.warnings)


def _open(path: Path, intake: Intake) -> Grid | Baskets:
    named = intake.options.format
    found, readers = binary_format(path), BINARY_READERS
    if found is None and named not in BINARY_READERS:
        path, readers = as_utf8(path, intake), TEXT_READERS
        found = named if named and named in readers else text_format(path, as_lines=bool(named))
    elif named not in (None, "csv", "baskets", found):  # csv and baskets settle only the kind
        raise InvalidError(f"format={named} was given, but the file is not that. Leave it out.")
    intake.note(format=found)
    source = readers[found](path, intake)
    if isinstance(source, Grid) and found in (None, "excel"):
        source = baskets_in_cells(source, intake) or source
    if intake.kind and isinstance(source, Grid) != (intake.kind == "table"):
        raise InvalidError(
            f"A file in {found} format cannot be read as {intake.kind}. Leave out format and kind;"
            " a job can make baskets of a table."
        )
    return source


@contextmanager
def _blaming_the_file(intake: Intake) -> Iterator[None]:
    """Libraries report damaged input in many ways. A failing disk is not the user's fault."""
    try:
        yield
    except (
        pa.ArrowException,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        fastexcel.FastExcelError,
        BadZipFile,
        RuntimeError,  # zipfile, of a password or a compression method
        LZMAError,
        zlib.error,
        csv.Error,
        EOFError,
        UnicodeError,
        OverflowError,
        OSError,
    ) as error:
        if getattr(error, "errno", None) in (ENOSPC, EDQUOT, EIO, EMFILE, ENOMEM):
            raise
        what = intake.reading.format or intake.reading.compression or "data"
        cause = str(error).strip().partition("\n")[0][:200]
        raise InvalidError(
            f"The file cannot be read as {what} ({cause}). It may be damaged or cut short: export"
            " it again, and with curl send it with --data-binary."
        ) from error
