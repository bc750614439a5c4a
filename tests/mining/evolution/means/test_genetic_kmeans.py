from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare
from sklearn.datasets import make_blobs

from filone.data.dataset import Profile
from filone.data.input import Input
from filone.mining.algorithm import Facts
from filone.mining.clustering.space import Space
from filone.mining.evolution.genetic_kmeans import FgkaParams, GkaParams
from filone.mining.evolution.means import label_operators as operators
from filone.mining.evolution.means.centres import cross, relocate
from filone.mining.evolution.means.labels import FastLabels, Labels
from filone.threads import Threads
from tests.support.clusters import centres_of, clustered, labels_of, scattered, table_of
from tests.support.mining import rows_of

TOWNS = {4: 49600.59, 5: 38716.02, 6: 30535.39, 7: 24432.57}
BOTH = pytest.mark.parametrize("kind", [Labels, FastLabels])


def sse(points, labels):
    return sum(
        ((points[labels == c] - points[labels == c].mean(0)) ** 2).sum() for c in set(labels)
    )


def public_points(shared, name):
    return pl.read_csv(shared / "points" / name).select(pl.exclude("label")).to_numpy() * 1.0


def genomes_of(species, strings):
    strings = np.array(strings, np.uint16)
    k, columns = species._k, species._data.points.shape[1]
    genomes = strings, np.empty((len(strings), k, columns)), np.empty((len(strings), k), np.int64)
    operators.tally_all(species._data.points, *genomes)
    return genomes


def bred(species, string, count=1):
    none = np.zeros(count, int)
    return species.breed(genomes_of(species, [string]), none, none - 1, np.random.default_rng(0))


@pytest.mark.parametrize("k", TOWNS)
@pytest.mark.parametrize("algorithm", ["gka", "fgka"])
def test_defaults_reach_the_german_towns_optimum(shared, algorithm, k):
    towns = public_points(shared, "german-towns.csv")
    errors = [clustered(algorithm, towns, seed, k=k).summary["sse"] for seed in range(20)]
    assert sum(error == pytest.approx(TOWNS[k], abs=0.01) for error in errors) >= 18


def test_hgmeans_reaches_a_published_error_that_kmeans_misses(shared):
    points, published = public_points(shared, "u1060.csv"), 4.812516e8
    assert clustered("hgmeans", points, k=30, stall=100).summary["sse"] < published * 1.001
    assert clustered("kmeans", points, k=30, refine=False).summary["sse"] > published * 1.001


@pytest.mark.parametrize("shape", [(300, 60), (10_500, 2)])
def test_hgmeans_is_never_worse_than_kmeans(shape):
    points = np.random.default_rng(0).normal(size=shape)
    for seed in range(3):
        evolved = clustered("hgmeans", points, seed, k=25, population=2, generations=1)
        assert (
            evolved.summary["sse"] <= clustered("kmeans", points, seed, k=25).summary["sse"] + 1e-9
        )
        gaps = ((points[:, None] - centres_of(evolved)) ** 2).sum(axis=2)
        assert evolved.summary["converged"] and (labels_of(evolved) == gaps.argmin(axis=1)).all()


def test_gka_says_why_it_takes_no_crossover():
    with pytest.raises(ValueError, match="fgka has no use for `crossover_rate`"):
        FgkaParams(k=2, crossover_rate=0.9)


@settings(max_examples=8)
@given(scattered(fewest=4, most=7), st.sampled_from(["gka", "fgka", "hgmeans"]))
def test_the_result_is_the_best_of_all_partitions(points, algorithm):
    every = (np.array((0, *rest)) for rest in product(range(3), repeat=len(points) - 1))
    result = clustered(algorithm, points, k=3, generations=30)
    assert result.summary["sse"] == pytest.approx(min(sse(points, labels) for labels in every))
    assert rows_of(result.tables["history"])[-1]["best"] == pytest.approx(result.summary["sse"])


@BOTH
@settings(max_examples=25)
@given(points=scattered(fewest=8), rate=st.sampled_from([0, 0.05, 1]), step=st.booleans())
def test_children_are_scored_by_their_sse_and_gka_leaves_no_cluster_empty(kind, points, rate, step):
    params = GkaParams(k=6, mutation_rate=rate, kmeans_operator=step)
    species, random = kind(points + 1e6, 6, params, Threads()), np.random.default_rng(1)
    children = species.breed(species.create(9, random), np.arange(9), np.full(9, -1), random)
    scores = species.score(children)
    assert -scores.fitness == pytest.approx([sse(points, string) for string in children[0]])
    assert scores.legal.tolist() == [len(set(string)) == 6 for string in children[0]]
    assert kind is FastLabels or scores.legal.all()


