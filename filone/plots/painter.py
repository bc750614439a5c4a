"""Paints a chart with matplotlib, which is slow to import and holds the GIL: see `studio`."""

import io
import logging
import math
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as DrawnAxis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.text import Text as DrawnText

from filone.errors import ConflictError
from filone.plots.chart import Axis, Box, Chart, Dots, Format, Line, Mark, Panel, Text
from filone.plots.colours import FAINT, GREY, INK, MUTED, WHITE
from filone.plots.lettering import FONT, families_for, fitted, inches, wrapped

logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it remarks on fonts that lack a weight

MARGIN = 0.3
LARGEST = 1e300  # beyond this, an axis's own arithmetic overflows
DPI = 150
TICK_SIZE = 8
MOST_VECTOR_DOTS = 1500  # more go into an SVG as one bitmap, which browsers open at once

_STYLE: Any = {
    "text.parse_math": False,
    "font.sans-serif": [FONT, "Verdana", "sans-serif"],
    "font.size": 9,
    "svg.fonttype": "none",  # text stays text, in whichever of the viewer's fonts has its script
    "svg.hashsalt": "filone",  # the same bytes every time
    "axes.facecolor": "none",
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.labelpad": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.limits": (-5, 7),
    "grid.color": FAINT,
}
_BADGE = {"boxstyle": "round,pad=0.25", "facecolor": WHITE, "linewidth": 1.4, "alpha": 0.92}


