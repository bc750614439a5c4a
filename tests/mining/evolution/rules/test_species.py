"""Genomes, operators and fitness, against plain readings of their definitions."""

import math
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from filone.data.input import Input
from filone.data.labelled import LABELLED
from filone.mining.context import Context
from filone.mining.evolution.rules import genes, lists, michigan, tuning
from filone.mining.evolution.rules.conditions import conditions_of
from filone.mining.evolution.rules.covers import Bench, take_sides
from filone.mining.evolution.rules.fitness import Criteria
from filone.mining.evolution.rules.forest import RuleTrees
from filone.mining.evolution.rules.genes import EMPTY
from filone.mining.evolution.rules.grid import survey_of
from filone.mining.evolution.rules.interest import Interest
from filone.mining.evolution.rules.michigan import SingleRules, Uncovered
from filone.mining.evolution.rules.params import GaRulesParams, GpRulesParams
from filone.mining.evolution.rules.pittsburgh import RuleLists
from filone.mining.evolution.rules.trees import AND, END, NOT, OR
from filone.mining.evolution.species import NO_FATHER
from filone.threads import Threads
from tests.support.classifiers import covers, labelled_tables

PEOPLE = 6
CROSSOVERS = st.sampled_from(["one_point", "two_point", "uniform"])
CONSEQUENTS = st.sampled_from(["encoded", "majority", "best_fitness"])


class World:
    """A table, and the rows that a gene's printed text covers."""

    def __init__(self, table, seed=0):
        spec = Input(columns=table.column_names[:-1], target="y")
        self.data = LABELLED.prepare(table, spec, lambda _: None)
        self.rows, self.random = table.to_pylist(), np.random.default_rng(seed)
        self.survey = survey_of(self.data, Interest({}, self.data), Context())
        self.criteria = Criteria.of(self.survey, 0.5, False, (0.9, 0.1, 0), most_rules=5)
        self.grid, self.columns = self.survey.grid, self.survey.grid.columns

    @classmethod
    def to_learn(cls, table, seed):
        world = cls(table, seed)
        assume(world.survey.features and world.survey.classes > 1)
        return world

    def passing(self, place, gene):
        rule = np.full(len(self.columns) + 1, EMPTY)
        rule[place] = gene
        features = self.data.features
        text = "".join(c.text(features[c.column]) for c in conditions_of(rule, self.survey))
        return np.array([covers(f"IF {text or 'always'} THEN y = p", row) for row in self.rows])

    def covered(self, rule):
        """A legal condition passes some rows, and not all."""
        each = [self.passing(place, gene) for place, gene in enumerate(rule[:-1])]
        for gene, rows in zip(rule, each, strict=False):
            assert rows.any() and rows.all() == (gene == EMPTY)
        assert 0 <= rule[-1] < self.survey.classes
        return np.all(each, axis=0)

    def accuracy(self, said, label):
        actual = self.data.classes == label
        return (said & actual).sum() ** 2 / max(said.sum(), 1) / actual.sum()

    def said(self, rules):
        said = np.full(len(self.rows), -1)
        for rule in rules:
            said[(said < 0) & self.covered(rule)] = rule[-1]
        said[said < 0] = np.bincount(self.data.classes[said < 0], minlength=1).argmax()
        return said

    def couples(self):
        fathers = self.random.integers(NO_FATHER, PEOPLE, PEOPLE)
        return self.random.integers(PEOPLE, size=PEOPLE), fathers

    def generations(self, species, count=4):
        genomes = species.create(PEOPLE, self.random)
        for _ in range(count):
            yield genomes, species.score(genomes)
            genomes = species.breed(genomes, *self.couples(), self.random)


@settings(max_examples=40)
@given(labelled_tables(most_rows=20), st.integers(0, 99))
def test_generalising_only_adds_rows_and_specialising_only_removes_them(table, seed):
    world = World.to_learn(table, seed)
    for place, column in enumerate(world.columns):
        gene, rows = EMPTY, world.passing(place, EMPTY)
        for widens in world.random.random(12) < 0.35:
            gene = (genes.generalised if widens else genes.specialised)(column, gene, world.random)
            before, rows = rows, world.passing(place, gene)
            assert rows.any() and (rows >= before if widens else rows <= before).all()
            if widens and not before.all():
                assert rows.sum() > before.sum()


