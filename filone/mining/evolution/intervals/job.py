"""Evolves one itemset after another, each on the rows that the earlier ones have marked."""

from itertools import count
from typing import Any

import numpy as np

from filone.arrays import Int32s
from filone.data.ordered import Ordered
from filone.mining.algorithm import Result, Source
from filone.mining.context import Context
from filone.mining.evolution.archipelago import Blueprint
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.gar import GarParams
from filone.mining.evolution.intervals.boxes import Boxes, covers_of
from filone.mining.evolution.intervals.goal import Goal, goal_of
from filone.mining.evolution.intervals.report import Found


def species_of(
    source: Source[Ordered], params: GarParams, fields: dict[str, Any], context: Context
) -> Boxes:
    goal, _ = goal_of(source.whole(), params, source.input.target)
    goal = goal._replace(min_lift=fields["min_lift"])
    earlier = [np.array(box, np.int32) for box in fields["earlier"]]
    return Boxes(source.whole(), goal, earlier, params, context.threads)


def mine(source: Source[Ordered], params: GarParams, context: Context) -> Result:
    data, runs = source.whole(), params.max_itemsets
    goal, sides = goal_of(data, params, source.input.target)
    evolution = Evolution(params, context.stage(0, 0.95), data.columns.known)
    boxes: list[Int32s] = []
    fitness, if_empty = [], ""
    for run in count():
        species = Boxes(data, goal, boxes, params, context.threads)
        unmarked = len(species.unmarked())
        if run == runs or not unmarked:
            break
        fields = {"earlier": [box.tolist() for box in boxes], "min_lift": goal.min_lift}
        blueprint = Blueprint(species_of, source, fields)
        best = evolution.run(species, run, (run / runs, (run + 1) / runs), blueprint).best
        if best.legal[0]:
            boxes.append(best.genomes[0][0])
            fitness.append(float(best.fitness[0]))
        elif boxes:
            break
        elif goal.min_lift:
            goal, runs = goal._replace(min_lift=0.0), runs + 1
        else:
            if_empty = _why_nothing(data, goal, best.genomes[0][0])
            break
    if boxes and runs > params.max_itemsets:
        context.warn(
            f"No itemset was found with a min_interval_lift of {params.min_interval_lift:g}, so "
            "these are frequent, but their items may be unrelated. To look for rarer patterns, "
            "lower min_support."
        )
    found = Found(data, goal, boxes, fitness, source.input.target, if_empty)
    summary = {"coverage": 1 - unmarked / len(data), **evolution.summary()}
    return found.result(params, sides, summary, evolution.history(), context.stage(0.95, 1))


def _why_nothing(data: Ordered, goal: Goal, nearest: Int32s) -> str:
    """From the box that came nearest to being legal."""
    covered = int(np.bitwise_count(covers_of(data, [nearest])).sum())
    if np.count_nonzero(nearest[:, 1]) >= goal.shortest and 0 < covered < goal.min_count:
        return (
            f"No itemset was found. The nearest holds {covered:,} rows, a support of "
            f"{covered / len(data):.3g}. Lower min_support below that, or lower amplitude_factor."
        )
    return (
        "No itemset was found. Lower min_support or amplitude_factor, loosen the constraints, or "
        "give at least two columns that vary."
    )
