"""One population, advanced a generation at a time."""

import math
import time
from dataclasses import dataclass, field

import numpy as np
from numpy.random import SFC64, Generator

from filone.arrays import Ints
from filone.mining.context import Parcel
from filone.mining.evolution import selection
from filone.mining.evolution.params import Evolving
from filone.mining.evolution.population import Scored
from filone.mining.evolution.species import NO_FATHER, Species

FIRST_LOT = 2


@dataclass
class Island:
    people: Scored  # the best first
    best: Scored  # the one best that has ever lived here
    random: Generator
    lowest: float  # fitness ever seen
    evaluations: int
    generation: int = 0
    improved: int = 0  # the generation that `best` is from
    history: list[tuple[int, float, float]] = field(default_factory=list)  # generation, best, mean

    @classmethod
    def found(
        cls, species: Species, params: Evolving, seed: list[int], deadline: float = math.inf
    ) -> "Island":
        """With a deadline, in lots that double, so that it may be left short of people."""
        random, room = Generator(SFC64(seed)), params.population
        first = room if deadline == math.inf else min(FIRST_LOT, room)
        people = Scored.of(species, species.create(first, random))
        while len(people) < room and time.monotonic() < deadline:
            lot = species.create_more(min(len(people), room - len(people)), random)
            people = Scored.joined(people, Scored.of(species, lot))
        people = people.ranked(species.shuns_clones)
        island = cls(people, people[:1], random, float(people.fitness.min()), len(people))
        island._record()
        return island

    def advance(self, species: Species, params: Evolving) -> None:
        self.generation += 1
        room = params.population - params.elite
        step = room if params.replacement == "generational" else min(params.replaced, room)
        for _ in range(-(-room // step)):
            self.admit(self._children(species, params, step), species, params)
        self._record()

    def admit(self, newcomers: Scored, species: Species, params: Evolving) -> None:
        """They replace the worst, and rank above their equals, so that a plateau is explored."""
        staying = self.people[: params.population - len(newcomers)]
        self.people = Scored.joined(newcomers, staying).ranked(species.shuns_clones)
        self.lowest = min(self.lowest, float(self.people.fitness.min()))
        if self.people.merit > self.best.merit:
            self.best, self.improved = self.people[:1], self.generation

    def _children(self, species: Species, params: Evolving, count: int) -> Scored:
        mothers, fathers = self._parents(species, params, 2 * count).reshape(2, count)
        single = self.random.random(count) >= params.crossed_share
        if species.keeps_fitter_twin:
            mothers, fathers = np.append(mothers, fathers), np.append(fathers, mothers)
            single = np.append(single, single)
        fathers[single] = NO_FATHER
        born = species.breed(self.people.genomes, mothers, fathers, self.random)
        children = Scored.of(species, born)
        self.evaluations += len(children)
        if species.keeps_fitter_twin:
            ranks = children.order().argsort().reshape(2, count)
            return children[ranks.argmin(axis=0) * count + np.arange(count)]
        return children

    def _parents(self, species: Species, params: Evolving, count: int) -> Ints:
        people = self.people
        if params.selection == "tournament":
            return selection.tournament(len(people), params.tournament_size, count, self.random)
        if params.selection == "rank":
            return selection.rank(len(people), params.rank_pressure, count, self.random)
        shares = species.wheel(people.genomes, people.fitness, people.legal, self.lowest)
        return selection.roulette(shares, count, self.random)

    def _record(self) -> None:
        best = float(self.best.fitness[0])
        self.history.append((self.generation, best, self.people.mean_fitness))


_NUMBERS = ("lowest", "evaluations", "generation", "improved")


def pack(islands: list[Island]) -> Parcel:
    """All but their history: enough to go on exactly as they would have."""
    fields, arrays = [], {}
    for number, island in enumerate(islands):
        chance = dict(island.random.bit_generator.state)
        everyone = Scored.joined(island.best, island.people).arrays
        for place, array in enumerate([chance.pop("state")["state"], *everyone]):
            arrays[f"{number}.{place}"] = array
        numbers = {name: getattr(island, name) for name in _NUMBERS}
        fields.append({"numbers": numbers, "chance": chance, "arrays": 1 + len(everyone)})
    return Parcel({"islands": fields}, arrays)


def unpack(parcel: Parcel, number: int) -> Island:
    fields = parcel.fields["islands"][number]
    state, *arrays = (parcel.arrays[f"{number}.{place}"] for place in range(fields["arrays"]))
    random, everyone = Generator(SFC64(0)), Scored.from_arrays(arrays)
    random.bit_generator.state = fields["chance"] | {"state": {"state": state}}
    return Island(everyone[1:], everyone[:1], random, **fields["numbers"])
