"""Numbers into intervals. An interval holds its lower end, and the last one its upper end too."""

from bisect import bisect_left, bisect_right
from itertools import pairwise, zip_longest
from math import ceil, floor, inf, log10
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from filone.arrays import Floats, Ints
from filone.spec import Spec

FEW_CUTS = 20  # up to which comparing with each beats searching


class Bins(Spec):
    method: Literal["width", "depth", "entropy"] = Field(
        "depth", description="Equal width, equal depth, or the cuts that best separate `target`."
    )
    count: int = Field(5, ge=2, le=1000)
    edges: list[float] | None = Field(
        None, min_length=1, max_length=1000, description="Cut here, whatever the method."
    )


class Binning(Bins):
    """How to bin every column of numbers, and the exceptions by column."""

    columns: dict[str, Bins] = {}

    @classmethod
    def respell(cls, given: dict[str, Any]) -> dict[str, Any]:
        by_column = {
            name: value
            for name, value in given.items()
            if isinstance(value, dict) and name != "columns"
        }
        if not by_column or "columns" in given:
            return given
        return {name: given[name] for name in given.keys() - by_column} | {"columns": by_column}

    def of(self, column: str) -> Bins:
        return self.columns.get(column, self)


class Intervals(BaseModel):
    cuts: list[float]
    labels: list[str]

    def locate(self, values: Floats) -> NDArray[np.int16]:
        """Values beyond those seen in fitting fall into the end intervals; NaN gives −1."""
        return locate_each([self], values[None]).ravel()


def locate_each(intervals: list[Intervals], values: Floats) -> NDArray[np.int16]:
    """As `locate`, with a row of `values` for each."""
    places = np.zeros(values.shape, np.int16)
    if max(len(own.cuts) for own in intervals) > FEW_CUTS:
        for own, cells, row in zip(intervals, values, places, strict=True):
            row[:] = np.searchsorted(own.cuts, cells, side="right")
    else:
        for cuts in zip_longest(*(own.cuts for own in intervals), fillvalue=np.nan):
            places += values >= np.array(cuts)[:, None]
    places[np.isnan(values)] = -1
    return places


def fit_intervals(values: Floats, bins: Bins, classes: Ints | None = None) -> Intervals:
    """`values` has no gaps; `classes` numbers each one's class from 0, or is −1 where unknown."""
    if bins.edges:
        cuts = sorted(set(bins.edges))
        return _labelled(-inf, cuts, inf)
    ordered = np.sort(values)
    low, high = ordered.item(0), ordered.item(-1)
    if bins.method == "width":
        steps = np.linspace(low, high, bins.count + 1)[1:-1]
        cuts = [float(f"{step:.14g}") for step in steps]
    elif bins.method == "depth":
        cuts = _depth_cuts(ordered, bins.count)
    else:
        assert classes is not None
        cuts = _entropy_cuts(values[classes >= 0], classes[classes >= 0], bins.count)
    cuts = [cut for cut in cuts if low < cut <= high]
    span, tidied = high - low, set()
    for cut, place in zip(cuts, ordered.searchsorted(cuts).tolist(), strict=True):
        above = ordered.item(place) if bins.method == "width" else cut
        tidied.add(_shortened(cut, span, ordered.item(place - 1), above))
    first, last = _shortened(low, span, -inf, low), -_shortened(-high, span, -inf, -high)
    return _labelled(first, sorted(tidied), last)


def _shortened(edge: float, span: float, below: float, above: float) -> float:
    """As short as it can be while it stays close, and in (`below`, `above`]."""
    slack = min(span, abs(edge)) / 1000
    room = min(slack, edge - below) + min(slack, above - edge)
    if not 1e-290 < room < 1e290:
        return edge
    # At most one multiple of the coarser step is in reach, so none is shorter than that.
    finest = -floor(log10(room))
    for places in (finest - 1, finest):
        up, down = (10**places, 1) if places > 0 else (1, 10**-places)  # integers, to be exact
        steps = round(edge * up / down)
        near = steps * down / up
        if not below < near <= above:
            near = (steps - 1 if near > above else steps + 1) * down / up
        if below < near <= above and abs(near - edge) <= slack:
            return near
    return edge


def _depth_cuts(ordered: Floats, count: int) -> list[float]:
    """Ties stay together, and each bin aims at an equal share of what the earlier ones left."""
    cuts, taken, size = [], 0, len(ordered)
    cells: Any = ordered.data  # whose items cost less than an array's
    for bins_left in range(count, 1, -1):
        aim = taken + (size - taken) / bins_left
        value = cells[(end := ceil(aim)) - 1]
        start = end - 1
        if cells[start - 1] == value or cells[end % size] == value:
            start, end = bisect_left(cells, value), bisect_right(cells, value)
        if start > taken and (end == size or aim - start <= end - aim):
            taken = start
        elif end < size:
            taken = end
        else:
            break
        cuts.append(cells[taken])
    return cuts


def _entropy_cuts(values: Floats, classes: Ints, count: int) -> list[float]:
    """Repeatedly take the cut that gains most information, within any interval so far."""
    order = values.argsort()
    values, classes = values[order], classes[order]
    sizes = np.arange(len(values) + 1)
    n_log_n: Floats = np.log2(np.maximum(sizes, 1.0)) * sizes

    def disorder(labels: Ints) -> Floats:
        """Size times entropy, of every prefix."""
        by_class = labels.argsort(kind="stable")
        earlier = np.empty_like(by_class)
        earlier[by_class] = sizes[: len(labels)] - labels[by_class].searchsorted(labels[by_class])
        return n_log_n[1 : len(labels) + 1] - np.cumsum(n_log_n[earlier + 1] - n_log_n[earlier])

    def best_cut(start: int, stop: int) -> tuple[float, int, int, int]:
        places = np.flatnonzero(np.diff(values[start:stop]))
        if not len(places) or np.ptp(classes[start:stop]) == 0:
            return 0.0, start, start, stop
        left, right = disorder(classes[start:stop]), disorder(classes[start:stop][::-1])[::-1]
        gains = left[-1] - left[places] - right[places + 1]
        return float(gains.max()), start, start + int(places[gains.argmax()]) + 1, stop

    cuts: list[float] = []
    candidates = [best_cut(0, len(values))]
    while len(cuts) < count - 1 and (best := max(candidates))[0] > 1e-9:
        candidates.remove(best)
        _, start, place, stop = best
        cuts.append(float(values[place]))
        candidates += [best_cut(start, place), best_cut(place, stop)]
    return cuts


def _labelled(low: float, cuts: list[float], high: float) -> Intervals:
    ends = [repr(end + 0.0).removesuffix(".0") for end in (low, *cuts, high)]
    labels = [f"[{start},{stop})" for start, stop in pairwise(ends)]
    if low == -inf:
        labels[0] = "(" + labels[0][1:]
    else:
        labels[-1] = ends[-1] if ends[-2] == ends[-1] else labels[-1][:-1] + "]"
    return Intervals(cuts=cuts, labels=labels)
