"""Numbers as a reader wants them."""

import math


def number(value: float) -> str:
    """Three significant digits, and every digit before the point."""
    if not math.isfinite(value):
        return "∞"
    return (f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}").replace("-", "−")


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
