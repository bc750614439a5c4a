"""Workbooks. A sheet's cells are read as text, so that they mean what they would in its CSV."""

from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import fastexcel
import numpy as np
import polars as pl

from filone.data.readers.intake import BLOCK_BYTES, STORED_POINT, Baskets, Grid, Intake, no_rows
from filone.data.readers.sheet import read_sheet
from filone.data.readers.spool import in_parallel
from filone.data.readers.text import strings, unstack
from filone.errors import InvalidError, suggestion

BYTES_A_CELL = 32  # that the parser takes for every cell of a sheet's rectangle, even a blank one
# A number with a comma, or one such as 2.725, with any sign or unit.
_MARK_MATTERS = r"^\D{0,5}(?:[1-9]\d{0,2}\.\d{3}|\d[\d.'’\s]*,\d[\d.,]*)\D{0,5}$"


def read_excel(path: Path, intake: Intake) -> Grid | Baskets:
    if is_zipfile(path):
        _check_limits(path, intake)
    data = path.read_bytes()  # given a path, the parser would go by its extension
    workbook = fastexcel.read_excel(data)
    sheet = _choose_sheet(workbook, intake)
    intake.note(sheet=sheet.name)
    intake.check_width(sheet.width)
    texts, errors = sheet.to_arrow_with_errors()
    if errors and (places := [error.position for error in errors.errors]):
        intake.warnings.append(
            f"{len(places):,} cell(s) with an error such as #DIV/0! or #N/A are read as missing,"
            f" from row {min(places)[0] + 1} on."
        )
    text = pl.concat(pl.DataFrame(texts).get_columns()).rename("text")
    numbers = pl.DataFrame(_load(workbook, sheet.name, "float")).get_columns()
    cell, number = pl.col("text"), pl.col("number")
    # As text, numbers are rounded to nine places, and every date and time has both parts.
    exact = pl.when(cell.cast(pl.Float64, strict=False) != number).then(number.cast(pl.String))
    short = cell.str.strip_prefix("1899-12-31 ").str.strip_suffix(" 00:00:00")
    cells = pl.DataFrame({"text": text, "number": pl.concat(numbers)})
    text, is_doubtful = cells.select(exact.otherwise(short))[:, 0], False
    if (matters := text.str.contains(_MARK_MATTERS)).any():
        # Only as booleans does the parser tell numbers from texts that look like them.
        truths = pl.concat(pl.DataFrame(_load(workbook, sheet.name, "boolean")).get_columns())
        if is_doubtful := (matters & truths.is_null()).any():
            text = text.zip_with(
                truths.is_null(), text.str.replace(".", STORED_POINT, literal=True)
            )
    source = read_sheet(unstack(strings(text), sheet.width), intake)
    return source._replace(point="doubtful") if is_doubtful and isinstance(source, Grid) else source


def _load(
    workbook: fastexcel.ExcelReader, name: str, dtype: fastexcel.DType
) -> fastexcel.ExcelSheet:
    return workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(workbook: fastexcel.ExcelReader, intake: Intake) -> fastexcel.ExcelSheet:
    names = workbook.sheet_names
    if (wanted := intake.options.sheet) is not None:
        known = {str(position): name for position, name in enumerate(names, 1)}
        known |= {name: name for name in names}
        if wanted not in known:
            raise InvalidError(f"The workbook has no sheet '{wanted}'. {suggestion(wanted, names)}")
        names = [known[wanted]]
    found = None
    for name in names:
        sheet = _load(workbook, name, "string")
        if sheet.width and (wanted or sheet.visible == "visible"):
            found = found or sheet
            if sheet.width > 1:  # a cover sheet seldom has more than one column
                found = sheet
                break
    if found is None:
        raise no_rows()
    if others := [name for name in names if name != found.name]:
        intake.warnings.append(
            f"Sheet '{found.name}' is read. Set sheet= for another: {', '.join(others[:20])}."
        )
    return found


def _check_limits(path: Path, intake: Intake) -> None:
    """Before parsing: one stray cell far from the rest makes the parser ask for gigabytes."""
    with ZipFile(path) as archive:
        intake.check_size(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                corners = list(in_parallel(_far_corner, _chunks(archive, name)))
                rows, columns = np.max([(0, 0), *corners], axis=0).tolist()
                intake.check_size(rows * columns * BYTES_A_CELL)


def _chunks(archive: ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as file:
        overlap = b""
        while chunk := file.read(BLOCK_BYTES):
            yield overlap + chunk
            overlap = chunk[-200:]


def _far_corner(xml: bytes) -> tuple[int, int]:
    """The last row and column that hold a value, from references such as `<c r="AB12">`."""
    tags = pl.Series([xml.decode(errors="ignore")]).str.extract_all(r' r="[A-Z]+\d+"[^>/]*>')
    references = tags.explode().drop_nulls().str.slice(4).str.split('"').list.first()
    rows = references.str.strip_chars_start("ABCDEFGHIJKLMNOPQRSTUVWXYZ").cast(pl.Int64)
    letters = references.str.strip_chars_end("0123456789").unique()
    columns = [sum(26**i * (ord(c) - 64) for i, c in enumerate(name[::-1])) for name in letters]
    return int(rows.to_numpy().max(initial=0)), max(columns, default=0)
