"""Numbers into intervals. An interval holds its lower end, and the last one its upper end too."""

from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from filone.arrays import Floats, Ints
from filone.spec import Spec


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

    def locate(self, values: Floats) -> Ints:
        """Values beyond those seen in fitting fall into the end intervals."""
        return np.searchsorted(self.cuts, values, side="right")


def fit_intervals(values: Floats, bins: Bins, classes: Ints | None = None) -> Intervals:
    """`values` has no gaps; `classes` numbers each one's class from 0, or is −1 where unknown."""
    if bins.edges:
        cuts = sorted(set(bins.edges))
        return _labelled(-np.inf, cuts, np.inf)
    ordered = np.sort(values)
    low, high = ordered[0], ordered[-1]
    if bins.method == "width":
        steps = np.linspace(low, high, bins.count + 1)[1:-1]
        cuts = [float(f"{step:.14g}") for step in steps]
    elif bins.method == "depth":
        cuts = _depth_cuts(ordered, bins.count)
    else:
        assert classes is not None
        cuts = _entropy_cuts(values[classes >= 0], classes[classes >= 0], bins.count)

    def tidy(edge: float, rounding: str, side: Literal["left", "right"] = "left") -> float:
        place = ordered.searchsorted(edge, side)
        return _shortest(
            edge,
            rounding,
            lambda near: (
                ordered.searchsorted(near, side) == place
                and abs(near - edge) <= min(high - low, abs(edge)) / 1000
            ),
        )

    rounding = ROUND_HALF_EVEN if bins.method == "width" else ROUND_FLOOR
    cuts = sorted({tidy(cut, rounding) for cut in cuts if low < cut <= high})
    return _labelled(tidy(low, ROUND_FLOOR), cuts, tidy(high, ROUND_CEILING, "right"))


def _depth_cuts(ordered: Floats, count: int) -> list[float]:
    """Ties stay together, and each bin aims at an equal share of what the earlier ones left."""
    starts = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    cuts, taken = [], 0
    for bins_left in range(count, 1, -1):
        starts = starts[starts.searchsorted(taken, "right") :]
        if not len(starts):
            break
        aim = taken + (len(ordered) - taken) / bins_left
        after = int(starts.searchsorted(aim))
        taken = min(starts[max(after - 1, 0) : after + 1], key=lambda start: abs(start - aim))
        cuts.append(float(ordered[taken]))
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


def _shortest(number: float, rounding: str, acceptable: Callable[[float], Any]) -> float:
    for digits in range(1, 17):
        near = float(Context(digits, rounding).create_decimal(repr(float(number))))
        if acceptable(near):
            return near
    return float(number)


def _labelled(low: float, cuts: list[float], high: float) -> Intervals:
    ends = [repr(end + 0.0).removesuffix(".0") for end in (low, *cuts, high)]
    labels = [f"[{start},{stop})" for start, stop in pairwise(ends)]
    if np.isinf(low):
        labels[0] = "(" + labels[0][1:]
    else:
        labels[-1] = ends[-1] if ends[-2] == ends[-1] else labels[-1][:-1] + "]"
    return Intervals(cuts=cuts, labels=labels)
