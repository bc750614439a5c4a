"""Evaluation, with a classifier that is no tree and that records all it is shown."""

from typing import Any

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as reference

from filone.mining.classification import metrics
from filone.mining.classification.classifier import Classifier, Decisions, Description
from filone.mining.classification.folds import folds_of, held_out
from filone.mining.context import Parcel
from filone.tables.table import Table
from tests.support.classifiers import TREE, evaluate
from tests.support.mining import rows_of

CLASS_LISTS = st.lists(st.integers(0, 3), min_size=2, max_size=80).map(lambda c: np.int32(c))


class Spy(Classifier):
    """Says that the first column is the probability of the second class."""

    trained_on: list[Any] = []
    tested_on: list[Any] = []
    size: int = 1

    def fit(self, training, context):
        self.trained_on.append(training)
        return self

    def decide(self, values):
        self.tested_on.append(values)
        second = np.nan_to_num(values[0]).clip(0, 1)
        classes = (second > 0.5).astype(np.int32)
        return Decisions(classes, np.column_stack([1 - second, second]), classes)

    def describe(self):
        return Description({}, {"rules": Table.of(pa.table({"text": ["no", "yes"]}))}, {}, Parcel())


def scored_rows(rows=200):
    random = np.random.default_rng(0)
    scores = random.random(rows).round(1)
    return pa.table({"score": scores, "row": np.arange(rows), "y": random.random(rows) < scores**2})


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=60))
def test_scores_agree_with_scikit_learn(pairs):
    actual, predicted = np.int32(pairs).T
    confusion, labels = metrics.confusion_matrix(actual, predicted, 4), range(4)
    assert (confusion == reference.confusion_matrix(actual, predicted, labels=labels)).all()
    scores, kappa = (
        metrics.overall_scores(confusion),
        reference.cohen_kappa_score(actual, predicted),
    )
    interval = binomtest(int(confusion.trace()), len(pairs)).proportion_ci(method="wilson")
    assert scores == {
        "accuracy": pytest.approx(reference.accuracy_score(actual, predicted)),
        "accuracy_interval": pytest.approx(list(interval)),
        "balanced_accuracy": pytest.approx(reference.balanced_accuracy_score(actual, predicted)),
        "kappa": None if np.isnan(kappa) else pytest.approx(kappa),
        "macro_f1": pytest.approx(reference.f1_score(actual, predicted, average="macro")),
    }
    table = metrics.class_table(confusion, pa.array(labels), np.zeros(4, int))
    ours = [table[name].to_numpy() for name in ("precision", "recall", "f1", "support")]
    theirs = reference.precision_recall_fscore_support(
        actual, predicted, labels=labels, zero_division=np.nan
    )
    np.testing.assert_allclose(ours, theirs)


@given(CLASS_LISTS, st.integers(2, 10), st.floats(0.01, 0.99))
def test_splits_are_stratified(classes, count, share):
    random = np.random.default_rng(0)
    folds, held = folds_of(classes, count, random), held_out(classes, share, random)
    assert np.ptp(np.bincount(folds, minlength=count)) <= 1
    assert 0 < held.sum() < len(classes) and abs(held.sum() - share * len(classes)) <= 1
    for label in set(classes):
        own = classes == label
        assert np.ptp(np.bincount(folds[own], minlength=count)) <= 1
        assert abs(held[own].sum() - held.mean() * own.sum()) <= 1


def test_cross_validation_tests_every_row_once_on_a_model_that_never_saw_it():
    spy, table = Spy(), scored_rows()
    result = evaluate(spy, table, {"folds": 5})
    *folds, delivered = spy.trained_on
    assert len(delivered) == 200
    for training, tested in zip(folds, spy.tested_on[:5], strict=True):
        assert sorted([*training.values[1], *tested[1]]) == list(range(200))
    assert sorted(np.hstack(spy.tested_on[:5])[1]) == list(range(200))
    actual, scores = table["y"].to_numpy(), table["score"].to_numpy()
    assert result.summary["auc"] == pytest.approx(reference.roc_auc_score(actual, scores))
    assert result.summary["baseline_accuracy"] == np.mean(~actual)
    counts = [cell["count"] for cell in rows_of(result.tables["confusion"])]
    assert counts == reference.confusion_matrix(actual, scores > 0.5).ravel().tolist()


def test_a_holdout_is_scored_on_its_rows_alone():
    spy, table = Spy(), scored_rows()
    summary = evaluate(spy, table, {}).summary
    right = (table["score"].to_numpy() > 0.5) == table["y"].to_numpy()
    assert summary["test_rows"] == 40
    assert summary["accuracy"] == right[spy.tested_on[0][1].astype(int)].mean()
    assert summary["training_accuracy"] == right.mean()


@pytest.mark.parametrize("method", ["width", "depth", "entropy"])
@pytest.mark.parametrize("preparation", ["bins", "missing"])
def test_preparation_never_sees_held_out_rows(method, preparation):
    table, spy = scored_rows(), Spy()
    evaluate(spy, table, {})
    held = np.isin(np.arange(200), spy.tested_on[0][1])
    input = {"bins": {"method": method}} if preparation == "bins" else {"missing": "impute"}

    def prepared(shift):
        cells = pa.array(np.arange(200) + shift * held, mask=np.arange(200) % 7 == 0)
        evaluate(spy := Spy(), table.set_column(1, "row", cells), {}, input=input)
        return [
            (rows.features, np.nan_to_num(rows.values, nan=-1).tolist()) for rows in spy.trained_on
        ]

    (fold, delivered), (same_fold, other_delivered) = prepared(0.0), prepared(1e6)
    assert fold == same_fold
    assert delivered != other_delivered


def test_a_test_data_set_may_have_other_classes_and_no_target_in_some_rows():
    training = pa.table({"score": [0.1, 0.2, 0.9], "y": ["no", "no", "yes"]})
    test = pa.table({"y": ["yes", "maybe", None, "no"], "score": [1, 1, 1, 1]})
    warnings = []
    result = evaluate(Spy(), training, {"dataset": "test"}, test=test, warn=warnings.append)
    assert (result.summary["accuracy"], result.summary["baseline_accuracy"]) == (1 / 3, 1 / 3)
    supports = {row["class"]: row["support"] for row in rows_of(result.tables["classes"])}
    assert supports == {"no": 1, "yes": 1, "maybe": 1}
    assert "1 of 4 test rows" in warnings[0] and "'maybe'" in warnings[1]


@pytest.mark.parametrize("share", [0.5, 0.01])
def test_only_columns_that_give_the_target_away_are_warned_of(share):
    random, rows = np.random.default_rng(0), 5000
    labels = np.sort(random.random(rows) < share)
    columns = {
        "strong": labels * 3 + random.normal(size=rows),
        "constant": np.ones(rows),
        "name": np.arange(rows).astype(str),
        "amount": labels * 2 + random.random(rows),
        "status": np.where(labels, "closed", random.choice(["open", "new"], rows)),
        "reason": pa.array(np.full(rows, "late"), mask=~labels),
    }
    warnings = []
    evaluate(Spy(), pa.table(columns | {"y": labels}), {"method": "none"}, warn=warnings.append)
    (warning,) = warnings
    assert "off 'amount', 'status', 'reason' alone" in warning


def test_classes_of_one_row_each_give_nothing_away():
    table = pa.table({"x": np.random.default_rng(0).random(30), "y": np.arange(30)})
    warnings = []
    result = evaluate(TREE.params(), table, {"folds": 30}, warn=warnings.append)
    assert (result.summary["accuracy"], warnings) == (0, [])
