"""Clusters: where they lie, how large they are, what sets them apart, and how many to choose."""

import numpy as np
import pyarrow.compute as pc

from filone.arrays import Ints
from filone.data.dataset import ITEMS
from filone.plots.chart import WIDTH, Axis, Box, Chart, Dots, Frame, Line, Mark, Panel, Text
from filone.plots.colours import BLUE, FAINT, GREY, MUTED, ORANGE, PALETTE, nth, rgb
from filone.plots.finished import Finished, Row
from filone.plots.pieces import MOST_BARS, UNDER_AXIS, Bar, bar_chart, cloud
from filone.plots.projection import Sample, sample_of
from filone.plots.wording import counted, number, part_note, percent, told_apart

MOST_NUMBERED = 50
MOST_KEPT_APART = 2000
MOST_PROFILES = 10
SWEPT = {
    "silhouette": "Silhouette (higher is better)",
    "sse": "Sum of squared errors",
    "cost": "Cost",
    "davies_bouldin": "Davies–Bouldin (lower is better)",
    "calinski_harabasz": "Calinski–Harabasz (higher is better)",
    "ari": "Agreement with the target (ARI)",
}


def scatter(job: Finished) -> Chart:
    return scatter_chart(job, sample_of(job))


def scatter_chart(job: Finished, sample: Sample) -> Chart:
    plane, clusters = sample.plane, sample.clusters
    k, rows = job.count("clusters"), job.count("assignments")
    hues = hues_apart(sample, k)
    colours = np.append(hues, len(PALETTE))[clusters]
    order = np.random.default_rng(0).permutation(len(clusters))  # or the last would cover the rest
    marks: list[Mark] = [cloud(plane.x[order], plane.y[order], rgb(*PALETTE, GREY)[colours[order]])]
    if 1 < k <= MOST_NUMBERED:
        marks += [_badge(sample, c, nth(hues[c])) for c in np.unique(clusters[clusters >= 0])]
    note = f"A sample of {len(clusters):,} rows is shown. " if len(clusters) < rows else ""
    key = [(f"Cluster {cluster}", nth(cluster)) for cluster in range(k) if k <= len(PALETTE)]
    left, height = 0.3 if plane.y_axis.ticks == "none" else 0.8, 5.2 if plane.y_axis.label else 2
    return Chart(
        f"{counted(rows, 'row')} in {counted(k, 'cluster')}",
        note + plane.note + ("There are more clusters than colours. " if k > len(PALETTE) else ""),
        height + UNDER_AXIS,
        panels=[Panel(Frame(left, 0, WIDTH - left, height), plane.x_axis, plane.y_axis, marks)],
        key=key + [("Outliers", GREY)] * bool(job.summary["outliers"]),
    )


def hues_apart(sample: Sample, k: int) -> Ints:
    """Each cluster's place in the palette. One that must repeat does so as far off as it can."""
    hues = np.arange(k) % len(PALETTE)
    if k <= MOST_KEPT_APART:
        counts = np.bincount(sample.clusters + 1, minlength=k + 1).clip(1)
        x, y = (
            (np.bincount(sample.clusters + 1, cells, k + 1) / counts)[1:] / (np.ptp(cells) or 1)
            for cells in (sample.plane.x, sample.plane.y)
        )
        nearest = np.full((len(PALETTE), k), np.inf)  # from each cluster to any of each hue
        for cluster in range(k):
            hues[cluster] = hue = nearest[:, cluster].argmax()
            nearest[hue] = np.minimum(nearest[hue], np.hypot(x - x[cluster], y - y[cluster]))
    return hues


def _own_colour(job: Finished, cluster: Row) -> str:
    """If there are enough for each to have one."""
    return nth(cluster["cluster"]) if job.count("clusters") <= len(PALETTE) else BLUE


def _badge(sample: Sample, cluster: int, colour: str) -> Text:
    """On the member nearest the middle, since the middle of a ring is outside it."""
    points = np.column_stack([sample.plane.x, sample.plane.y])
    own = points[sample.clusters == cluster]
    gaps = np.abs(own - np.median(own, axis=0)) / np.ptp(points, axis=0).clip(1e-300)
    x, y = own[gaps.sum(axis=1).argmin()]
    return Text(x, y, str(cluster), align="center", size=8, is_bold=True, badge=colour)


