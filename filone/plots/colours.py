"""Colours that colour-blind readers can tell apart: after Okabe and Ito, and ramps that darken."""

import numpy as np
from numpy.typing import ArrayLike

from filone.arrays import Floats

INK, MUTED, GREY, FAINT, WHITE = "#1f2933", "#5f6b76", "#aab2ba", "#e8ebee", "#ffffff"
BLUE, ORANGE = "#0072b2", "#e69f00"
PALETTE = (BLUE, ORANGE, "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#d9cb2b")

BLUES = ("#f4f8fb", "#a6cee7", "#3d93c6", "#084c7f")
VIRIDIS = ("#a8d837", "#35b779", "#21918c", "#31688e", "#443983", "#440154")


def nth(number: int) -> str:
    """Grey for a negative number, which is how outliers and leftovers are numbered."""
    return GREY if number < 0 else PALETTE[number % len(PALETTE)]


def rgb(*colours: str) -> Floats:
    return np.divide([list(bytes.fromhex(colour[1:])) for colour in colours], 255)


def along(ramp: tuple[str, ...], fractions: ArrayLike) -> Floats:
    stops, places = np.linspace(0, 1, len(ramp)), np.asarray(fractions, float)
    return np.stack([np.interp(places, stops, channel) for channel in rgb(*ramp).T], axis=-1)


def shade(ramp: tuple[str, ...], fraction: float) -> str:
    return "#" + bytes(round(255 * channel) for channel in along(ramp, fraction)).hex()


def tint(colour: str, strength: float = 0.14) -> str:
    return shade((WHITE, colour), strength)
