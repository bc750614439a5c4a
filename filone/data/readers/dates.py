"""Tells from one text the formats in which it could be a date."""

import re
from functools import lru_cache

from filone.data.readers.options import DateOrder

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(?i)(\d{{1,4}}|{_MONTH})([-/. ])(\d\d?|{_MONTH})(\2|, )(\d{{1,4}})"
    r"(?:(T|,? )\d\d?:\d\d(:\d\d(?:\.\d+)?)?( ?[ap]m)?(?:( ?)(Z|UTC|[-+]\d\d(?::?\d\d)?))?)?",
    re.ASCII,
)


@lru_cache(maxsize=4096)
def date_formats(text: str) -> dict[DateOrder, str]:
    """How to read a date under each order that it allows. Empty if the text is not a date."""
    if not (match := _DATE.fullmatch(text)):
        return {}
    first, mark, second, next_mark, last, gap, seconds, half, zone_gap, zone = match.groups("")
    clock = ""
    if gap:
        clock = f"{gap}{'%I' if half else '%H'}:%M{seconds and ':%S'}{'%.f' * ('.' in seconds)}"
        clock += half and half[:-2] + "%p"
        clock += zone_gap + ("%#z" if zone[:1] in ("+", "-") else zone)

    def spelled(*parts: str) -> str:
        return f"{parts[0]}{mark}{parts[1]}{next_mark}{parts[2]}{clock}"

    def month(part: str) -> str:
        if part.isdigit():
            return "%m" if 1 <= int(part) <= 12 else ""
        return "%b" if len(part) == 3 else "%B"

    def is_day(part: str) -> bool:
        return part.isdigit() and len(part) <= 2 and 1 <= int(part) <= 31

    named = not (first + second).isdigit()
    if mark == " " and not named:
        return {}
    if len(first) == 4 and first.isdigit():
        form = spelled("%Y", month(second), "%d")
        return {"dmy": form, "mdy": form} if month(second) and is_day(last) else {}
    # Short years only where they cannot be a version or a part number, such as 1.2.10.
    short_year = named or mark == "/" or (mark == "." and len(first + second) == 4)
    if len(last) != 4 and not (len(last) == 2 and short_year):
        return {}
    year = "%Y" if len(last) == 4 else "%y"
    formats: dict[DateOrder, str] = {}
    if is_day(first) and month(second):
        formats["dmy"] = spelled("%d", month(second), year)
    if month(first) and is_day(second):
        formats["mdy"] = spelled(month(first), "%d", year)
    if named:
        return {order: form for form in formats.values() for order in ("dmy", "mdy")}
    return formats
