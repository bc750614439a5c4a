"""What an algorithm gives the engine: its genome, its operators and its fitness."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from filone.arrays import Bools, Floats, Ints

#: Individuals as arrays, each with one row an individual and the same width in every generation.
Genomes = tuple[NDArray[Any], ...]

NO_FATHER = -1


class Scores(NamedTuple):
    """Legal individuals rank first, then the fitter, then the smaller."""

    fitness: Floats  # finite; higher is better
    size: NDArray[Any] | None = None
    legal: Bools | None = None


class Species(ABC):
    """Islands share one instance across threads, so its methods must leave it unchanged.

    All chance comes from `random`, which can be passed into a kernel. A method may split its
    batch over `context.threads`, so long as its answer does not depend on the split.
    """

    #: Whether fitness is a negated cost, which users see as the cost.
    minimises = False
    #: Whether individuals with equal scores are clones, of which all but one rank last.
    shuns_clones = False
    #: Whether each couple breeds both ways round, and only the fitter child stays.
    keeps_fitter_twin = False

    @abstractmethod
    def create(self, count: int, random: Generator) -> Genomes:
        """The first generation, or under a time budget the first few of it."""

    def create_more(self, count: int, random: Generator) -> Genomes:
        """A further lot of the first generation."""
        return self.create(count, random)

    @abstractmethod
    def breed(self, parents: Genomes, mothers: Ints, fathers: Ints, random: Generator) -> Genomes:
        """One new child for each mother: crossed unless with `NO_FATHER`, and then mutated."""

    @abstractmethod
    def score(self, genomes: Genomes) -> Scores:
        """Asked once of each new individual. May improve the genomes in place."""

    def wheel(self, genomes: Genomes, fitness: Floats, legal: Bools, lowest: float) -> Floats:
        """Each one's share of the roulette wheel. `lowest` is the lowest fitness ever seen."""
        return np.where(legal, fitness - min(fitness.min(), 0), 0)