@settings(max_examples=40)
@given(labelled_tables(most_rows=20), CROSSOVERS, CONSEQUENTS, st.integers(0, 99))
def test_single_rules_stay_legal_and_score_as_defined(table, crossover, consequent, seed):
    world = World.to_learn(table, seed)
    params = GaRulesParams(crossover=crossover, consequent=consequent, mutation_rate=0.5)
    totals = world.survey.class_rows
    species = SingleRules(
        Uncovered(world.grid, world.grid.everyone, totals), world.criteria, params
    )
    for (rules,), scores in world.generations(species):
        for rule, fitness in zip(rules, scores.fitness, strict=True):
            covered, label = world.covered(rule), rule[-1]
            accuracies = [world.accuracy(covered, each) for each in range(len(totals))]
            brevity = 1 - np.sum(rule[:-1] != EMPTY) / len(world.data.features)
            assert fitness == pytest.approx(0.9 * accuracies[label] + 0.1 * brevity)
            counts = np.bincount(world.data.classes[covered], minlength=len(totals))
            assert consequent != "majority" or counts[label] == counts.max()
            assert consequent != "best_fitness" or accuracies[label] == pytest.approx(
                max(accuracies)
            )


@settings(max_examples=40)
@given(labelled_tables(most_rows=20), CROSSOVERS, CONSEQUENTS, st.integers(0, 99))
def test_lists_stay_legal_and_score_as_defined(table, crossover, consequent, seed):
    world = World.to_learn(table, seed)
    params = GaRulesParams(crossover=crossover, consequent=consequent)
    species = RuleLists(world.grid, world.criteria, params, Threads())
    for (genomes, lengths), scores in world.generations(species):
        for rules, length, fitness in zip(genomes, lengths, scores.fitness, strict=True):
            said = world.said(rules[:length])
            accuracy = np.mean([world.accuracy(said == c, c) for c in range(world.survey.classes)])
            brevity = 1 - np.sum(rules[:length, :-1] != EMPTY) / 5 / len(world.data.features)
            assert fitness == pytest.approx(0.9 * accuracy + 0.1 * brevity)


@settings(max_examples=25)
@given(labelled_tables(most_rows=20), st.integers(0, 99))
def test_a_rule_tried_in_a_list_is_right_as_often_as_the_whole_new_list(table, seed):
    world = World.to_learn(table, seed)
    everyone = Uncovered(world.grid, world.grid.everyone, world.survey.class_rows)
    (drawn,) = SingleRules(everyone, world.criteria, GaRulesParams()).create(5, world.random)
    rules, rival, index, bench = drawn[:4], drawn[4], seed % 4, Bench.of(world.grid, 4)
    lists.cover_each(world.grid, rules, bench)
    lists.judge_without(world.grid, rules, index, bench)
    lists.stake(world.grid, index, rival[-1], bench)
    rules[index] = rival
    right = np.sum(world.said(rules) == world.data.classes)
    assert lists.right_with(world.grid, rival, bench) == right


@pytest.mark.parametrize("seed", range(5))
def test_tuning_finds_the_best_range_there_is(seed):
    random = np.random.default_rng(seed)
    x, y = random.integers(12, size=80), random.random(80) < 0.5
    world = World(pa.table({"x": x, "y": y}))
    bench, stakes = Bench.of(world.grid), tuning.Stakes(0.0, tuning.PLAIN, False, 80)
    take_sides(world.grid, 1, world.grid.everyone, bench)
    gene, _ = tuning.best_gene(world.grid, np.array([EMPTY, 1]), 0, stakes, bench)
    worths = np.where(y, 1, -1)
    best = max(worths[(low <= x) & (x <= high)].sum() for high in x for low in range(high + 1))
    assert worths[world.passing(0, gene)].sum() == best


def test_a_shortened_grid_counts_what_is_uncovered(monkeypatch):
    monkeypatch.setattr(michigan, "SHORT_GRID", 0)
    x, z = np.random.default_rng(0).integers(10, size=(2, 2000))
    world = World(pa.table({"x": x, "z": z, "y": (x + z) % 3}))
    up_to_7, up_to_3 = genes.LOW + 8 * genes.HIGH, genes.LOW + 4 * genes.HIGH
    left = Uncovered(world.grid, world.grid.everyone, world.survey.class_rows)
    left = left.without(np.array([up_to_7, EMPTY, 0])).without(np.array([EMPTY, up_to_3, 0]))
    assert len(left.rows) < len(world.grid.everyone) / 2
    assert left.by_class.tolist() == np.bincount((x + z)[(x > 7) & (z > 3)] % 3).tolist()


def wide_world():
    values = np.random.default_rng(0).random((4, 60))
    return World(pa.table({f"x{n}": x for n, x in enumerate(values)} | {"y": values[0] > 0.5}))


