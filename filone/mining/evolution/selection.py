"""Ways to choose parents, as places in a population that is sorted best first."""

import numpy as np
from numpy.random import Generator

from filone.arrays import Floats, Ints


def roulette(shares: Floats, count: int, random: Generator) -> Ints:
    edges = np.cumsum(shares)
    if edges[-1] <= 0:
        return random.integers(len(shares), size=count)
    draws: Floats = random.random(count) * edges[-1]
    return edges[:-1].searchsorted(draws, side="right")


def tournament(population: int, size: int, count: int, random: Generator) -> Ints:
    winners: Ints = random.integers(population, size=(size, count)).min(axis=0)
    return winners


def rank(population: int, pressure: float, count: int, random: Generator) -> Ints:
    return roulette(np.linspace(pressure, 2 - pressure, population), count, random)
