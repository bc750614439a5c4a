"""Scored individuals, as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from filone.arrays import Bools, Floats, Ints
from filone.mining.evolution.species import Genomes, Species

CLONE_GAP = 1e-12  # relative; the same individual can score differently in its last digits


@dataclass(frozen=True)
class Scored:
    fitness: Floats
    size: Floats
    legal: Bools
    genomes: Genomes

    @classmethod
    def of(cls, species: Species, genomes: Genomes) -> "Scored":
        fitness, size, legal = species.score(genomes)
        return cls(
            np.asarray(fitness, float),
            np.zeros(len(fitness)) if size is None else np.asarray(size, float),
            np.ones(len(fitness), bool) if legal is None else legal,
            genomes,
        )

    @classmethod
    def from_arrays(cls, arrays: list[NDArray[Any]]) -> "Scored":
        fitness, size, legal, *genomes = arrays
        return cls(fitness, size, legal, tuple(genomes))

    @classmethod
    def joined(cls, *groups: "Scored") -> "Scored":
        columns = zip(*(group.arrays for group in groups), strict=True)
        return cls.from_arrays([np.concatenate(column) for column in columns])

    @property
    def arrays(self) -> list[NDArray[Any]]:
        return [self.fitness, self.size, self.legal, *self.genomes]

    def __len__(self) -> int:
        return len(self.fitness)

    def __getitem__(self, places: slice | Ints) -> "Scored":
        return self.from_arrays([array[places] for array in self.arrays])

    def order(self) -> Ints:
        """The best first. Equals keep their order."""
        return np.lexsort((self.size, -self.fitness, ~self.legal))

    def ranked(self, clones_last: bool = False) -> "Scored":
        order = self.order()
        if clones_last:
            fitness, size = self.fitness[order], self.size[order]
            is_close = np.abs(fitness[1:] - fitness[:-1]) <= CLONE_GAP * np.abs(fitness[1:])
            is_clone = is_close & (size[1:] == size[:-1])
            order = np.concatenate([order[:1], order[1:][~is_clone], order[1:][is_clone]])
        return self[order]

    @property
    def merit(self) -> tuple[bool, float, float]:
        """Of the first individual; higher is better."""
        return bool(self.legal[0]), float(self.fitness[0]), -float(self.size[0])

    @property
    def mean_fitness(self) -> float:
        """Of the legal ones, if there are any."""
        counted = self.fitness[self.legal] if self.legal[0] else self.fitness
        return float(counted.sum()) / len(counted)
