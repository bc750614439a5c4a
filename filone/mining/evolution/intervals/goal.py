"""What GAR looks for: the parameters and constraints, by column and value."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Bools, Floats, Ints
from filone.data.baskets import Census
from filone.data.ordered import Ordered
from filone.mining.associations.constraints import Focus, SideLimits, side_limits
from filone.mining.associations.params import least_count
from filone.mining.evolution.gar import GarParams
from filone.mining.evolution.intervals.pairs import Pairs


class Goal(NamedTuple):
    """A kind is a numeric column, or one value of another column: what a constraint can name."""

    first_kind: Ints  # by column
    is_numeric: Bools  # by column
    caps: Floats  # by column, half the widest interval; halves cannot overflow
    category_amplitude: Floats  # by column
    pairs: Pairs
    usable: Bools  # by kind
    groups: Ints  # by kind, a bit for each required group that it is in
    required: int
    min_count: int
    shortest: int
    longest: int
    max_overlap: float
    min_lift: float  # between each item and the rest
    weights: tuple[float, float, float]  # marked, amplitude, attributes


def goal_of(
    data: Ordered, params: GarParams, target: str | None
) -> tuple[Goal, tuple[SideLimits, SideLimits]]:
    """Also what each side of a rule must be like, by kind."""
    values, known = data.columns.values, data.columns.known
    min_count = params.min_count or least_count(params.min_support or 0, len(data))
    kinds = _kinds(data)
    left, right = side_limits(params, kinds)
    first_kind = np.cumsum([0, *map(len, kinds.items_by_column.values())])
    if target is not None:
        left.allowed[first_kind[-2] :] = False
    focus = Focus.of(params, left, right)
    halves = np.array(
        [c[n - 1] / 2 - c[0] / 2 if n else 0 for c, n in zip(values, known, strict=True)]
    )
    is_numeric = np.array([feature.labels is None for feature in data.features])
    varies = np.repeat(is_numeric & (halves > 0), np.diff(first_kind))
    sides = params.antecedent.min_length + params.consequent.min_length
    goal = Goal(
        first_kind,
        is_numeric,
        halves / params.amplitude_factor,
        np.minimum(params.amplitude_factor / np.maximum(np.diff(first_kind), 1), 1),
        Pairs.of(data.columns),
        focus.allowed & (kinds.counts >= min_count) & (varies | (kinds.counts < len(data))),
        (focus.groups << np.arange(len(focus.groups))[:, None]).sum(axis=0),
        (1 << len(focus.groups)) - 1,
        min_count,
        min(sides, params.longest),
        params.longest,
        params.max_overlap,
        params.min_interval_lift,
        (params.marked_weight, params.amplitude_weight, params.attributes_weight),
    )
    return goal, (left, right)


def _kinds(data: Ordered) -> Census:
    names, counts = {}, []
    for feature, values, known in zip(
        data.features, data.columns.values, data.columns.known, strict=True
    ):
        if feature.labels is None:
            names[feature.name] = pa.array([f"{feature.name}=[low,high]"])
            counts.append(np.array([known]))
        else:
            items = [f"{feature.name}={label}" for label in feature.labels]
            names[feature.name] = pa.array(items, pa.string())
            counts.append(np.diff(values.searchsorted(np.arange(len(items) + 1))))
    every = pa.concat_arrays(list(names.values()))
    return Census(len(data), every, np.concatenate(counts), items_by_column=names)