def paint(chart: Chart, format: Format) -> bytes:
    file = io.BytesIO()
    # The defaults first, or a user's matplotlibrc could have TeX run on the labels.
    with matplotlib.rc_context({**matplotlib.rcParamsDefault, **_STYLE}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        metadata = {"Title": fitted(chart.title, 100, 9), "Date": None, "Creator": None}
        figure = _figure(chart)
        if format == "png":
            for text in figure.findobj(DrawnText):
                text.set_fontfamily(families_for(text.get_text()))
        figure.savefig(file, format=format, dpi=DPI, metadata=metadata)
    return file.getvalue()


def _figure(chart: Chart) -> Figure:
    heading, above = _heading(chart)
    width, height = chart.width + 2 * MARGIN, above + chart.height + MARGIN
    figure = Figure((width, height))
    for marks, start in ((heading, 0), (chart.marks, above)):
        sheet = figure.add_axes((0, 0, 1, 1))
        sheet.set(xlim=(-MARGIN, width - MARGIN), ylim=(height - start, -start))
        sheet.set_axis_off()
        _paint_marks(sheet, marks)
    for panel in chart.panels:
        left, top, across, down = panel.frame
        place = np.array([MARGIN + left, height - above - top - down, across, down])
        _paint_panel(figure.add_axes(tuple(place / [width, height, width, height])), panel)
    return figure


def _heading(chart: Chart) -> tuple[list[Mark], float]:
    """The title, the note and the key, and how tall they are."""
    marks: list[Mark] = [Text(0, 0.38, chart.title, chart.width, size=13, is_bold=True)]
    y = 0.48
    for line in wrapped(chart.note, chart.width, 9):
        y += 0.19
        marks.append(Text(0, y, line, chart.width, colour=MUTED))
    x, y = 0.0, y + 0.3 * bool(chart.key)
    for label, colour in chart.key:
        label = fitted(label, 2.4, 8.5)
        length = 0.18 + inches(label, 8.5)
        if x + length > chart.width:
            x, y = 0, y + 0.22
        marks += [Box(x, y - 0.06, 0.12, 0.12, colour), Text(x + 0.18, y, label, size=8.5)]
        x += length + 0.25
    return marks, y + 0.3


def _paint_panel(axes: Axes, panel: Panel) -> None:
    places = (each for mark in panel.marks if isinstance(mark, Dots) for each in (mark.x, mark.y))
    if any(np.abs(each).max(initial=0) > LARGEST for each in places):
        raise ConflictError(f"Values above {LARGEST:g} cannot be plotted. Rescale the column.")
    axes.set_xscale("log" if panel.x.is_log else "linear")
    _paint_marks(axes, panel.marks)
    axes.autoscale_view()
    axes.set_xlim(panel.x.limits)
    axes.set_ylim(panel.y.limits)
    axes.tick_params(which="both", length=0, pad=5, labelsize=TICK_SIZE, labelcolor=MUTED)
    axes.spines["left"].set_visible(panel.y.ticks != "none" or bool(panel.y.label))
    _paint_axis(axes.xaxis, panel.x, panel.frame.width)
    _paint_axis(axes.yaxis, panel.y, panel.frame.height)
    _thin_labels(axes.xaxis, panel.frame.width)


def _paint_axis(drawn: DrawnAxis, axis: Axis, length: float) -> None:
    drawn.set_label_text(fitted(axis.label, length, 9))
    drawn.set_minor_locator(ticker.NullLocator())
    drawn.grid(True)
    if axis.ticks == "none":
        drawn.set_major_locator(ticker.NullLocator())
    elif axis.is_log:
        drawn.set_major_locator(ticker.LogLocator(subs=(1, 3), numticks=20))
    else:
        most, is_whole = min(round(length * 1.3) + 3, 9), axis.ticks == "whole"
        steps = [1, 2, 5, 10]
        drawn.set_major_locator(
            ticker.MaxNLocator(most, steps=steps, integer=is_whole, min_n_ticks=2 - is_whole)
        )
    if axis.ticks == "shares":
        drawn.set_major_formatter(lambda share, _: f"{round(100 * share, 9) + 0:g}%")


def _thin_labels(drawn: DrawnAxis, length: float) -> None:
    """Of long numbers along a short axis, labels only as many as have room."""
    ticks = drawn.get_majorticklocs()
    if len(ticks) > 1 and drawn.get_scale() == "linear":
        apart = length * (ticks[1] - ticks[0]) / np.ptp(drawn.get_view_interval())
        labels = drawn.get_major_formatter().format_ticks(list(ticks))
        stride = math.ceil((max(inches(label, TICK_SIZE) for label in labels) + 0.06) / apart)
        for tick, place in zip(drawn.get_major_ticks(), ticks, strict=True):
            tick.label1.set_visible(round(place / (ticks[1] - ticks[0])) % stride == 0)


def _paint_marks(axes: Axes, marks: list[Mark]) -> None:
    """Lines lie under boxes, boxes under dots, and dots under text."""
    if lines := [mark for mark in marks if isinstance(mark, Line)]:
        paths = LineCollection(
            [np.column_stack([line.x, line.y]) for line in lines],
            colors=[line.colour for line in lines],
            linewidths=[line.width for line in lines],
            linestyles=["dashed" if line.is_dashed else "solid" for line in lines],
            zorder=1,
        )
        axes.add_collection(paths)
    if boxes := [mark for mark in marks if isinstance(mark, Box)]:
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        shapes = PolyCollection(
            [corners * (box.width, box.height) + (box.x, box.y) for box in boxes],
            facecolors=[box.fill for box in boxes],
            edgecolors=[box.edge for box in boxes],
            linewidths=0.8,
            zorder=2,
        )
        axes.add_collection(shapes)
    for mark in marks:
        if isinstance(mark, Dots):
            _paint_dots(axes, mark)
        elif isinstance(mark, Text):
            _paint_text(axes, mark)


def _paint_dots(axes: Axes, dots: Dots) -> None:
    axes.scatter(
        dots.x,
        dots.y,
        s=dots.area,
        c=dots.colours,
        alpha=dots.opacity,
        linewidths=0,
        rasterized=np.size(dots.x) > MOST_VECTOR_DOTS,
        zorder=3,
    )


def _paint_text(axes: Axes, text: Text) -> None:
    if text.is_figures:
        words, size = text.text, min(text.size, text.room / inches(text.text, 1, text.is_bold))
    else:
        words, size = fitted(text.text, text.room, text.size, text.is_bold), text.size
    axes.text(
        text.x,
        text.y,
        words,
        color=text.colour,
        size=size,
        weight="bold" if text.is_bold else "normal",
        horizontalalignment=text.align,
        verticalalignment="center_baseline",
        rotation=text.angle,
        rotation_mode="anchor",
        bbox=_BADGE | {"edgecolor": text.badge} if text.badge else None,
        zorder=4,
    )
