"""The course of an evolution: found islands, advance and mix them, stop, and tell what happened."""

import math
import time
import zlib
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from filone.mining.algorithm import Preview
from filone.mining.context import Context, Fitness
from filone.mining.evolution.archipelago import Blueprint, advance, advance_elsewhere, migrate
from filone.mining.evolution.checkpoint import Checkpoint
from filone.mining.evolution.island import Island
from filone.mining.evolution.params import Evolving
from filone.mining.evolution.population import Scored
from filone.mining.evolution.species import Species
from filone.tables.table import Table

WORTH_A_WORKER = 0.05  # seconds that an island takes between migrations
HISTORY_PREVIEW = {"history": Preview("-generation")}
ENDINGS = ("stall", "generations", "time_budget")  # of several runs, the later one is told


class Outcome(NamedTuple):
    best: Scored  # the one best ever seen
    last: Scored  # the last generation of every island, the best first


class _Log(NamedTuple):
    histories: list[NDArray[np.float64]]  # by island: generation, best, mean
    evaluations: int
    ending: str


class Evolution:
    """All the runs that make one model. They share the time budget and the `history` table.

    `data` and `name` tell its checkpoints from those of the job's other models: folds, or other k.
    """

    def __init__(
        self, params: Evolving, context: Context, data: NDArray[Any], name: str = ""
    ) -> None:
        self._params, self._context = params, context
        self._name = name
        if context.checkpoints:
            self._name += f"-{zlib.crc32(np.ascontiguousarray(data).data):x}"
        self._began = time.monotonic()
        self._logs: dict[int, _Log] = {}

    def run(
        self,
        species: Species,
        number: int = 0,
        share: tuple[float, float] = (0, 1),
        blueprint: Blueprint | None = None,
        generations: int | None = None,
    ) -> Outcome:
        """`number` seeds the run and names it in `history`; runs may go on side by side.

        `share` is its stretch of the progress and of the time budget. Only with a `blueprint` can
        its islands leave this worker. `generations` may cut the run shorter than usual.
        """
        params, context = self._params, self._context.stage(*share)
        if generations and generations < params.generations:
            params = params.model_copy(update={"generations": generations})
        budget = params.time_budget or math.inf
        deadline = self._began + share[1] * budget
        checkpoint = Checkpoint(context.checkpoints, f"{self._name}-{number}")
        began = time.monotonic()
        islands = checkpoint.restore() or context.threads.map(
            lambda island: Island.found(
                species, params, [context.seed, number, island], self._began + budget
            ),
            range(params.islands),
        )
        stride = params.migration_interval if params.islands > 1 else 1
        pace = (time.monotonic() - began) * stride
        while not (ending := _ending(islands, params, deadline)):
            _report(islands, species, params, context)
            began, until = time.monotonic(), min(islands[0].generation + stride, params.generations)
            if blueprint and context.workers and 1 < len(islands) < pace / WORTH_A_WORKER:
                quiet = replace(context, progress=lambda *_: None)
                islands = advance_elsewhere(islands, blueprint, params, until, deadline, quiet)
            else:
                step = partial(
                    advance, species=species, params=params, until=until, deadline=deadline
                )
                islands = context.threads.map(step, islands)
                pace = time.monotonic() - began
            if len(islands) > 1 and until < params.generations:
                migrate(islands, species, params)
            checkpoint.offer(islands, last=False)
        checkpoint.offer(islands, last=True)
        _report(islands, species, params, context)
        self._logs[number] = _log(islands, species, ending)
        last = Scored.joined(*(island.people for island in islands)).ranked()
        return Outcome(_leader(islands).best, last)

    def has_time(self) -> bool:
        return time.monotonic() < self._began + (self._params.time_budget or math.inf)

    def summary(self) -> dict[str, Any]:
        logs = self._logs.values()
        return {
            "generations": sum(max(map(len, log.histories)) - 1 for log in logs),
            "evaluations": sum(log.evaluations for log in logs),
            "stopped_by": max((log.ending for log in logs), key=ENDINGS.index, default=None),
        }

    def history(self) -> Table:
        """Thinned evenly if it would be too long for a result."""
        parts = [
            np.column_stack([np.full((len(history), 2), (run, island)), history])
            for run, log in sorted(self._logs.items())
            for island, history in enumerate(log.histories)
        ]
        stride = max(-(-sum(map(len, parts)) // self._context.max_rows), 1)
        rows = np.concatenate([np.empty((0, 5)), *parts])[::-stride][::-1]
        counts = dict(
            zip(("run", "island", "generation"), rows.T[:3].astype(np.int32), strict=True)
        )
        return Table.of(pa.table(counts | {"best": rows[:, 3], "mean": rows[:, 4]}))


def _ending(islands: list[Island], params: Evolving, deadline: float) -> str | None:
    generation, merit = min(island.generation for island in islands), _leader(islands).best.merit
    improved = min(island.improved for island in islands if island.best.merit == merit)
    if generation >= params.generations:
        return "generations"
    if params.stall and generation - improved >= params.stall:
        return "stall"
    return "time_budget" if time.monotonic() >= deadline else None


def _leader(islands: list[Island]) -> Island:
    return max(islands, key=lambda island: island.best.merit)


def _log(islands: list[Island], species: Species, ending: str) -> _Log:
    signs = np.array([1, -1, -1] if species.minimises else [1, 1, 1])
    histories = [np.array(island.history) * signs + 0.0 for island in islands]  # no negative zero
    return _Log(histories, sum(island.evaluations for island in islands), ending)


def _report(islands: list[Island], species: Species, params: Evolving, context: Context) -> None:
    sign, leader = -1 if species.minimises else 1, _leader(islands)
    best = sign * float(leader.best.fitness[0])
    mean = sign * sum(island.history[-1][2] for island in islands) / len(islands)
    context.fitness(Fitness(leader.generation, best, mean))
    context.progress(
        leader.generation / params.generations,
        f"Generation {leader.generation}: best {best:.6g}, mean {mean:.6g}",
    )
