"""The course of an evolutionary search."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.plots.chart import WIDTH, Axis, Chart, Dots, Frame, Line, Mark, Panel, Text
from filone.plots.colours import PALETTE, nth, tint
from filone.plots.finished import Finished
from filone.plots.pieces import UNDER_AXIS
from filone.plots.wording import part_note

MOST_RUNS = 6
MOST_GENERATIONS = 500  # of a line: more could not be told apart


def history(job: Finished) -> Chart:
    table = job.read("history", "run", "island", "generation", "best", "mean")
    all_runs, all_islands = np.unique(table["run"]), np.unique(table["island"])
    runs, islands = all_runs[:MOST_RUNS].tolist(), all_islands[: len(PALETTE)].tolist()
    is_loss = job.has("clusters") or _best_is_lowest(table)
    measure = "Sum of squared errors" if job.has("clusters") else "Loss" if is_loss else "Fitness"
    across, height, top = (1, 4.0, 0.1) if len(runs) == 1 else (2, 1.7 + (len(runs) == 2), 0.3)
    marks: list[Mark] = []
    panels = []
    for place, run in enumerate(runs):
        left, down = 0.8 + place % 2 * WIDTH / 2, top + place // 2 * (height + 0.95)
        own = table.filter(pc.equal(table["run"], run))
        curves = [mark for island in islands for mark in _curves(own, island)]
        frame = Frame(left, down, WIDTH / across - 0.9, height)
        y_axis = Axis("" if place % 2 else measure, limits=_limits(own))
        panels.append(Panel(frame, Axis("Generation", "whole"), y_axis, curves))
        marks += [Text(left, down - 0.27, f"Run {run}", is_bold=True)] * (len(runs) > 1)
    return Chart(
        f"{measure} by generation",
        part_note(len(runs), len(all_runs), "runs are shown")
        + part_note(len(islands), len(all_islands), "islands are shown")
        + "A strong line is a population's best, and a pale one its mean. "
        + f"{'Lower' if is_loss else 'Higher'} is better.",
        down + height + UNDER_AXIS,
        marks,
        panels,
        key=[(f"Island {island}", nth(island)) for island in islands if len(islands) > 1],
    )


def _best_is_lowest(history: pa.Table) -> bool:
    best, mean = history["best"].to_numpy(), history["mean"].to_numpy()
    return bool((best < mean).sum() > (best > mean).sum())


def _limits(run: pa.Table) -> tuple[float, float] | None:
    """A few wild means run off the panel, or they would flatten everything else."""
    best, mean = (
        cells[np.isfinite(cells)] for cells in map(np.array, run.select(["best", "mean"]))
    )
    if not len(best) or not len(mean):
        return None
    core = np.append(best, np.median(mean))
    low, high = core.min(), core.max()
    low, high = np.clip(
        [min(low, mean.min()), max(high, mean.max())], 2 * low - high, 2 * high - low
    )
    return (
        (low - (high - low) / 20, high + (high - low) / 20)
        if high - low > 1e-9 * abs(high)
        else None
    )


def _curves(run: pa.Table, island: int) -> list[Mark]:
    rows = run.filter(pc.equal(run["island"], island)).sort_by("generation")
    rows = rows.take(np.linspace(0, len(rows) - 1, min(len(rows), MOST_GENERATIONS), dtype=int))
    generations, best, mean = (rows[name].to_numpy() for name in ("generation", "best", "mean"))
    return [
        Line(generations, mean, tint(nth(island), 0.45), 1),
        Line(generations, best, nth(island), 1.8),
        Dots(generations[-1:], best[-1:], nth(island), 20),
    ]
