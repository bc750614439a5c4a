"""What `ga_rules` and `gp_rules` deliver, read as a user would."""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filone.mining.catalogue import CATALOGUE
from filone.mining.evolution import batches
from filone.mining.evolution.rules import fitting, grid
from tests.support.classifiers import (
    NO_EVALUATION,
    covers,
    evaluate,
    first_rule_met,
    labelled_tables,
    meets,
    predict,
    probes_for,
)
from tests.support.mining import rows_of
from tests.support.rare import rare_beside_noise

LEARNERS = {
    "michigan": ("ga_rules", {}),
    "pittsburgh": ("ga_rules", {"approach": "pittsburgh"}),
    "gp": ("gp_rules", {}),
}
BRIEF = {"population": 8, "generations": 3}

each_learner = pytest.mark.parametrize("learner", LEARNERS)


class Learned:
    def __init__(self, learner, table, params=None, **options):
        name, own = LEARNERS[learner]
        self.entry = CATALOGUE[name]
        params = self.entry.params(**own, **params or {})
        self.result = evaluate(params, table, NO_EVALUATION, **options)
        self.summary, self.rules = self.result.summary, rows_of(self.result.tables["rules"])
        self.texts = [rule["text"] for rule in self.rules]

    def classes(self, table):
        """Checked against the printed rules."""
        predictions = predict(self.result, table, self.entry)
        for row, said in zip(table.to_pylist(), predictions, strict=True):
            assert first_rule_met(self.texts, row) == (said["rule"], said["class"])
            assert sum(said["probabilities"].values()) == pytest.approx(1)
        return [said["class"] for said in predictions]


def direct_counts(table, label, texts):
    pairs = [(any(covers(t, row) for t in texts), row["y"] == label) for row in table.to_pylist()]
    kinds = {"tp": (True, True), "fp": (True, False), "fn": (False, True), "tn": (False, False)}
    return {name: pairs.count(kind) for name, kind in kinds.items()}


def share(part, rest):
    return part / (part + rest) if part else 0


@each_learner
@settings(max_examples=40)
@given(labelled_tables(), st.booleans(), st.integers(0, 9))
def test_the_text_reproduces_predictions_and_counts(learner, table, prune, seed):
    learned = Learned(learner, table, BRIEF | {"prune": prune, "parsimony": 0.01}, seed=seed)
    learned.classes(probes := probes_for(table))
    fired = [first_rule_met(learned.texts, row)[0] for row in table.to_pylist()]
    for rule in learned.rules:
        counts = direct_counts(table, rule["class"], [rule["text"]])
        assert rule | counts == rule
        assert rule["confidence_factor"] == share(counts["tp"], counts["fp"])
        assert rule["completeness"] == share(counts["tp"], counts["fn"])
        assert rule["rows"] == fired.count(rule["text"]) > 0
        assert len({each["column"] for each in rule["conditions"]}) == len(rule["conditions"])
        for row in probes.to_pylist():
            assert all(meets(row, each) for each in rule["conditions"]) == covers(rule["text"], row)
    assert learned.summary["size"] == sum(len(rule["conditions"]) for rule in learned.rules)
    right = sum(rule["right"] for rule in learned.rules)
    assert learned.summary["training_accuracy"] == right / len(table)


def planted(rows, seed, noise=0.0):
    random = np.random.default_rng(seed)
    age, debt, *idle = random.integers(100, size=(6, rows))
    colour = random.choice(["red", "green", "blue", "grey"], rows)
    member = random.random(rows) < 0.5
    truth = np.select(
        [(age > 60) & (colour == "red"), (debt <= 20) & member, (age <= 30) & (debt > 70)],
        ["gold", "silver", "silver"],
        "none",
    )
    labels = np.where(random.random(rows) < noise, random.permutation(truth), truth)
    columns = {"age": age, "debt": debt, "colour": colour, "member": member, "y": labels}
    return pa.table(columns | {f"idle{n}": cells for n, cells in enumerate(idle)}), truth


@each_learner
@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_planted_rule_set_is_recovered(learner, noise):
    assert set(Learned(learner, planted(4000, 1, noise)[0]).texts) == {
        "IF age > 60.5 AND colour = red THEN y = gold",
        "IF debt <= 20.5 AND member = true THEN y = silver",
        "IF age <= 30.5 AND debt > 70.5 THEN y = silver",
        "IF always THEN y = none",
    }


