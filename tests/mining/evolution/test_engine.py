import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from scipy.stats import chisquare

from filone.mining.context import Context, Parcel
from filone.mining.evolution import archipelago, checkpoint, engine, selection
from filone.mining.evolution.archipelago import Blueprint, migrate
from filone.mining.evolution.engine import Evolution
from filone.mining.evolution.island import Island
from filone.mining.evolution.params import Crossing
from filone.mining.evolution.species import NO_FATHER, Scores, Species
from filone.mining.evolution.strings import paternal_genes
from filone.threads import Threads
from tests.support.mining import rows_of

DRAWS = 60_000


class Ones(Species):
    """Bit strings that score their number of ones."""

    def __init__(self, length=40, flip=1 / 40):
        self.length, self.flip, self.batches = length, flip, []

    def create(self, count, random):
        return (random.random((count, self.length)) < 0.5,)

    def breed(self, parents, mothers, fathers, random):
        (bits,) = parents
        paternal = paternal_genes("uniform", len(mothers), self.length, random)
        child = np.where(paternal & (fathers != NO_FATHER)[:, None], bits[fathers], bits[mothers])
        return (child ^ (random.random(child.shape) < self.flip),)

    def score(self, genomes):
        self.batches.append(genomes[0].sum(axis=1))
        return Scores(genomes[0].sum(axis=1))


def evolve(species=None, context=None, **params):
    evolution = Evolution(Crossing(**params), context or Context(), np.zeros(1))
    outcome = evolution.run(species or Ones())
    return outcome, rows_of(evolution.history()), evolution.summary()


def assert_frequencies(picks, chances):
    counts, chances = np.bincount(picks, minlength=len(chances)), np.array(chances)
    assert not counts[chances == 0].any()
    assert chisquare(counts[chances > 0], chances[chances > 0] * len(picks)).pvalue > 0.001


def test_selection_frequencies_match_their_formulas():
    random, n = np.random.default_rng(0), 6
    shares = np.array([5.0, 0, 3, 1.5, 0.5, 0])
    assert_frequencies(selection.roulette(shares, DRAWS, random), shares / 10)
    assert_frequencies(selection.roulette(np.zeros(n), DRAWS, random), [1 / n] * n)
    best_of_three = [((n - i) ** 3 - (n - i - 1) ** 3) / n**3 for i in range(n)]
    assert_frequencies(selection.tournament(n, 3, DRAWS, random), best_of_three)
    by_rank = [(2 - 1.5) / n + 2 * r * (1.5 - 1) / (n * (n - 1)) for r in reversed(range(n))]
    assert_frequencies(selection.rank(n, 1.5, DRAWS, random), by_rank)


@pytest.mark.parametrize(("kind", "changes"), [("one_point", {1}), ("two_point", {0, 2})])
def test_point_crossovers_change_parent_that_often(kind, changes):
    paternal = paternal_genes(kind, 500, 9, np.random.default_rng(0))
    assert set(np.diff(paternal).sum(axis=1)) == changes and not paternal[:, 0].any()


@pytest.mark.parametrize("replacement", ["generational", "steady_state"])
@pytest.mark.parametrize("way", ["roulette", "tournament", "rank"])
def test_every_scheme_climbs(way, replacement):
    _, history, _ = evolve(population=40, generations=50, selection=way, replacement=replacement)
    assert history[-1]["mean"] > history[0]["mean"] + 5


@settings(max_examples=25)
@given(
    st.sampled_from(["roulette", "tournament", "rank"]),
    st.sampled_from(["generational", "steady_state"]),
    st.integers(1, 7),
    st.integers(0, 99),
)
def test_the_elite_never_worsens(way, replacement, elite, seed):
    params = Crossing(population=8, elitism=elite, selection=way, replacement=replacement)
    species = Ones(flip=0.5)
    island = Island.found(species, params, [seed])
    for _ in range(6):
        before = island.people.fitness[:elite]
        island.advance(species, params)
        assert len(island.people) == 8 and (island.people.fitness[:elite] >= before).all()


def test_steady_state_replaces_two_at_a_time_and_generational_all_but_the_elite():
    for replacement, sizes in [("steady_state", [10, 2, 2, 2, 2]), ("generational", [10, 8])]:
        species = Ones()
        evolve(species, population=10, generations=1, elitism=2, replacement=replacement)
        assert [len(batch) for batch in species.batches] == sizes


def test_the_best_ever_is_returned_even_if_it_died():
    species = Ones(flip=0.5)
    outcome, history, summary = evolve(species, population=6, generations=40, elitism=0)
    scores = np.concatenate(species.batches)
    assert outcome.best.genomes[0].sum() == history[-1]["best"] == scores.max()
    assert outcome.last.fitness[0] < scores.max()
    assert [row["mean"] for row in history] == pytest.approx([b.mean() for b in species.batches])
    assert summary == {"generations": 40, "evaluations": len(scores), "stopped_by": "generations"}


