"""Results at the edges get a sound picture, or none."""

from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest

from filone.errors import ConflictError
from filone.plots.chart import Axis, Chart, Dots, Frame, Panel, Text
from filone.plots.lettering import fitted, inches
from filone.plots.painter import paint
from filone.plots.registry import PLOTS, plots_of
from filone.report.page import report
from tests.support.mining import basket_table
from tests.support.plots import blobs, finished, texts_of

# A socket that an earlier test left open may be collected during one of these.
pytestmark = pytest.mark.filterwarnings("error", "ignore::ResourceWarning")

XY = {"columns": ["x0", "x1"]}
CLASSED = XY | {"target": "class"}
PAIRS = basket_table([["a", "b"], ["a", "b"], ["c"]])
SAME = pa.table({"x0": [1.0] * 30, "x1": [2.0] * 30, "class": ["a", "a", "b"] * 10})
CHAIN = pa.table({"x0": np.arange(3000.0) ** 2})
CLUSTERS = "scatter profiles sizes"

CASES = {
    "no itemset": ("apriori", PAIRS, {"min_support": 1}, {}, ""),
    "no rule": ("apriori", PAIRS, {"min_count": 1, "max_length": 1}, {}, "items"),
    "equal rules": ("apriori", PAIRS, {"min_count": 2}, {}, "rules graph items"),
    "one row": ("agnes", SAME[:1], {"k": 1}, XY, "scatter sizes"),
    "equal rows": ("agnes", SAME, {"k": [1, 2]}, XY, "scatter sizes dendrogram nested"),
    "equal categories": ("kmodes", SAME[:2], {"k": 1}, {"columns": ["class"]}, "scatter sizes"),
    "one k": ("kmeans", blobs(50, 2), {"k": [2]}, XY, f"{CLUSTERS} sweep"),
    "1,000 clusters": ("birch", blobs(1000, 2), {"threshold": 0}, XY, CLUSTERS),
    "a chain in one column": (
        *("agnes", CHAIN, {"k": 2, "linkage": "single"}, {"columns": ["x0"]}),
        f"{CLUSTERS} dendrogram nested",
    ),
    "only outliers": ("rock", PAIRS, {"k": 1, "min_size": 5}, {}, "scatter"),
    "one leaf": ("decision_tree", SAME, {}, CLASSED, "tree confusion"),
    "no test rows": ("decision_tree", blobs(12, 2), {}, CLASSED, "tree importances"),
    "300 classes": (
        *("decision_tree", blobs(6000, 2, 300), {"prune": False}, CLASSED),
        "tree confusion importances",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_each_listed_plot_is_painted_and_the_report_is_written(case):
    algorithm, data, params, input, expected = CASES[case]
    job = finished(algorithm, data, params, **input)
    assert plots_of(job.listing) == expected.split()
    for name in expected.split():
        chart = PLOTS[name].chart(job)
        words = texts_of(paint(chart, "svg"))
        assert chart.title in words and chart.height < 12
        assert not {"nan", "nan%", "None"} & set(" ".join(words).split())
    page = report(job, id="job", dataset=case, ended=datetime.now(), warnings=[], pictures={})
    assert "<h2>Findings</h2>" in page


@pytest.mark.parametrize(
    "text", ["$x$", r"$\frac{$", "<b>&amp;</b>", "Crème", "東京 🍎", "_hidden"]
)
def test_text_stays_text(text):
    chart = Chart(text, text, 1, [Text(0, 0, text)], key=[(text, "#000000")])
    assert texts_of(paint(chart, "svg")) == [text] * 4
    assert paint(chart, "png").startswith(b"\x89PNG")


def test_long_numbers_are_never_cut():
    data = pa.table({"x0": [-4_967_746.0] * 2 + [-1_000_000.0] * 2, "x1": [1.0, 2, 1, 2]})
    chart = PLOTS["profiles"].chart(finished("kmeans", data, {"k": 2}, **XY))
    assert "−1,000,000 vs −2,983,873" in texts_of(paint(chart, "svg"))


@pytest.mark.parametrize(("end", "labels"), [(6, "0 2 4 6"), (6e6, "0 4000000")])
def test_an_axis_has_only_the_labels_that_fit(end, labels):
    x, y = Axis(limits=(0, end)), Axis(ticks="none")
    panel = Panel(Frame(0, 0, 1.2, 1), x, y, [Dots([0], [0])])
    assert texts_of(paint(Chart("T", "", 1.5, panels=[panel]), "svg")) == ["T", *labels.split()]


def test_control_characters_leave_an_svg_well_formed():
    assert texts_of(paint(Chart("a\x00b\x1bc\nd\uffff", "", 1), "svg")) == ["a b c d "]


def test_a_long_name_keeps_both_ends_within_its_room():
    cut = fitted("Größe " + "W" * 100_000 + " n° 7", 2, 9)
    assert cut.startswith("Größe W") and cut.endswith("W n° 7") and "…" in cut
    assert 1.7 < inches(cut, 9) <= 2


def test_values_too_large_for_an_axis_are_named_as_the_cause():
    values = np.repeat([-1e308, 1e308], 5)
    job = finished("gar", pa.table({"x0": values, "x1": values}), {}, **XY)
    with pytest.raises(ConflictError, match="Rescale"):
        paint(PLOTS["intervals"].chart(job), "svg")
