"""Parts that several plots share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from filone.arrays import Floats, Ints
from filone.plots.chart import WIDTH, Axis, Box, Chart, Dots, Frame, Mark, Text
from filone.plots.colours import BLUE, MUTED, shade

MOST_DOTS = 20_000
MOST_BARS = 25
ROW = 0.25  # inches from one labelled row to the next
LETTER = 0.076  # inches: roomy for the average letter at the usual size
UNDER_AXIS = 0.45  # inches for ticks and a label


class Bar(NamedTuple):
    label: str
    value: float
    text: str
    colour: str = BLUE


def label_room(labels: Iterable[str], most: float = 3.2) -> float:
    """Generous to short labels, whose letters may all be wide ones."""
    longest = max((len(label.encode()) for label in labels), default=0)
    return min(LETTER * longest + 0.25, most)


def bar_chart(title: str, note: str, bars: Sequence[Bar]) -> Chart:
    left = label_room(bar.label for bar in bars)
    reach = WIDTH - left - 0.15 - label_room(bar.text for bar in bars)
    longest = max(bar.value for bar in bars) or 1
    marks: list[Mark] = []
    for place, bar in enumerate(bars):
        y, length = (place + 0.5) * ROW, max(reach * bar.value / longest, 0.01)
        marks += [
            Text(left, y, bar.label, left, "right"),
            Box(left + 0.1, y - 0.085, length, 0.17, bar.colour),
            Text(left + 0.17 + length, y, bar.text, size=8.5, colour=MUTED),
        ]
    return Chart(title, note, len(bars) * ROW, marks)


def rows_axis(height: float) -> Axis:
    """For a panel whose rows are labelled on the sheet, and so placed in inches."""
    return Axis(ticks="none", limits=(height, 0))


def cloud(x: ArrayLike, y: ArrayLike, colours: Floats) -> Dots:
    """The more dots, the smaller and fainter."""
    crowding = np.log10(len(colours))
    area = np.interp(crowding, [1, 2, 3, 4.3], [60, 36, 15, 4.5])
    return Dots(x, y, colours, float(area), float(np.interp(crowding, [1, 4], [0.95, 0.7])))


def colour_bar(frame: Frame, label: str, ramp: tuple[str, ...], ticks: Sequence[str]) -> list[Mark]:
    """Upright, with `ticks` evenly spaced from its foot to its head."""
    left, top, width, height = frame
    marks: list[Mark] = [Text(left, top - 0.18, label, size=8.5)]
    for step in np.linspace(1, 0, 48):
        colour = shade(ramp, step)
        marks.append(
            Box(left, top + (1 - step) * height * 47 / 48, width, height / 48, colour, colour)
        )
    for tick, y in zip(ticks, np.linspace(top + height, top, len(ticks)), strict=True):
        marks.append(Text(left + width + 0.07, y, tick, size=8, colour=MUTED))
    return marks


def sampled(total: int, count: int) -> Ints:
    """Row numbers in order: all, or the same random ones every time."""
    return np.sort(np.random.default_rng(0).choice(total, min(count, total), replace=False))