def test_fgka_keeps_its_digits_when_clusters_are_far_apart():
    points = np.array([[0.0], [1], [1e9], [1e9 + 1]])
    species = FastLabels(points, 2, FgkaParams(k=2), Threads())
    assert species.score(genomes_of(species, [[0, 0, 1, 1]])).fitness[0] == -1


@pytest.mark.parametrize(("kind", "floor"), [(Labels, 0), (FastLabels, 0.5)])
def test_mutation_draws_labels_by_distance(kind, floor):
    points = np.array([[0.0], [2], [3], [5], [9], [11]]) / 4
    params = GkaParams(k=3, mutation_rate=0.3, kmeans_operator=False)
    firsts = bred(kind(points, 3, params, Threads()), [0, 0, 1, 1, 2, 2], 40_000)[0][:, 0]
    weights = (1.5 * 10 - np.array([1, 4, 10])) / 4 + floor
    chances = 0.3 * weights / weights.sum() + [0.7, 0, 0]
    assert chisquare(np.bincount(firsts), chances * 40_000).pvalue > 0.001


def test_the_kmeans_operator_refills_an_empty_cluster_only_in_gka():
    points, string = np.array([[0.0], [1], [2], [20], [21], [26]]), [2, 0, 0, 2, 1, 1]
    params = GkaParams(k=3, mutation_rate=0)
    assert bred(Labels(points, 3, params, Threads()), string)[0].tolist() == [[0, 0, 0, 1, 1, 2]]
    assert bred(FastLabels(points, 3, params, Threads()), string)[0].tolist() == [[0] * 3 + [1] * 3]


def test_the_wheels_follow_their_papers():
    errors, points = np.array([10.0, 10, 11, 12, 11, 10, 60]), np.arange(6.0)[:, None]
    sizes = np.array([[2, 2, 2]] * 6 + [[3, 3, 0]])
    wheel = (None, None, sizes), -errors, sizes.all(axis=1), -80
    shares = Labels(points, 3, GkaParams(k=3), Threads()).wheel(*wheel)
    expected = np.maximum(errors.mean() + 2 * errors.std() - errors, 0)
    assert shares / shares.sum() == pytest.approx(expected / expected.sum()) and shares[-1] == 0
    shares = FastLabels(points, 3, FgkaParams(k=3), Threads()).wheel(*wheel)
    assert shares == pytest.approx([*(120 - errors[:6]), 108 * 2 / 3])


@pytest.mark.parametrize("kind", ["matching", "one_point", "two_point", "uniform"])
def test_crossover_keeps_one_centre_of_each_matched_pair(kind):
    random = np.random.default_rng(0)
    mother = np.arange(40.0)[:, None] * 10
    child = mother.copy()
    cross(child, random.permutation(mother + 1), kind, random)
    assert set((child - mother).ravel()) == {0, 1}


def test_a_greedy_relocation_picks_rows_by_their_distance_to_the_other_centre():
    space, random = Space(np.array([[0.0], [1], [3]]), Threads()), np.random.default_rng(0)
    picks = []
    for _ in range(2000):
        relocate(centres := np.zeros((2, 1)), 1, space, random)
        picks.append(centres.sum())
    assert (
        picks.count(0) == 0 and chisquare([*map(picks.count, (1, 3))], [500, 1500]).pvalue > 0.001
    )


@pytest.mark.parametrize("algorithm", ["gka", "fgka", "hgmeans"])
def test_threads_change_nothing_on_data_large_enough_to_split(algorithm):
    points = np.random.default_rng(0).normal(size=(6000, 8))
    one, three = (clustered(algorithm, points, 1, n, k=9, generations=3) for n in (1, 3))
    assert rows_of(one.tables["history"]) == rows_of(three.tables["history"])
    gaps = ((points[:, None] - centres_of(one)) ** 2).sum(axis=2)
    assert (labels_of(one) == gaps.argmin(axis=1)).all()


@pytest.mark.parametrize("algorithm", ["gka", "fgka"])
def test_defaults_find_many_clusters_in_many_rows(algorithm):
    points, truth = make_blobs(
        2000, centers=8 * np.indices((4, 4)).reshape(2, -1).T, random_state=0
    )
    params, table = GkaParams(k=16), table_of(points)
    params.check(Facts(Profile.model_construct(rows=len(table)), Input(), {}, {}, 1 << 30, print))
    defaults = params.model_dump(include={"k", "init", "mutation_rate"})
    result = clustered(algorithm, table, generations=10, **defaults)
    assert result.summary["sse"] <= sse(points, truth) * (1 + 1e-9)
