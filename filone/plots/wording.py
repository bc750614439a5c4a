"""Numbers as a reader wants them."""

import math


def number(value: float, digits: int = 3) -> str:
    """That many significant digits, and every digit before the point."""
    if not math.isfinite(value):
        return "∞"
    is_whole = 10 ** (digits - 1) <= abs(value) < 1e12
    return (f"{value:,.0f}" if is_whole else f"{value:,.{digits}g}").replace("-", "−")


def told_apart(*values: float) -> list[str]:
    """With as many digits as it takes to show how they differ."""
    spread, size = max(values) - min(values), max(map(abs, values))
    digits = math.ceil(math.log10(size / spread)) + 1 if spread else 3
    return [number(value, min(max(digits, 3), 8)) for value in values]


def percent(share: float) -> str:
    """Never rounded to none or all."""
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{100 * share:.2g}%" if share < 0.01 else f"{100 * share:.1f}".removesuffix(".0") + "%"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def part_note(shown: int, total: int, which: str) -> str:
    """Says that there is more than the picture shows, if there is."""
    return f"Only {shown:,} of {total:,} {which}. " if shown < total else ""
