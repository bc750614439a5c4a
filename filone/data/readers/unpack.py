"""Take a file out of its compression, and tell its format from its first bytes."""

import re
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZipFile

import pyarrow as pa

from filone.data.readers.intake import BLOCK_BYTES, Intake
from filone.data.readers.options import Compression, Format
from filone.errors import InvalidError

_COMPRESSIONS: dict[bytes, Compression] = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"PK\x03\x04": "zip",
}
_BINARY_FORMATS: dict[bytes, Format] = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "arrow",
    b"\xff\xff\xff\xff": "arrow",
    b"PK\x03\x04": "excel",
    b"\xd0\xcf\x11\xe0": "excel",
}
_TEXT_FORMATS: dict[str, Format] = {
    r"(?i)(\s|%[^\r\n]*+)*+@relation\s": "arff",
    r"(\s|[#%][^\r\n]*+)*+@(CONVERTED_FROM|ITEM=)": "spmf",
    r"""(\s|//[^\r\n]*+)*+(\{\s*["'}]|\[\s*([\[\]{"]|$|[-\d][\d\s.,-]*\]))""": "json",
}
_UNREAD = {
    rb"BZh\d1AY": "bzip2",
    rb"\xfd7zXZ": "xz",
    rb"7z\xbc\xaf": "7-Zip",
    rb"Rar!\x1a": "RAR",
    rb"(?s).{257}ustar[\0 ]": "tar",
    rb"%PDF-": "PDF",
    rb"SQLite format 3\0": "SQLite",
    rb"(?i)\s*<(\?xml|!doctype|html|table)": "HTML or XML",
}
_WORKBOOK_PARTS = {"xl/workbook.xml", "META-INF/manifest.xml"}


def unpack(path: Path, intake: Intake) -> Path:
    intake.check_size(path.stat().st_size)
    start = head(path)
    compression = next((c for magic, c in _COMPRESSIONS.items() if start.startswith(magic)), None)
    if compression is None:
        return path
    intake.note(compression=compression)
    if compression != "zip":
        with pa.input_stream(str(path), compression=compression) as stream:
            return _copy(stream, intake)
    with ZipFile(path) as archive:
        if _WORKBOOK_PARTS.intersection(archive.namelist()):
            intake.note(compression=None)
            return path
        with archive.open(_only_member(archive, intake)) as stream:
            return _copy(stream, intake)


def head(path: Path, size: int = 512) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def binary_format(path: Path) -> Format | None:
    start = head(path)
    for pattern, name in _UNREAD.items():
        if re.match(pattern, start):
            raise InvalidError(
                f"This is {name}, which Filone does not read. Send CSV, Excel, Parquet, Arrow,"
                " JSON, ARFF or a basket file: plain, or compressed once with gzip, zstd or zip."
            )
    return next((name for magic, name in _BINARY_FORMATS.items() if start.startswith(magic)), None)


def text_format(path: Path, as_lines: bool) -> Format | None:
    """None for delimited text, which only its content shows to be a table or baskets."""
    start = head(path, 1 << 16).decode(errors="ignore")
    found = next((name for form, name in _TEXT_FORMATS.items() if re.match(form, start)), None)
    # Asked for csv or baskets, the user may mean lines that merely start with a bracket.
    is_sure = re.match(r"""\s*(\[\s*)?(\[\s*["\d]|\{\s*"[^"]*"\s*:)""", start)
    return None if found == "json" and as_lines and not is_sure else found


def _only_member(archive: ZipFile, intake: Intake) -> str:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]  # macOS adds hidden files to every archive
    if len(members) != 1:
        names = ", ".join(member.filename for member in members[:5])
        raise InvalidError(
            f"The zip archive holds {len(members)} files ({names}). Upload one file at a time."
        )
    if members[0].flag_bits & 1:
        raise InvalidError("The zip archive has a password. Upload the file without one.")
    intake.check_size(members[0].file_size)
    return members[0].filename


def _copy(stream: IO[bytes], intake: Intake) -> Path:
    unpacked = intake.scratch / "unpacked"
    with unpacked.open("wb") as file:
        while block := stream.read(BLOCK_BYTES):
            intake.check_size(file.tell() + len(block))
            file.write(block)
    return unpacked
