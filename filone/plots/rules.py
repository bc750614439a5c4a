"""Association rules: all of them by their measures, and the strongest as a graph."""

from statistics import fmean

import numpy as np

from filone.arrays import Floats
from filone.plots.chart import WIDTH, Axis, Chart, Dots, Frame, Line, Mark, Panel, Text
from filone.plots.colours import MUTED, VIRIDIS, along, shade
from filone.plots.finished import Finished, Row
from filone.plots.pieces import MOST_DOTS, ROW, UNDER_AXIS, cloud, colour_bar, label_room, sampled
from filone.plots.wording import counted, part_note, percent, told_apart
from filone.tables.scan import rows_at

STRONGEST = "-lift,-confidence,-count"
GRAPH_RULES = 15
GRAPH_LINKS = 60


def measures(job: Finished) -> Chart:
    table = job.table("rules")
    rows = rows_at(table, sampled(len(table), MOST_DOTS))
    rows = rows.take(np.argsort(table.column(rows, "lift"), kind="stable"))
    support, confidence, lift = (
        table.column(rows, name).to_numpy() for name in ("support", "confidence", "lift")
    )
    fractions, ticks = _lift_scale(lift)
    panel = Panel(
        Frame(0.7, 0, WIDTH - 1.7, 4.6),
        Axis("Support: baskets with the whole rule", "shares", is_log=np.ptp(np.log(support)) > 3),
        Axis("Confidence: how often it holds", "shares", _share_limits(confidence)),
        [cloud(support, confidence, along(VIRIDIS, fractions))],
    )
    sample = f"A random sample of {len(rows):,} is shown. " if len(rows) < len(table) else ""
    return Chart(
        f"Support, confidence and lift of {counted(len(table), 'rule')}",
        f"{sample}Each dot is a rule. Those of higher lift are darker, and lie on top.",
        4.6 + UNDER_AXIS,
        colour_bar(Frame(WIDTH - 0.65, 0.35, 0.14, 2.2), "Lift", VIRIDIS, ticks),
        [panel],
    )


def graph(job: Finished) -> Chart:
    """In three columns, where no label can cover another."""
    rules = _untangled(_fitting(job.top("rules", STRONGEST, GRAPH_RULES)))
    sides = [_items_in_order(rules, side) for side in ("antecedent", "consequent")]
    height = max(1.35 * len(rules), *map(len, sides)) * ROW
    left, room = (max(label_room(items, 2.5), 1.3) for items in sides)
    right = WIDTH - room
    middle, lifts = (left + right) / 2 - 0.6, np.array([rule["lift"] for rule in rules])
    fractions, rule_ys = _lift_scale(lifts, least_ratio=1.5)[0], _spread(len(rules), height)
    marks: list[Mark] = [
        Text(left, 0.05, "If a basket has", align="right", is_bold=True),
        Text(middle + 0.65, 0.05, "lift", align="right", is_bold=True),
        Text(middle + 1.2, 0.05, "conf.", align="right", is_bold=True),
        Text(right, 0.05, "it also has", is_bold=True),
    ]
    if_ys, then_ys = (dict(zip(s, _spread(len(s), height), strict=True)) for s in sides)
    marks += [Text(left, y, item, left, "right") for item, y in if_ys.items()]
    marks += [Text(right, y, item, room) for item, y in then_ys.items()]
    for rule, y, fraction, lift in zip(rules, rule_ys, fractions, told_apart(*lifts), strict=True):
        colour = shade(VIRIDIS, fraction)
        marks += [_link(left + 0.08, if_ys[i], middle, y, colour) for i in rule["antecedent"]]
        marks += [
            _link(middle + 1.28, y, right - 0.08, then_ys[i], colour) for i in rule["consequent"]
        ]
        marks += [
            Text(middle + 0.65, y, lift, align="right", size=8),
            Text(middle + 1.2, y, percent(rule["confidence"]), 1, "right", 8, MUTED),
        ]
    counts = np.array([rule["count"] for rule in rules])
    areas = 25 + 215 * counts / counts.max()
    marks.append(Dots([middle] * len(rules), rule_ys, along(VIRIDIS, fractions), areas))
    return Chart(
        "The rules of highest lift, and the items that they link",
        part_note(len(rules), job.count("rules"), "rules are shown")
        + "Each dot is a rule: larger for more support, darker for more lift.",
        height + 0.2,
        marks,
    )


def _lift_scale(lifts: Floats, least_ratio: float = 1.01) -> tuple[Floats, list[str]]:
    """Each lift's place on the ramp, and the ramp's ticks. By ratio, as lift is one."""
    low, high = min(lifts.min(), lifts.max() / least_ratio), lifts.max()
    return np.log(lifts / low) / np.log(high / low), told_apart(*np.geomspace(low, high, 5))


def _share_limits(shares: Floats) -> tuple[float, float]:
    low, high = shares.min() - 0.1 * (np.ptp(shares) == 0), shares.max()
    return low - (high - low) / 25, high + (high - low) / 25


def _fitting(rules: list[Row]) -> list[Row]:
    """As many of the first as have few enough links for the eye to follow."""
    links = np.cumsum([len(rule["antecedent"]) + len(rule["consequent"]) for rule in rules])
    return rules[: max(int((links <= GRAPH_LINKS).sum()), 1)]


def _untangled(rules: list[Row]) -> list[Row]:
    """Moves each rule towards its items, and each item towards its rules, so few links cross."""
    for side in ("consequent", "antecedent", "consequent"):
        places = {item: place for place, item in enumerate(_items_in_order(rules, side))}
        keys = [fmean(places[item] for item in rule[side]) for rule in rules]
        rules = [rules[place] for place in np.argsort(keys, kind="stable")]
    return rules


def _items_in_order(rules: list[Row], side: str) -> list[str]:
    places: dict[str, list[int]] = {}
    for place, rule in enumerate(rules):
        for item in rule[side]:
            places.setdefault(item, []).append(place)
    return sorted(places, key=lambda item: fmean(places[item]))


def _spread(count: int, height: float) -> Floats:
    return 0.2 + (np.arange(count) + 0.5) * height / count


def _link(x0: float, y0: float, x1: float, y1: float, colour: str) -> Line:
    steps = np.linspace(0, 1, 24)
    return Line(x0 + (x1 - x0) * steps, y0 + (y1 - y0) * steps**2 * (3 - 2 * steps), colour, 1)
