"""How boxes of intervals are made, mutated and scored."""

import numpy as np
from numpy.random import Generator

from filone.arrays import Bools, Floats, Int32s, Ints, Words
from filone.data.ordered import Sorted
from filone.mining.compiled.bits import intersect
from filone.mining.compiled.kernel import kernel
from filone.mining.evolution.intervals.covers import (
    FIRST_INTERVAL,
    cover,
    least_lift,
    some_row,
    span,
    tighten,
)
from filone.mining.evolution.intervals.goal import Goal
from filone.mining.evolution.species import NO_FATHER

COVER, SPARE, MARKED, EARLIER = range(4)  # the rows of a scorer's bitsets
ADD, DROP = 0.2, 0.1  # shares of mutations; the rest move bounds
ANY = -1  # column
LONGEST_MOVE = 0.3  # as a share of the rows; the shortest is one value


@kernel
def kind_of(columns: Sorted, goal: Goal, column: int, place: int) -> int:
    value = 0 if goal.is_numeric[column] else int(columns.values[column, place])
    return int(goal.first_kind[column] + value)


@kernel
def create(
    columns: Sorted, goal: Goal, boxes: Int32s, rows: Ints, pairs: Ints, random: Generator
) -> None:
    """Each box lies around its row. The first few start with the columns in `pairs`."""
    most = min(goal.longest, boxes.shape[1])
    for one in range(len(boxes)):
        for held in range(goal.shortest + int(random.random() ** 2 * (most - goal.shortest + 1))):
            wanted = pairs[one, held] if one < len(pairs) and held < 2 else ANY
            _add(columns, goal, boxes[one], rows[one], wanted, random)


@kernel
def _add(
    columns: Sorted, goal: Goal, box: Int32s, row: int, wanted: int, random: Generator
) -> None:
    """An interval around the row's value, in a column that the box lacks: `wanted`, if it can."""
    chosen, seen = -1, 0
    for column in range(len(box)):
        place = columns.places[column, row]
        is_open = not box[column, 1] and place < columns.known[column]
        if is_open and goal.usable[kind_of(columns, goal, column, place)]:
            seen += 1
            chosen = column if column == wanted or random.random() * seen < 1 else chosen
            if column == wanted:
                break
    if chosen >= 0:
        values = columns.values[chosen, : columns.known[chosen]]
        value = values[columns.places[chosen, row]]
        reach = goal.caps[chosen] * 2 * goal.is_numeric[chosen]
        span(values, value - reach * random.random(), value + reach * random.random(), box[chosen])


@kernel
def cross(parents: Int32s, fathers: Ints, paternal: Bools, boxes: Int32s) -> None:
    """Each box starts as its mother, and keeps her columns."""
    for one in range(len(boxes)):
        box, his = boxes[one], parents[fathers[one]]
        for column in range(len(box) if fathers[one] != NO_FATHER else 0):
            if box[column, 1] and his[column, 1] and paternal[one, column]:
                box[column, 0], box[column, 1] = his[column, 0], his[column, 1]


@kernel
def forget_changed(parents: Int32s, mothers: Ints, boxes: Int32s, fitness: Floats) -> None:
    """Only a box that is still its mother keeps her fitness."""
    for one in range(len(boxes)):
        own, hers, changes = boxes[one].reshape(-1), parents[mothers[one]].reshape(-1), 0
        for bound in range(len(own)):
            changes |= own[bound] ^ hers[bound]
        if changes:
            fitness[one] = np.nan


@kernel
def mutate(
    columns: Sorted, goal: Goal, boxes: Int32s, rows: Ints, chosen: Bools, random: Generator
) -> None:
    """`rows` has one that each box covers, or lay around."""
    held = np.empty(boxes.shape[1], np.int64)
    for one in range(len(boxes)):
        box, length, way = boxes[one], 0, random.random()
        for column in range(len(box) if chosen[one] else 0):
            held[length] = column
            length += box[column, 1] > 0
        if not length:
            continue
        column = held[int(random.random() * length)]
        is_addable = length < min(goal.longest, len(box))
        if way < ADD and is_addable:
            _add(columns, goal, box, rows[one], ANY, random)
        elif way < ADD + DROP or not goal.is_numeric[column]:
            box[column] = 0
            if length <= goal.shortest or random.random() < 0.5:
                _add(columns, goal, box, rows[one], ANY, random)
        else:
            _move(columns.values[column, : columns.known[column]], box[column], random)


