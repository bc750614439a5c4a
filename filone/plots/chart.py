"""A picture as plain data: small enough to send to the process that paints it.

Marks on the sheet are placed in inches, rightwards and downwards from the corner under the
heading. Marks in a panel are placed by its axes.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

from filone.arrays import Floats
from filone.plots.colours import BLUE, INK, MUTED

WIDTH = 8.4  # inches, without the margins

Align = Literal["left", "center", "right"]
Format = Literal["svg", "png"]


class Text(NamedTuple):
    """One line, centred on `y`. Its middle is cut out if it is longer than `room` inches."""

    x: float
    y: float
    text: str
    room: float = WIDTH
    align: Align = "left"
    size: float = 9
    colour: str = INK
    is_bold: bool = False
    badge: str | None = None  # the colour of a ring around it, to be read over other marks
    angle: float = 0
    is_figures: bool = False  # so it shrinks to its room: cut, it would read as other numbers


class Line(NamedTuple):
    x: ArrayLike
    y: ArrayLike
    colour: str = MUTED
    width: float = 1.4
    is_dashed: bool = False


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str = BLUE
    edge: str = "none"


class Dots(NamedTuple):
    x: ArrayLike
    y: ArrayLike
    colours: str | Floats = BLUE  # one for all, or a row of RGB for each
    area: float | Floats = 30
    opacity: float = 1


Mark = Text | Line | Box | Dots


class Axis(NamedTuple):
    label: str = ""
    ticks: Literal["numbers", "whole", "shares", "none"] = "numbers"
    limits: tuple[float, float] | None = None
    is_log: bool = False


class Frame(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Panel(NamedTuple):
    frame: Frame
    x: Axis
    y: Axis
    marks: list[Mark]


@dataclass(frozen=True)
class Chart:
    title: str
    note: str  # how to read it, and what it leaves out
    height: float
    marks: list[Mark] = field(default_factory=list)
    panels: list[Panel] = field(default_factory=list)
    key: list[tuple[str, str]] = field(default_factory=list)  # labels, each with its colour
    width: float = WIDTH
