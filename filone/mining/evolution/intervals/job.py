"""Evolves one itemset after another, each on the rows that the earlier ones have marked."""

from typing import Any

import numpy as np

from filone.arrays import Int32s
from filone.data.ordered import Ordered
from filone.mining.algorithm import Result, Source
from filone.mining.context import Context
from filone.mining.evolution.archipelago import Blueprint
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.gar import GarParams
from filone.mining.evolution.intervals.boxes import Boxes
from filone.mining.evolution.intervals.goal import goal_of
from filone.mining.evolution.intervals.report import Found


def species_of(
    source: Source[Ordered], params: GarParams, fields: dict[str, Any], context: Context
) -> Boxes:
    goal, _ = goal_of(source.whole(), params, source.input.target)
    earlier = [np.array(box, np.int32) for box in fields["earlier"]]
    return Boxes(source.whole(), goal, earlier, params, context.threads)


def mine(source: Source[Ordered], params: GarParams, context: Context) -> Result:
    data, runs = source.whole(), params.max_itemsets
    goal, sides = goal_of(data, params, source.input.target)
    evolution = Evolution(params, context.stage(0, 0.95), data.columns.known)
    boxes: list[Int32s] = []
    fitness = []
    while True:
        species = Boxes(data, goal, boxes, params, context.threads)
        unmarked, run = len(species.unmarked()), len(boxes)
        if run == runs or not unmarked:
            break
        blueprint = Blueprint(species_of, source, {"earlier": [box.tolist() for box in boxes]})
        best = evolution.run(species, run, (run / runs, (run + 1) / runs), blueprint).best
        if not best.legal[0]:
            break
        boxes.append(best.genomes[0][0])
        fitness.append(float(best.fitness[0]))
    found = Found(data, goal, boxes, fitness, source.input.target)
    summary = {"coverage": 1 - unmarked / len(data), **evolution.summary()}
    return found.result(params, sides, summary, evolution.history(), context.stage(0.95, 1))