@pytest.mark.parametrize("crossover", ["one_point", "two_point", "uniform"])
def test_crossover_keeps_each_gene_at_its_column(crossover):
    world, params = wide_world(), GaRulesParams(crossover=crossover, mutation_rate=0, tuning_rate=0)
    parents, lengths = np.arange(2 * 5 * 5).reshape(2, 5, 5), np.array([3, 4])
    mothers, fathers = np.tile([[0, 1], [1, 0]], 200)
    species = RuleLists(world.grid, world.criteria, params, Threads())
    children, sizes = species.breed((parents, lengths), mothers, fathers, world.random)
    inherited = {*parents[0, :3].flat, *parents[1, :4].flat}
    for rules, size in zip(children, sizes, strict=True):
        assert (rules[:size] % 5 == np.arange(5)).all() and {*rules[:size].flat} <= inherited
    assert np.mean([np.ptp(c[:n] // 25) for c, n in zip(children, sizes, strict=True)]) > 0.7
    assert crossover == "uniform" or len(set(sizes)) > 2


def parsed(tree):
    """As nested (kind, gene, children)."""
    nodes = iter(tree.tolist())

    def node(is_root=False):
        kind, gene = next(nodes)
        children = 1 if is_root else {OR: 2, AND: 2, NOT: 1}.get(kind, 0)
        assert kind != END
        return kind, gene, [node() for _ in range(children)]

    root = node(is_root=True)
    assert next(nodes)[0] == END
    return root


def terminals(node):
    return [node[0]] if node[0] >= 0 else [t for child in node[2] for t in terminals(child)]


def rules_in(node):
    return [r for child in node[2] for r in rules_in(child)] if node[0] == OR else [node]


def check_and_evaluate(world, node, parent=OR):
    kind, gene, children = node
    if kind >= 0:
        assert world.columns[kind]["ordered"] or gene.bit_count() == 1
        return world.passing(kind, gene)
    assert parent in {OR: [OR], AND: [AND, OR], NOT: [NOT, AND, OR]}[kind]
    met = [check_and_evaluate(world, child, kind) for child in children]
    return ~met[0] if kind == NOT else (np.any if kind == OR else np.all)(met, axis=0)


@settings(max_examples=40)
@given(labelled_tables(most_rows=20), st.sampled_from([3, 8, 40]), st.integers(0, 99))
def test_trees_keep_the_five_constraints_and_score_as_defined(table, max_size, seed):
    world = World.to_learn(table, seed)
    params = GpRulesParams(max_size=max_size, tuning_rate=0.3, mutation_rate=0.7)
    actual = world.data.classes == 1
    for (trees,), scores in world.generations(RuleTrees(world.grid, world.criteria, params, 1), 6):
        assert trees.shape[1] == max_size + 1
        for tree, fitness, size in zip(trees, scores.fitness, scores.size, strict=True):
            root = parsed(tree)
            fired, rules = check_and_evaluate(world, root), rules_in(root)
            assert root[0] == OR
            assert all(len(set(terminals(rule))) == len(terminals(rule)) for rule in rules)
            assert fitness == pytest.approx(fired[actual].mean() * (~fired[~actual]).mean())
            assert size == 2 * (len(rules) + len(terminals(root)))


def test_pruning_is_a_roulette_on_the_reversed_rank_of_information_gain():
    y = np.arange(40) < 20
    columns = {f"x{n}": y ^ (np.arange(40) % 20 < flips) for n, flips in enumerate([4, 0, 9])}
    world = World(pa.table(columns | {"y": y}))
    params = GpRulesParams(max_size=6, mutation_rate=0, tuning_rate=0, pruning_rate=1)
    tree = np.array([[[OR, 0], [AND, 0], [0, 4], [AND, 0], [1, 4], [2, 4], [END, 0]]])
    couples = np.zeros(3000, int), np.full(3000, NO_FATHER)
    (children,) = RuleTrees(world.grid, world.criteria, params, 1).breed(
        (tree,), *couples, world.random
    )
    removed = Counter(3 - sum(terminals(parsed(child))) for child in children)
    assert [removed[n] / 3000 for n in range(3)] == pytest.approx([2 / 6, 1 / 6, 3 / 6], abs=0.03)


def test_compression_is_the_share_of_bits_saved():
    world = World(pa.table({"c": list("uuuuvvvv"), "y": list("pppqqqqq")}))
    species = RuleLists(world.grid, Criteria.of(world.survey, 0.5), GaRulesParams(), Threads())
    fitness = species.score((np.array([[[0b10, 0]]]), np.array([1]))).fitness[0]

    def which(count):
        return count * math.log2(8 / count) + (8 - count) * math.log2(8 / (8 - count))

    rule_bits = math.log2(2 * math.e) + 2  # one value of two; a class of two, and that more follow
    assert fitness == pytest.approx(1 - (which(1) + 0.5 * rule_bits) / which(3))