@kernel
def _move(values: Floats, interval: Int32s, random: Generator) -> None:
    """Either bound or both, by places rather than amounts, so that skew does not matter."""
    low, last, way = interval[0], interval[1] - 1, random.random()
    distance = int(max(LONGEST_MOVE * len(values), 2) ** random.random())
    outwards = random.random() < 0.5
    if way < 0.6:
        low = low - distance if outwards else _past(values, low, distance)
    if way >= 0.4:
        outwards ^= 0.5 <= way < 0.6  # shifts the interval
        last = last + distance if outwards else _past(values, last, -distance)
    low, last = min(max(low, 0), len(values) - 1), min(max(last, 0), len(values) - 1)
    span(values, values[min(low, last)], values[max(low, last)], interval)


@kernel
def _past(values: Floats, place: int, distance: int) -> int:
    """At least that far, and far enough to leave the value at `place`."""
    end = place + distance
    while 0 <= end < len(values) and values[end] == values[place]:
        end += 1 if distance > 0 else -1
    return end


@kernel
def score(
    columns: Sorted,
    goal: Goal,
    bitsets: Words,
    boxes: Int32s,
    fitness: Floats,
    legal: Bools,
    rows: Ints,
) -> None:
    """Of the boxes whose fitness is NaN. An illegal one scores by how near it is to being legal."""
    size, (marked_weight, amplitude_weight, attributes_weight) = columns.rows.shape[1], goal.weights
    sizes = [intersect(bitsets, n, n, bitsets, SPARE) for n in range(len(bitsets))]
    scratch = np.empty((FIRST_INTERVAL + goal.longest, bitsets.shape[1]), np.uint64)
    for one in range(len(boxes)):
        if not np.isnan(fitness[one]):
            continue
        box, covered, marked = boxes[one], 0, 0
        if box.max():
            cover(columns, box, bitsets[COVER])
            covered = intersect(bitsets, COVER, COVER, bitsets, SPARE)
        if covered:
            tighten(columns, box, bitsets[COVER])
            rows[one] = some_row(bitsets[COVER], covered)
            marked = intersect(bitsets, COVER, MARKED, bitsets, SPARE)
        length, amplitude, fault = _shape(columns, goal, box)
        fault += max(1 - covered / goal.min_count, 0) + (marked == covered) / size
        for earlier in range(EARLIER, len(bitsets) if marked > goal.max_overlap * covered else 0):
            shared = intersect(bitsets, COVER, earlier, bitsets, SPARE)
            fault += max(shared / (covered + sizes[earlier] - shared) - goal.max_overlap, 0)
        if goal.min_lift and length > 1 and covered:
            fault += max(1 - least_lift(columns, box, scratch) / goal.min_lift, 0)
        legal[one] = fault == 0
        fitness[one] = -marked_weight - amplitude_weight - fault
        if legal[one]:
            fitness[one] = (
                (covered - marked_weight * marked) / size
                - amplitude_weight * amplitude / length
                + attributes_weight * length / len(box)
            )


@kernel
def _shape(columns: Sorted, goal: Goal, box: Int32s) -> tuple[int, float, float]:
    """The number of intervals, their total width in caps, and how far that is from legal."""
    length, amplitude, fault, groups = 0, 0.0, 0.0, 0
    for column in range(len(box)):
        low, high = box[column, 0], box[column, 1]
        if high:
            length += 1
            groups |= goal.groups[kind_of(columns, goal, column, low)]
            half = columns.values[column, high - 1] / 2 - columns.values[column, low] / 2
            width = half / goal.caps[column] if half else 0
            amplitude += width if goal.is_numeric[column] else goal.category_amplitude[column]
            fault += max(width - 1, 0) + (high - low == columns.rows.shape[1])
    return length, amplitude, fault + (groups != goal.required) + max(goal.shortest - length, 0)
