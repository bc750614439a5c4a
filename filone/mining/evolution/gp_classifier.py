"""`gp_classifier`: formulas evolved by genetic programming, read as classes in one of five ways."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Literal, Self

import pyarrow as pa
from pydantic import Field, model_validator

from filone.data.input import Input
from filone.data.labelled import LABELLED, MAX_ROWS, Labelled
from filone.data.selection import listed
from filone.errors import InvalidError, suggestion
from filone.mining.algorithm import Algorithm, Facts, ModelFacts, Predictor
from filone.mining.classification.classifier import Classifier, Fitted
from filone.mining.classification.evaluation import Evaluation
from filone.mining.classification.job import classify
from filone.mining.classification.prediction import class_predictor
from filone.mining.context import Context, Parcel
from filone.mining.evolution.params import (
    Crossing,
    Elitism,
    Generations,
    Population,
    Rate,
    TournamentSize,
)
from filone.mining.summaries import ProgramsSummary
from filone.tables.table import Table

NODES_A_CLASS, MOST_NODES = 25, 300  # for the default size limit
FEWEST_GENERATIONS, MOST_GENERATIONS, ALL_GENERATIONS = 5, 50, 400  # by default
FEWEST_ROWS, MOST_ROWS = 1024, 8192  # of the default sample, where constants are tuned
ROWS_BY_NODES = MOST_ROWS * 2 * NODES_A_CLASS  # its rows times the most nodes of all programs
UNTUNED_ROWS, POOLED_ROWS = 25_000, 100_000
BYTES_A_NODE = 4 * 24  # a population is held four times over while it is replaced

Method = Literal[
    "binary_decomposition",
    "static_range",
    "dynamic_range",
    "class_enumeration",
    "evidence_accumulation",
]
Cut = Annotated[float, Field(ge=-1e15, le=1e15)]


class GpClassifierParams(Classifier, Crossing):
    method: Method = Field("binary_decomposition", description="How outputs become classes.")
    max_size: int | None = Field(
        None,
        ge=3,
        le=2000,
        description=f"The most nodes in a program. By default {NODES_A_CLASS} for each class that "
        f"it tells apart, up to {MOST_NODES}.",
    )
    max_depth: int = Field(17, ge=1, le=50, description="Of a program, while it evolves.")
    initial_depth: int = Field(6, ge=1, le=50, description="The most in the first generation.")
    ranges: list[Cut] | dict[str, tuple[Cut | None, Cut | None]] | None = Field(
        None,
        description="For `static_range`: the outputs at which one class gives way to the next, in "
        "class order; or each class's [low, high]. By default, unit intervals around zero.",
    )
    fitness: Literal["log_loss", "errors"] = Field(
        "log_loss",
        description="What evolution reduces. `dynamic_range` and `class_enumeration` always count "
        "errors.",
    )
    parsimony: float = Field(
        1.0, ge=0, le=1e6, description="The log loss that a node must save. An error is worth 3."
    )
    tuning_rate: Rate = Field(
        1.0, description="The share of new programs whose constants are fitted to the rows."
    )
    seeds: bool = Field(
        True,
        description="Whether the first generation of `binary_decomposition` and `static_range` "
        "includes sums built a term at a time. Without tuning it never does.",
    )
    sample: int | None = Field(
        None,
        ge=100,
        le=MAX_ROWS,
        description="The most rows that a program is evolved on. By default some thousands, and "
        f"fewer for more classes. The winner is fitted to {POOLED_ROWS:,}, or this many if more.",
    )
    population: Population = 500
    generations: Generations | None = Field(  # type: ignore[assignment]
        None,
        description=f"The most for each program. By default {MOST_GENERATIONS}; fewer if that "
        f"makes over {ALL_GENERATIONS} for all programs, but at least {FEWEST_GENERATIONS}.",
    )
    elitism: Elitism = 0.1
    tournament_size: TournamentSize = 5
    crossover: Literal["subtree"] = Field("subtree", description="How parents are mixed.")
    mutation_rate: Rate = Field(0.8, description="The share of children that are mutated, once.")

    @model_validator(mode="after")
    def _ranges_follow_on(self) -> Self:
        if self.ranges is not None and self.method != "static_range":
            raise ValueError("`ranges` is only for the method 'static_range'; leave it out")
        if isinstance(self.ranges, dict):
            for (below, (_, high)), (above, (low, _)) in pairwise(_ascending(self.ranges)):
                if high is None or high != low:
                    raise ValueError(
                        f"the range of '{above}' must begin where that of '{below}' ends"
                    )
        spans = self.ranges.values() if isinstance(self.ranges, dict) else pairwise(self._cuts())
        if any(low is not None and high is not None and low >= high for low, high in spans):
            raise ValueError("`ranges` must increase, so that no class's is empty")
        return self

    def adapted(self, spec: Input, models: Mapping[str, ModelFacts]) -> Input:
        return spec.model_copy(update={"missing": spec.missing or "impute"})

    def check(self, facts: Facts) -> None:
        if facts.input.scale != "none":
            facts.warn("input.scale was not applied: programs scale each column for themselves.")
        target = next(c for c in facts.profile.columns if c.name == facts.input.target)
        keeps_all = not facts.input.where and facts.input.missing != "drop"
        if keeps_all and target.type == "category" and target.distinct == len(target.commonest):
            self.static_ranges([str(known.value) for known in target.commonest])
        nodes = self.population * self.islands * self.size_limit(target.distinct)
        if nodes * BYTES_A_NODE > facts.max_bytes:
            raise InvalidError(
                f"params.population: its programs would take {nodes * BYTES_A_NODE >> 20:,} MB, "
                f"and the job may use {facts.max_bytes >> 20:,}. Lower it, `islands` or `max_size`."
            )

    def size_limit(self, classes: int) -> int:
        classes = 2 if self.method == "binary_decomposition" else max(classes, 2)
        return self.max_size or min(NODES_A_CLASS * classes, MOST_NODES)

    def generation_limit(self, classes: int) -> int:
        share = ALL_GENERATIONS // self._programs(classes)
        return self.generations or min(max(share, FEWEST_GENERATIONS), MOST_GENERATIONS)

    def searched_rows(self, classes: int) -> int:
        """Few will do to find a formula's shape, if its constants are then fitted to them all."""
        if not self.tuning_rate or self.method in ("dynamic_range", "class_enumeration"):
            return self.sample or UNTUNED_ROWS
        share = ROWS_BY_NODES // (self._programs(classes) * self.size_limit(classes))
        return self.sample or min(max(share, FEWEST_ROWS), MOST_ROWS)

    def _programs(self, classes: int) -> int:
        return max(classes - 1, 1) if self.method == "binary_decomposition" else 1

    @property
    def pooled_rows(self) -> int:
        return max(self.sample or 0, POOLED_ROWS)

    def static_ranges(self, labels: list[str]) -> tuple[list[int], list[float]]:
        """The classes from the lowest outputs up, and the cuts between them."""
        order = list(range(len(labels)))
        if self.ranges is None:
            return order, [place - len(labels) / 2 for place in order[1:]]
        if isinstance(self.ranges, dict):
            for label in self.ranges.keys() - labels:
                raise InvalidError(
                    f"params.ranges: there is no class '{label}'. {suggestion(label, labels)}"
                )
            if lacking := [label for label in labels if label not in self.ranges]:
                raise InvalidError(f"params.ranges: give one for {listed(lacking)} too.")
            order = [labels.index(label) for label, _ in _ascending(self.ranges)]
        elif len(self.ranges) != len(labels) - 1:
            raise InvalidError(
                f"params.ranges: {len(labels)} classes take {len(labels) - 1} cuts between them, "
                f"not {len(self.ranges)}."
            )
        return order, self._cuts()

    def _cuts(self) -> list[float]:
        if isinstance(self.ranges, dict):
            return [low or 0.0 for _, (low, _) in _ascending(self.ranges)[1:]]
        return self.ranges or []

    def fit(self, training: Labelled, context: Context) -> Fitted:
        from filone.mining.evolution.programs.fitting import fit_programs

        return fit_programs(training, self, context)


Range = tuple[float | None, float | None]


def _ascending(ranges: dict[str, Range]) -> list[tuple[str, Range]]:
    return sorted(ranges.items(), key=lambda item: (item[1][0] is not None, item[1][0]))


def predictor(learned: Parcel, _: Mapping[str, Table]) -> Predictor:
    from filone.mining.evolution.programs.model import ProgramModel

    rules = Table.of(pa.table({"text": learned.fields["rules"]}))
    return class_predictor(learned, {"rules": rules}, ProgramModel.of(learned).decide)


_BRIEF = {"population": 20, "generations": 3}

ALGORITHM = Algorithm(
    name="gp_classifier",
    description="Short formulas that predict a class, evolved by genetic programming.",
    params=GpClassifierParams,
    form=LABELLED,
    run=classify,
    summary=ProgramsSummary,
    examples=[
        {"method": "binary_decomposition", "population": 100, "generations": 10},
        {"method": "dynamic_range", **_BRIEF},
        {"method": "class_enumeration", **_BRIEF},
    ],
    predictor=predictor,
    sections={"evaluation": Evaluation},
)