@each_learner
def test_noise_gives_no_rule(learner):
    table = planted(600, 2, noise=1)[0]
    assert Learned(learner, table).texts == ["IF always THEN y = none"]


@each_learner
def test_an_unseen_category_is_not_taken_for_a_gap(learner):
    table = pa.table({"c": ["red", "blue", None] * 10, "y": ["a", "a", "gap"] * 10})
    assert Learned(learner, table).classes(pa.table({"c": ["green", None]})) == ["a", "gap"]


@each_learner
def test_columns_match_by_name(learner):
    learned = Learned(learner, pa.table({"age": [20, 60], "debt": [90, 10], "y": ["bad", "good"]}))
    swapped = pa.table({"debt": [90, 10], "extra": [0, 0], "age": [20, 60]})
    assert learned.classes(swapped) == ["bad", "good"]


@each_learner
def test_every_class_is_predicted(learner):
    table = pa.table({"x": [0, 5, 10] * 10, "y": ["low", "mid", "high"] * 10})
    assert Learned(learner, table).classes(table) == table["y"].to_pylist()


@each_learner
def test_many_small_rules_on_one_column(learner):
    x = np.arange(1200) % 240
    table = pa.table({"x": x, "y": np.where(x // 10 % 2, "odd", "even")})
    learned = Learned(learner, table)
    assert (learned.summary["training_accuracy"], learned.summary["size"]) == (1, 12)


@pytest.mark.parametrize(
    ("learner", "prune", "shortfall"),
    [*((learner, True, 0.05) for learner in LEARNERS), ("gp", False, 0.2)],
)
def test_classes_of_several_clusters_each(learner, prune, shortfall):
    """A sweeping rule for one class would take the rows of the classes that come after it."""
    random = np.random.default_rng(0)
    centres, cluster = random.normal(0, 2, (24, 6)), random.integers(24, size=5000)
    points = centres[cluster] + random.normal(size=(5000, 6))
    table = pa.table({f"x{n}": x for n, x in enumerate(points.T)} | {"y": cluster % 12})
    nearest = np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1)
    attainable = np.mean(nearest % 12 == cluster % 12)
    learned = Learned(learner, table, {"prune": prune})
    assert learned.summary["training_accuracy"] > attainable - shortfall


@each_learner
def test_a_spent_time_budget_still_gives_a_model(learner):
    table, params = planted(300, 1)[0], {"time_budget": 1e-9, "population": 2000}
    learned = Learned(learner, table, params)
    assert learned.summary["stopped_by"] == "time_budget" and learned.summary["evaluations"] < 100
    learned.classes(table)


def test_rules_are_added_after_covering_only_while_there_is_time(monkeypatch):
    table = planted(2000, 1)[0]
    monkeypatch.setattr(fitting, "covering_lists", lambda *_: [np.empty((0, 9), np.int64)])
    assert Learned("michigan", table).summary["training_accuracy"] > 0.98
    assert len(Learned("michigan", table, {"time_budget": 1e-9}).texts) == 1


def test_michigan_runs_count_from_zero():
    table = pa.table({"x": range(60), "y": sorted("abc" * 20)})
    runs = {row["run"] for row in rows_of(Learned("michigan", table).result.tables["history"])}
    assert runs == {0, 1, 2, 3}


def test_a_bound_has_few_digits():
    table = pa.table({"x": [0.123456, 0.276543] * 15, "y": ["a", "b"] * 15})
    assert Learned("michigan", table).texts[0].split()[3] == "0.2"


@each_learner
def test_dates_and_bins_are_printed_in_the_datas_terms(learner):
    days = [date(2024, 1, 1) + timedelta(2 * n) for n in range(60)]
    table = pa.table({"day": days, "y": ["out"] * 20 + ["in"] * 20 + ["out"] * 20})
    assert Learned(learner, table).classes(table) == table["y"].to_pylist()
    table = table.set_column(0, "x", pa.array(range(60)))
    binned = Learned(learner, table, input={"bins": {"edges": [20, 40]}})
    assert binned.classes(table) == table["y"].to_pylist() and "[20,40)" in binned.texts[0]


@each_learner
def test_a_column_of_many_values(learner):
    shop = np.random.default_rng(0).integers(300, size=3000)
    table = pa.table({"shop": shop.astype(str), "y": np.where(shop % 3 == 0, "a", "b")})
    learned = Learned(learner, table)
    assert learned.summary["training_accuracy"] > 0.995 and learned.summary["size"] <= 4
    learned.classes(pa.table({"shop": ["3", "4", "new", None]}))


def test_counts_are_of_all_rows_when_the_search_had_a_sample(monkeypatch):
    monkeypatch.setattr(grid, "SAMPLE_ROWS", 500)
    monkeypatch.setattr(grid, "MINORITY_ROWS", 100)
    table = planted(1500, 3)[0]
    learned = Learned("michigan", table)
    assert learned.summary["training_accuracy"] > 0.98
    for rule in learned.rules:
        assert rule | direct_counts(table, rule["class"], [rule["text"]]) == rule


@pytest.mark.parametrize("learner", ["michigan", "gp"])
def test_a_class_of_two_dozen_rows_in_a_long_table_mostly_gets_its_rule(learner):
    found = 0
    for seed in range(5):
        table, rare = rare_beside_noise(100_000, 3.5, seed)
        found += Learned(learner, table, seed=seed).classes(rare).count("rare") > 0.85 * len(rare)
    assert found >= 4


def test_of_too_many_columns_the_most_telling_are_used():
    values, warnings = np.random.default_rng(0).random((260, 80)), []
    columns = {f"x{n}": cells for n, cells in enumerate(values)}
    table = pa.table(columns | {"y": np.where(values[255] > 0.5, "a", "b")})
    learned = Learned("michigan", table, warn=warnings.append)
    assert learned.texts[0].startswith("IF x255 ") and "200 of 260 columns" in str(warnings)


@pytest.mark.parametrize("learner", ["michigan", "pittsburgh"])
@pytest.mark.parametrize("twin", ["a", "b"])
def test_interest_decides_between_rules_that_are_as_good(learner, twin):
    x = np.arange(100)
    table = pa.table({"a": x, "b": x, "y": np.where(x < 30, "p", "q")})
    rule = Learned(learner, table, {"interest": {twin: 3}}).rules[0]
    assert [each["column"] for each in rule["conditions"]] == [twin]
    assert (rule["comprehensibility"], rule["interest"]) == (0.5, 1)
    assert rule["fitness"] == pytest.approx(0.9 * 1 + 0.1 * 0.5 + 0.2 * 1)


@pytest.mark.parametrize("learner", ["michigan", "pittsburgh"])
@pytest.mark.parametrize(
    ("interest", "text"),
    [
        ({"c": {"u": 1}}, "IF c = u THEN y = p"),
        ({"c": {"v": 1}}, "IF c = v THEN y = q"),
        ({"y": {"p": 1}}, "IF c = u THEN y = p"),
        ({"y": {"q": 1}}, "IF c = v THEN y = q"),
    ],
)
def test_interest_in_a_value_or_a_class(learner, interest, text):
    table = pa.table({"c": ["u", "v"] * 30, "y": ["p", "q"] * 30})
    assert Learned(learner, table, {"interest": interest}).texts[0] == text


def test_the_fittest_class_goes_first_and_its_counts_are_direct():
    table = planted(400, 4, noise=0.2)[0]
    learned = Learned("gp", table, {"measure": "sensitivity_specificity", "prune": False})
    sets = rows_of(learned.result.tables["rule_sets"])
    order = [rule["class"] for rule in learned.rules[:-1]]
    assert order == [each["class"] for each in sets for _ in range(each["rules"])]
    evolved = [each["evolved_fitness"] for each in sets]
    assert evolved == sorted(evolved, reverse=True) and len(sets) == 3
    for each in sets:
        rules = [rule for rule in learned.rules[:-1] if rule["class"] == each["class"]]
        counts = direct_counts(table, each["class"], [rule["text"] for rule in rules])
        assert each | counts == each
        assert each["fitness"] == pytest.approx(
            share(counts["tp"], counts["fn"]) * share(counts["tn"], counts["fp"])
        )
        assert each["complexity"] == 2 * sum(1 + len(rule["conditions"]) for rule in rules)


@each_learner
def test_threads_change_nothing(learner, monkeypatch):
    monkeypatch.setattr(batches, "WORTH_A_THREAD", 10)
    table, params = planted(300, 5, noise=0.3)[0], BRIEF | {"islands": 3, "migration_interval": 2}
    one, three = (Learned(learner, table, params, threads=count) for count in (1, 3))
    assert one.summary == three.summary and one.rules == three.rules