def sizes(job: Finished) -> Chart:
    clusters, rows = job.top("clusters", "-size", MOST_BARS), job.count("assignments")
    groups = [(f"Cluster {c['cluster']}", c["size"], _own_colour(job, c)) for c in clusters]
    groups += [("Outliers", job.summary["outliers"], GREY)] * bool(job.summary["outliers"])
    return bar_chart(
        "Rows in each cluster",
        part_note(len(clusters), job.count("clusters"), "clusters are shown: the largest"),
        [Bar(name, n, f"{n:,} ({percent(n / rows)})", colour) for name, n, colour in groups],
    )


def largest_profiles(job: Finished, count: int) -> list[tuple[Row, list[Row]]]:
    """The largest clusters, each with its traits."""
    traits = job.read("profiles")
    return [
        (cluster, traits.filter(pc.equal(traits["cluster"], cluster["cluster"])).to_pylist())
        for cluster in job.top("clusters", "-size", count)
    ]


def trait_words(trait: Row) -> tuple[str, str, str]:
    """Its name, and its measure inside the cluster and overall."""
    column, value, inside, overall = (trait[n] for n in ("column", "value", "inside", "overall"))
    if value is None:
        mean, usual = told_apart(inside, overall)
        return column, mean, usual
    return value if column == ITEMS else f"{column} = {value}", percent(inside), percent(overall)


def profiles(job: Finished) -> Chart:
    shown = sorted(largest_profiles(job, MOST_PROFILES), key=lambda pair: pair[0]["cluster"])
    furthest = max((abs(trait["z"]) for _, traits in shown for trait in traits), default=1)
    card, tall = WIDTH / 2 - 0.15, 0.5 + 0.22 * max(len(traits) for _, traits in shown)
    marks: list[Mark] = []
    for place, (cluster, traits) in enumerate(shown):
        left, top = place % 2 * (card + 0.3), place // 2 * tall
        axis, size = left + 2.3, counted(cluster["size"], "row")
        marks += [
            Box(left, top + 0.02, 0.12, 0.12, _own_colour(job, cluster)),
            Text(left + 0.18, top + 0.08, f"Cluster {cluster['cluster']}", is_bold=True),
            Text(left + card, top + 0.08, size, align="right", size=8.5, colour=MUTED),
            Line([left, left + card], [top + 0.22] * 2, FAINT, 1),
            Line([axis] * 2, [top + 0.27, top + 0.27 + 0.22 * len(traits)], GREY, 0.8),
        ]
        for line, trait in enumerate(traits):
            y, (name, inside, overall) = top + 0.38 + 0.22 * line, trait_words(trait)
            reach, figures = 0.5 * trait["z"] / furthest, f"{inside} vs {overall}"
            room = left + card - axis - max(reach, 0) - 0.12
            marks += [
                Text(left, y, name, 2.25 + min(reach, 0), size=8.5),
                Box(axis, y - 0.065, reach, 0.13, _own_colour(job, cluster)),
                Text(left + card, y, figures, room, "right", 8, MUTED, is_figures=True),
            ]
    everyone = "all rows but the outliers" if job.summary["outliers"] else "all rows"
    return Chart(
        "What sets each cluster apart",
        part_note(len(shown), job.count("clusters"), "clusters are shown: the largest")
        + f"A cluster's mean or share against that of {everyone}. Bars show the gap in standard "
        f"deviations, the longest being {number(furthest)}.",
        top + tall - 0.2,
        marks,
    )


def sweep(job: Finished) -> Chart:
    tried = job.read("sweep").sort_by("k")
    ks, chosen = tried["k"].to_numpy(), tried["recommended"].to_numpy().argmax()
    scores = [n for n in SWEPT if n in tried.column_names and tried[n].null_count < len(tried)][:4]
    across = min(len(scores), 2)
    marks: list[Mark] = []
    panels = []
    for place, name in enumerate(scores):
        left, top = place % 2 * WIDTH / 2, place // 2 * 2.9
        values = tried[name].to_numpy()
        curve: list[Mark] = [
            Line(ks, values, BLUE),
            Dots(ks, values, BLUE, 22 if len(ks) < 40 else 5),
            Dots(ks[[chosen]], values[[chosen]], ORANGE, 90),
        ]
        marks.append(Text(left + 0.6, top + 0.05, SWEPT[name], is_bold=True))
        frame = Frame(left + 0.6, top + 0.35, WIDTH / across - 0.8, 1.85)
        panels.append(Panel(frame, Axis("Clusters (k)", "whole"), Axis(), curve))
    return Chart(
        "How well each number of clusters fits",
        "The job delivers the k with the best silhouette.",
        top + 2.2 + UNDER_AXIS,
        marks,
        panels,
        key=[(f"Delivered: k = {ks[chosen]}", ORANGE)],
    )
