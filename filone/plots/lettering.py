"""Fits text to its room, by the widths of the font's letters."""

from bisect import bisect_right
from contextlib import suppress
from functools import cache, lru_cache
from itertools import accumulate

from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, fontManager, get_font
from matplotlib.ft2font import LoadFlags

FONT = "DejaVu Sans"  # comes with matplotlib
LONGEST = 400  # characters: more than fit across any chart
STAND_IN = 1.15  # ems taken by the sign for a letter that the font lacks


def inches(text: str, size: float, is_bold: bool = False) -> float:
    return sum(_ems(letter, is_bold) for letter in text) * size / 72


def fitted(text: str, room: float, size: float, is_bold: bool = False) -> str:
    """Cut in the middle, since long names tend to differ at their ends."""
    text = text if len(text) <= 2 * LONGEST else text[:LONGEST] + text[-LONGEST:]
    text = "".join(letter if letter.isprintable() else " " for letter in text)  # as XML requires
    if inches(text, size, is_bold) <= room:
        return text

    def count(letters: str, share: float) -> int:
        ends = list(accumulate(inches(letter, size, is_bold) for letter in letters))
        return bisect_right(ends, share * (room - inches("…", size, is_bold)))

    return f"{text[: count(text, 0.58)].rstrip()}…{text[len(text) - count(text[::-1], 0.42) :]}"


def wrapped(text: str, room: float, size: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and inches(f"{lines[-1]} {word}", size) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def families_for(text: str) -> list[str]:
    """Our own font, and then those of the machine's that have the letters which it lacks."""
    return list(dict.fromkeys([FONT, *map(_family_with, text)]))


@lru_cache(10_000)
def _family_with(letter: str) -> str:
    if get_font(findfont(FontProperties(family=FONT))).get_char_index(ord(letter)):
        return FONT
    return next((name for name, letters in _installed().items() if ord(letter) in letters), FONT)


@cache
def _installed() -> dict[str, set[int]]:
    """The letters of each family. Matplotlib's own list of fonts misses any installed since."""
    for path in (paths := set(findSystemFonts())) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):  # such as a font of bitmaps
            fontManager.addfont(path)
    names = {font.name for font in fontManager.ttflist if font.fname in paths}
    return {
        name: set(get_font(findfont(FontProperties(family=[name]))).get_charmap())
        for name in sorted(names, key=lambda name: ("Sans" not in name, len(name), name))
    }


@lru_cache(10_000)
def _ems(letter: str, is_bold: bool) -> float:
    font = get_font(findfont(FontProperties(family=FONT, weight="bold" if is_bold else "normal")))
    if not (glyph := font.get_char_index(ord(letter))):
        return STAND_IN
    font.set_size(100, 72)
    return font.load_glyph(glyph, LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100
