"""A classifier's own form: its tree or its rules."""

import re
import textwrap

import numpy as np
import pyarrow as pa

from filone.data.items import as_text
from filone.mining.classification.wording import quoted
from filone.plots.branches import elbow, left_out, placed, stub
from filone.plots.chart import WIDTH, Box, Chart, Mark, Text
from filone.plots.colours import FAINT, GREY, MUTED, PALETTE, WHITE, tint
from filone.plots.finished import Finished, Row
from filone.plots.wording import counted, number, part_note, percent
from filone.tables.scan import rows_at

TREE_ROWS, TREE_DEPTH = 16, 5
MOST_RULES = 12
GAP = 0.2  # inches between a box and its children
ROOT = 1.3  # inches

_LONG_DECIMAL = re.compile(r"(?<![\d:])\d+\.\d{5,}(e-?\d+)?")


class ClassColours:
    """By a class's name. Those that are shown get colours, the commonest first, while they last."""

    def __init__(self, job: Finished, shown: list[str]) -> None:
        classes = job.read("classes", "class", "rows").sort_by([("rows", "descending")])
        names = as_text(classes["class"].combine_chunks()).to_pylist()
        wanted = names if len(names) <= len(PALETTE) else [name for name in names if name in shown]
        self.own = dict(zip(wanted, PALETTE, strict=False))
        self.key = [*self.own.items(), *[("Other classes", GREY)] * (len(self.own) < len(names))]

    def __getitem__(self, name: str) -> str:
        return self.own.get(name, GREY)


def _with_named_classes(rows: pa.RecordBatch) -> list[Row]:
    names = as_text(rows["class"]).to_pylist()
    return [row | {"class": name} for row, name in zip(rows.to_pylist(), names, strict=True)]


def tree(job: Finished) -> Chart:
    parents, rows = job.read("nodes", "parent", "rows").columns
    spots = placed(parents.fill_null(0).to_numpy(), rows.to_numpy(), TREE_ROWS, TREE_DEPTH)
    numbers = [spot.node for spot in spots if spot.node is not None]
    found = _with_named_classes(rows_at(job.table("nodes"), np.array(numbers)))
    nodes = dict(zip(numbers, found, strict=True))
    for node in found:
        node["branch"] = _branch_words(node, nodes.get(node["parent"]))
    colours = ClassColours(job, [node["class"] for node in found])

    depth = max(max(spot.depth for spot in spots), 1)
    root = ROOT if len(spots) > 1 else 3
    step = float(np.clip((WIDTH - root - GAP) / depth, 1.85, 3.2))
    lines = 1 + any(0.064 * len(" ".join(n["branch"])) > step - GAP - 0.14 for n in found)
    tall = 0.29 + 0.14 * lines
    marks: list[Mark] = []
    for spot in spots:
        left, wide = (root + GAP + (spot.depth - 1) * step, step - GAP) if spot.depth else (0, root)
        top, y = spot.row * (tall + 0.09), spot.row * (tall + 0.09) + tall / 2
        if spot.parent_row is not None:
            marks.append(elbow(left, y, spot.parent_row * (tall + 0.09) + tall / 2, GAP))
        if spot.node is None:
            marks.append(left_out(spot, left, y))
            continue
        marks += _node(nodes[spot.node], Box(left, top, wide, tall), lines, colours)
        marks += [stub(left + wide, y)] * bool(spot.hidden)
    return Chart(
        f"The tree that predicts {job.spec['input']['target']}",
        part_note(len(numbers), len(parents), "nodes are shown; dashes lead to the rest")
        + "A box has its condition, class and training rows. Leaves are tinted.",
        max(spot.row for spot in spots) * (tall + 0.09) + tall,
        marks,
        key=colours.key,
        width=max(WIDTH, root + GAP + depth * step),
    )


def _branch_words(node: Row, parent: Row | None) -> list[str]:
    """The column, and what the branch asks of it, so that a long name cannot crowd out the test."""
    if parent is None:
        return ["All rows"]
    test = node["branch"].removeprefix("(").removesuffix(")" * node["branch"].startswith("("))
    test = test.replace(quoted(parent["column"]), "", 1).strip()
    if parent["threshold"] is not None:
        test = _LONG_DECIMAL.sub(lambda found: number(float(found[0]), 5), test).replace("<=", "≤")
    return [parent["column"], test]


def _node(node: Row, box: Box, lines: int, colours: ClassColours) -> list[Mark]:
    is_leaf, colour = node["column"] is None, colours[node["class"]]
    left, room, foot = box.x + 0.07, box.width - 0.14, box.y + box.height
    words = node["branch"] if lines > 1 else [" ".join(node["branch"])]
    count = f"{node['rows']:,}"
    marks: list[Mark] = [
        box._replace(fill=tint(colour) if is_leaf else WHITE, edge=colour if is_leaf else GREY),
        *(Text(left, box.y + 0.115 + 0.14 * n, line, room, size=8) for n, line in enumerate(words)),
        Text(
            left,
            foot - 0.155,
            node["class"],
            room - 0.07 * len(count) - 0.05,
            "left",
            8,
            is_bold=True,
        ),
        Text(left + room, foot - 0.155, count, room, "right", 7.5, MUTED),
        Box(box.x, foot - 0.05, box.width, 0.05, GREY if node["rows"] else FAINT),
    ]
    start = box.x
    for name, own in colours.own.items():
        length = box.width * node["counts"][name] / max(node["rows"], 1)
        marks.append(Box(start, foot - 0.05, length, 0.05, own))
        start += length
    return marks


def coverage(job: Finished) -> Chart:
    """In the model's own order, in which the first rule that a row meets decides."""
    table = job.read("rules")
    widest = np.argsort(-table["rows"].to_numpy(), kind="stable")[:MOST_RULES]
    rules = _with_named_classes(table.take(np.sort(widest)).combine_chunks().to_batches()[0])
    colours = ClassColours(job, [rule["class"] for rule in rules])
    scale, y = (WIDTH - 2.2) / max(rule["rows"] or 1 for rule in rules), 0.0
    marks: list[Mark] = []
    for rule in rules:
        lines = textwrap.wrap(rule["text"], 120, break_on_hyphens=False)
        for line in lines if len(lines) <= 3 else [lines[0], f"… {lines[-2]}", lines[-1]]:
            marks.append(Text(0, y + 0.07, line, size=8.5))
            y += 0.16
        rows, colour = rule["rows"], colours[rule["class"]]
        right = rule["right"] if "right" in rule else rows * (rule["confidence"] or 0)
        words = counted(rows, "row") + (f", {percent(right / rows)} right" if rows else "")
        marks += [
            Box(0, y + 0.03, scale * rows, 0.12, tint(colour, 0.3)),
            Box(0, y + 0.03, scale * right, 0.12, colour),
            Text(scale * rows + 0.07, y + 0.09, words, size=8, colour=MUTED),
        ]
        y += 0.32
    return Chart(
        "The rules, and the rows that each decides",
        part_note(len(rules), len(table), "rules are shown: the widest")
        + "The first rule that a row meets decides it. A bar is the rule's training rows; its pale "
        "end is those that it gets wrong.",
        y - 0.15,
        marks,
        key=colours.key,
    )