def test_migrants_replace_the_worst_of_the_next_island():
    species, params = Ones(400), Crossing(population=7)
    islands = [Island.found(species, params, [number]) for number in range(3)]
    before = [island.people.fitness.tolist() for island in islands]
    migrate(islands, species, params)
    for number, island in enumerate(islands):
        expected = sorted(before[number][:5] + before[number - 1][:2], reverse=True)
        assert island.people.fitness.tolist() == expected


def test_migration_follows_its_schedule(monkeypatch):
    seen = []
    monkeypatch.setattr(engine, "migrate", lambda i, *_: seen.append(i[0].generation))
    _, history, _ = evolve(population=8, generations=18, islands=3, migration_interval=4)
    assert seen == [4, 8, 12, 16]
    assert [(row["island"], row["generation"]) for row in history] == [
        (island, generation) for island in range(3) for generation in range(19)
    ]


def test_a_run_stops_at_a_stall_or_a_time_budget():
    _, history, summary = evolve(Ones(8), generations=1000, stall=7)
    assert summary["stopped_by"] == "stall"
    assert sum(row["best"] == history[-1]["best"] for row in history) == 8
    assert evolve(generations=1_000_000, time_budget=0.05)[2]["stopped_by"] == "time_budget"


@pytest.mark.parametrize("islands", [1, 3])
def test_a_time_budget_also_bounds_the_first_generation(islands):
    outcome, _, summary = evolve(population=5000, islands=islands, time_budget=1e-9)
    assert summary == {"generations": 0, "evaluations": 2 * islands, "stopped_by": "time_budget"}
    assert len(outcome.best) == 1
    assert len(evolve(population=21, generations=1, time_budget=1e6)[0].last) == 21


def test_an_island_that_was_left_short_fills_up_when_it_resumes():
    species, params = Ones(), Crossing(population=9)
    island = Island.found(species, params, [0], deadline=0)
    island.advance(species, params)
    assert len(island.people) == 9


def through_json(parcel):
    return Parcel(json.loads(json.dumps(parcel.fields)), parcel.arrays)


def test_islands_give_the_same_on_one_thread_on_many_and_as_parts(monkeypatch):
    params = {"population": 12, "generations": 25, "islands": 3, "migration_interval": 4}
    _, alone, _ = evolve(**params)
    assert evolve(context=Context(threads=Threads(3)), **params)[1] == alone

    sent = []

    def workers(parts, context, note):
        sent.extend(parts)
        parts = [part._replace(shared=through_json(part.shared)) for part in parts]
        return [through_json(p.function(None, Crossing(**params), p, context)) for p in parts]

    monkeypatch.setattr(engine, "WORTH_A_WORKER", 1e-9)
    monkeypatch.setattr(archipelago.pkgutil, "resolve_name", lambda _: lambda *_: Ones())
    evolution = Evolution(Crossing(**params), Context(workers=workers), np.zeros(1))
    evolution.run(Ones(), blueprint=Blueprint(evolve, None, {}))
    assert rows_of(evolution.history()) == alone and len(sent) == 3 * 7


class Shelf(dict):
    def save(self, name, state):
        self[name] = through_json(state)

    load = dict.get

    def __bool__(self):
        return True


@pytest.mark.parametrize("islands", [1, 2])
def test_an_interrupted_run_resumes_and_ends_alike(monkeypatch, islands):
    def interrupt(state):
        if state.generation == 20:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "SECONDS", 0)
    monkeypatch.setattr(checkpoint, "PATIENCE", 0)
    params, context = {"generations": 30, "islands": islands}, Context(checkpoints=Shelf())
    with pytest.raises(KeyboardInterrupt):
        evolve(context=replace(context, fitness=interrupt), **params)
    species = Ones()
    assert evolve(species, context, **params)[1:] == evolve(**params)[1:]
    assert len(species.batches) == 10 * islands


def test_a_long_history_is_thinned_and_keeps_its_end():
    _, history, _ = evolve(context=Context(max_rows=10), population=4, generations=95)
    assert len(history) <= 10 and history[-1]["generation"] == 95


def test_the_usual_migrants_give_way_to_a_small_population():
    assert Crossing(population=4, elitism=3, islands=2).migrants == 1
    with pytest.raises(ValidationError, match="send at most 1"):
        Crossing(population=4, elitism=3, islands=2, migrants=2)


def test_an_elite_that_leaves_no_room_is_refused():
    with pytest.raises(ValidationError, match="below the `population`"):
        Crossing(population=5, elitism=5)
    assert Crossing(population=40, elitism=0.25).elite == 10
