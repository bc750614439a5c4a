"""Itemsets: the commonest items, and the intervals of numeric ones."""

from collections import Counter

import numpy as np
import pyarrow.compute as pc

from filone.plots.chart import WIDTH, Axis, Box, Chart, Dots, Frame, Line, Mark, Panel, Text
from filone.plots.colours import BLUE, FAINT, MUTED
from filone.plots.finished import Finished
from filone.plots.pieces import MOST_BARS, ROW, Bar, bar_chart, rows_axis
from filone.plots.wording import counted, part_note, percent

MOST_ITEMSETS = 20
MOST_COLUMNS = 12
ACROSS = 4  # panels


def frequencies(job: Finished) -> Chart:
    """An item is at least as common as any itemset that has it, and closed ones make that exact."""
    table = job.table("itemsets")
    assert table.vocabulary is not None
    names, baskets = table.vocabulary, job.summary["baskets"]
    counts = np.zeros(len(names), np.int64)
    is_exact = np.full(len(names), job.spec["params"].get("itemsets") == "closed")
    for chunk in table.chunks():
        items, lengths = chunk["items"].flatten().to_numpy(), chunk["items"].value_lengths()
        np.maximum.at(counts, items, np.repeat(chunk["count"].to_numpy().astype(np.int64), lengths))
        is_exact[items[np.repeat(lengths.to_numpy() == 1, lengths)]] = True
    known = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shown = known[:MOST_BARS].tolist()
    bars = [
        Bar(
            names[n].as_py(),
            counts[n],
            ("" if is_exact[n] else "≥ ") + percent(counts[n] / baskets),
        )
        for n in shown
    ]
    note = part_note(len(shown), len(known), "frequent items are shown")
    note += f"The share of {counted(baskets, 'basket')} with each item."
    if not is_exact[shown].all():
        note += " ≥ marks an item that the result has only within larger itemsets."
    return bar_chart("The commonest items in the itemsets", note, bars)


def intervals(job: Finished) -> Chart:
    ranked = job.read("itemsets").sort_by([("count", "descending")])
    itemsets = ranked.filter(pc.greater(pc.list_value_length(ranked["intervals"]), 0))
    itemsets = itemsets[:MOST_ITEMSETS].to_pylist()
    uses = Counter(part["column"] for itemset in itemsets for part in itemset["intervals"])
    columns = [column for column, _ in uses.most_common(MOST_COLUMNS)]
    across = -(-len(columns) // -(-len(columns) // ACROSS))
    height, step = len(itemsets) * ROW * 0.8, (WIDTH - 0.7) / across
    ys = (np.arange(len(itemsets)) + 0.5) * ROW * 0.8
    marks: list[Mark] = []
    panels = []
    for place, column in enumerate(columns):
        left, top = 0.9 + place % across * step, 0.25 + place // across * (height + 0.7)
        frame = Frame(left, top, step - 0.3, height)
        marks.append(Text(left, top - 0.17, column, step - 0.15, is_bold=True))
        spans: list[Mark] = []
        for y, itemset in zip(ys, itemsets, strict=True):
            marks.append(Line([left, left + frame.width], [top + y] * 2, FAINT, 0.5))
            for part in itemset["intervals"]:
                if part["column"] == column:
                    ends = [part["low"], part["high"]]
                    spans.append(Box(ends[0], y - 0.035, ends[1] - ends[0], 0.07))
                    spans.append(Dots(ends, [y, y], BLUE, 26))
        panels.append(Panel(frame, Axis(), rows_axis(height), spans))
        if place % across == 0:
            marks.append(Text(0.7, top - 0.17, "Support", align="right", colour=MUTED))
            marks += [
                Text(0.7, top + y, percent(itemset["support"]), align="right", size=8.5)
                for y, itemset in zip(ys, itemsets, strict=True)
            ]
    has_categories = any(len(each["items"]) > len(each["intervals"]) for each in itemsets)
    return Chart(
        "The intervals of the commonest itemsets",
        part_note(len(itemsets), job.count("itemsets"), "itemsets are shown")
        + part_note(len(columns), len(uses), "columns are shown")
        + "Each row is an itemset: values that lie in all its intervals occur together."
        + " Items of categories are left out." * has_categories,
        top + height + 0.25,
        marks,
        panels,
    )
