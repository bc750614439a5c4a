"""The parameters that every evolutionary algorithm takes.

An algorithm changes a default by repeating the field: `population: Population = 500`.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from filone.mining.algorithm import Params

MOST = 100_000  # individuals on an island

Population = Annotated[int, Field(ge=2, le=MOST, description="Individuals on each island.")]
Generations = Annotated[int, Field(ge=1, le=1_000_000, description="The most in one run.")]
Stall = Annotated[
    int | None,
    Field(ge=1, le=1_000_000, description="Stop after this many generations with no better best."),
]
Selection = Annotated[
    Literal["roulette", "tournament", "rank"], Field(description="How parents are chosen.")
]
TournamentSize = Annotated[int, Field(ge=1, le=100, description="Draws, of which the best wins.")]
Elitism = Annotated[
    Annotated[int, Field(ge=0, le=MOST)] | Annotated[float, Field(gt=0, lt=1)],
    Field(description="The best that survive unchanged: a count, or below 1 a share."),
]
Rate = Annotated[float, Field(ge=0, le=1)]
CrossoverRate = Annotated[Rate, Field(description="The share of children that have two parents.")]
StringCrossover = Annotated[
    Literal["one_point", "two_point", "uniform"], Field(description="How parents' genes are mixed.")
]


class Evolving(Params):
    """Each algorithm adds `mutation_rate`, which only it can explain."""

    population: Population = 100
    generations: Generations = 100
    stall: Stall = None
    time_budget: float | None = Field(
        None,
        gt=0,
        le=1e6,
        description="Seconds of evolution for one model. The result then depends on the machine.",
    )
    selection: Selection = "tournament"
    tournament_size: TournamentSize = 3
    rank_pressure: float = Field(
        1.5, ge=1, le=2, description="How many times the mean chance rank selection gives the best."
    )
    replacement: Literal["generational", "steady_state"] = Field(
        "generational",
        description="Replace all but the elite at once, or the worst few at a time until as many "
        "children have been born.",
    )
    replaced: int = Field(2, ge=1, le=MOST, description="The worst few of a steady-state step.")
    elitism: Elitism = 1
    islands: int = Field(1, ge=1, le=64, description="Populations that evolve side by side.")
    migration_interval: int = Field(
        10, ge=1, le=1_000_000, description="Generations between migrations."
    )
    migrants: int = Field(
        2, ge=0, le=MOST, description="The best of an island, which replace the next one's worst."
    )

    @property
    def elite(self) -> int:
        if 0 < self.elitism < 1:
            return min(max(round(self.elitism * self.population), 1), self.population - 1)
        return int(self.elitism)

    @property
    def crossed_share(self) -> float:
        return 0

    @model_validator(mode="after")
    def _leave_room_for_children(self) -> Self:
        if self.elite >= self.population:
            raise ValueError(f"`elitism` must be below the `population` of {self.population}")
        room = self.population - max(self.elite, 1)
        if self.islands > 1 and self.migrants > room:
            if "migrants" not in self.model_fields_set:
                self.migrants = room
                return self
            raise ValueError(
                f"{self.migrants} `migrants` would replace the elite of a `population` of "
                f"{self.population}; send at most {room}"
            )
        return self


class Crossing(Evolving):
    """Each algorithm adds `crossover`, with the kinds that its genome allows."""

    crossover_rate: CrossoverRate = 0.9

    @property
    def crossed_share(self) -> float:
        return self.crossover_rate
