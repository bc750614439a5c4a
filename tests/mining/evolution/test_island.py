import numpy as np

from filone.mining.evolution.island import Island
from filone.mining.evolution.params import Crossing
from filone.mining.evolution.population import Scored
from filone.mining.evolution.species import Scores, Species


class Copies(Species):
    """A genome is its own fitness, and a child is its mother."""

    def create(self, count, random):
        return (random.permutation(count),)

    def breed(self, parents, mothers, fathers, random):
        self.couples = parents[0][mothers], parents[0][fathers]
        return (parents[0][mothers],)

    def score(self, genomes):
        return Scores(genomes[0])


def test_the_legal_rank_first_then_the_fit_then_the_small_and_clones_last():
    fitness, size = np.array([9, 5, 5, 5 + 1e-13, 7, 1]), np.array([0, 2, 1, 1, 3, 0])
    people = Scored(fitness, size, fitness < 9, (np.arange(6),))
    assert people.ranked().genomes[0].tolist() == [4, 3, 2, 1, 5, 0]
    assert people.ranked(clones_last=True).genomes[0].tolist() == [4, 3, 1, 5, 0, 2]


def test_of_two_twins_the_fitter_stays():
    species = Copies()
    species.keeps_fitter_twin = True
    params = Crossing(population=30, elitism=0, crossover_rate=1, tournament_size=1)
    island = Island.found(species, params, [0])
    island.advance(species, params)
    assert sorted(island.people.fitness) == sorted(np.maximum(*species.couples)[:30])
