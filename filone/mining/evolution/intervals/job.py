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
from filone.mining.evolution.intervals.sample import Sample
from filone.mining.evolution.population import Scored

LAST_GENERATIONS = 10  # on all rows, after a run on a sample


def species_of(
    source: Source[Ordered], params: GarParams, fields: dict[str, Any], context: Context
) -> Boxes:
    goal, _ = goal_of(source.whole(), params, source.input.target)
    sample = Sample.of(source.whole(), goal.min_count, fields["seed"])
    goal = sample.goal_for(goal)._replace(min_lift=fields["min_lift"])
    earlier = [np.array(box, np.int32) for box in fields["earlier"]]
    return Boxes(sample.data, goal, earlier, params, context.threads)


class Search:
    """The runs that find one box after another."""

    def __init__(
        self, source: Source[Ordered], params: GarParams, min_count: int, context: Context
    ) -> None:
        self._source, self._params, self._context = source, params, context
        self.evolution = Evolution(params, context.stage(0, 0.95), source.whole().columns.known)
        self._sample = Sample.of(source.whole(), min_count, context.seed)
        self._numbers = count()

    def best(self, goal: Goal, earlier: list[Int32s], share: tuple[float, float]) -> Scored | None:
        """The next box, unless every row of the sample is marked."""
        sample, params, threads = self._sample, self._params, self._context.threads
        marking = sample.boxes_for(earlier)
        species = Boxes(sample.data, sample.goal_for(goal), marking, params, threads)
        if not len(species.unmarked()):
            return None
        fields = {"earlier": [box.tolist() for box in marking], "min_lift": goal.min_lift}
        blueprint = Blueprint(species_of, self._source, fields | {"seed": self._context.seed})
        if sample.is_whole:
            return self.evolution.run(species, next(self._numbers), share, blueprint).best
        start, stop = share
        middle = (start + stop) / 2
        outcome = self.evolution.run(species, next(self._numbers), (start, middle), blueprint)
        founders = sample.in_whole(Scored.joined(*outcome).genomes)
        species = Boxes(sample.whole, goal, earlier, params, threads, founders)
        return self.evolution.run(
            species, next(self._numbers), (middle, stop), generations=LAST_GENERATIONS
        ).best


def mine(source: Source[Ordered], params: GarParams, context: Context) -> Result:
    data, runs = source.whole(), params.max_itemsets
    goal, sides = goal_of(data, params, source.input.target)
    search = Search(source, params, goal.min_count, context)
    boxes: list[Int32s] = []
    fitness, if_empty = [], ""
    for run in count():
        best = search.best(goal, boxes, (run / runs, (run + 1) / runs)) if run < runs else None
        if best is None:
            break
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
    evolution = search.evolution
    summary = {"coverage": _covered(data, boxes) / len(data), **evolution.summary()}
    return found.result(params, sides, summary, evolution.history(), context.stage(0.95, 1))


def _covered(data: Ordered, boxes: list[Int32s]) -> int:
    return int(np.bitwise_count(np.bitwise_or.reduce(covers_of(data, boxes))).sum())


def _why_nothing(data: Ordered, goal: Goal, nearest: Int32s) -> str:
    """From the box that came nearest to being legal."""
    covered = _covered(data, [nearest])
    if np.count_nonzero(nearest[:, 1]) >= goal.shortest and 0 < covered < goal.min_count:
        return (
            f"No itemset was found. The nearest holds {covered:,} rows, a support of "
            f"{covered / len(data):.3g}. Lower min_support below that, or lower amplitude_factor."
        )
    return (
        "No itemset was found. Lower min_support or amplitude_factor, loosen the constraints, or "
        "give at least two columns that vary."
    )
