"""A sample of the clustered rows, laid out on a plane."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Floats, Ints
from filone.data.input import Input
from filone.data.points import PointRecipe
from filone.data.sets import SETS
from filone.errors import ConflictError, NotFoundError
from filone.plots.chart import Axis
from filone.plots.finished import Finished
from filone.plots.pieces import MOST_DOTS, sampled
from filone.plots.wording import counted, percent
from filone.tables.scan import rows_at
from filone.tables.table import Table

MOST_CELLS = 2_000_000
MOST_BYTES = 256 << 20  # of a data set, to draw the sample from
MOST_VALUES = 200  # items, or values of categories, that the projection heeds
FEWEST_OF_A_CLUSTER = 20


class Plane(NamedTuple):
    x: Floats
    y: Floats
    x_axis: Axis
    y_axis: Axis
    note: str


class Sample(NamedTuple):
    places: Ints  # in `assignments`
    clusters: Ints
    plane: Plane


def sample_of(job: Finished) -> Sample:
    label = "row" if job.has("assignments", "row") else "transaction"
    labels, assigned = job.read("assignments", label, "cluster").columns
    clusters, learned = assigned.to_numpy().astype(np.int64), job.learned()
    preparation = learned.fields["preparation"] or {}
    width = len(job.spec["input"]["columns"] or ()) or MOST_VALUES
    count = int(np.clip(MOST_CELLS // width, 500, MOST_DOTS))
    if "merges" in job.listing:  # a hierarchy's model keeps every row
        places = _fair_sample(clusters, count)
        plane = _plane_of_points(job, learned.arrays["points"][places], PointRecipe(**preparation))
    else:
        places, rows = _uploaded_rows(job, labels, clusters, count)
        if "offset" in preparation:
            recipe = PointRecipe(**preparation)
            if job.spec["input"]["missing"] == "impute" and recipe.fill is None:
                # Rows added to an earlier model, whose own job did not impute.
                recipe.fill = [pc.mean(rows[name]).as_py() or 0 for name in recipe.columns]
            plane = _plane_of_points(job, recipe.apply(rows), recipe)
        else:
            plane = _plane_of_sets(rows, Input(**job.spec["input"]))
    return Sample(places, clusters[places], plane)


def _fair_sample(clusters: Ints, count: int) -> Ints:
    """At random, but a small cluster gets more than its share rather than vanish."""
    sizes = np.bincount(clusters + 1)
    fewest = min(FEWEST_OF_A_CLUSTER, count / len(sizes))
    chances = np.maximum(count / len(clusters), fewest / sizes.clip(1))[clusters + 1]
    keys = np.random.default_rng(0).random(len(clusters)) / chances
    return np.sort(np.argpartition(keys, min(count, len(keys)) - 1)[:count])


def _uploaded_rows(
    job: Finished, labels: pa.ChunkedArray, clusters: Ints, count: int
) -> tuple[Ints, pa.Table]:
    try:
        dataset = job.dataset()
        if (transaction := job.spec["input"]["transaction"]) is None:
            numbers = labels.to_numpy()
            within = _within_reach(dataset, numbers)
            places = within[_fair_sample(clusters[within], count)]
            return places, pa.table(rows_at(dataset, numbers[places]))
        places = _fair_sample(clusters, count)
        wanted = labels.take(places).combine_chunks()
        lines = [chunk.filter(pc.is_in(chunk[transaction], wanted)) for chunk in dataset.chunks()]
        return places, pa.Table.from_batches(lines)
    except NotFoundError:
        raise ConflictError(
            "This plot shows the data set's rows, and the data set has been deleted. Upload it "
            "and run the job again. The job's tables, model and other plots need no data set."
        ) from None


def _within_reach(dataset: Table, numbers: Ints) -> Ints:
    """The places of those rows that lie in as many chunks as can be read in good time."""
    homes = np.cumsum(dataset.layout.sizes).searchsorted(numbers, "right")
    chunks = np.flatnonzero(np.bincount(homes))
    most = 1 + int(len(dataset.layout.sizes) * MOST_BYTES / dataset.layout.constants["bytes"])
    return np.flatnonzero(np.isin(homes, chunks[sampled(len(chunks), most)]))


def _plane_of_points(job: Finished, points: Floats, recipe: PointRecipe) -> Plane:
    names, is_category = recipe.columns, recipe.is_category
    if len(names) <= 2 and not is_category.any():
        values = recipe.original_units(points).T
        if len(names) == 2:
            return Plane(values[0], values[1], Axis(names[0]), Axis(names[1]), "")
        heights = np.random.default_rng(0).random(len(points))
        note = "There is one column; heights are random, to keep the dots apart. "
        return Plane(values[0], heights, Axis(names[0]), Axis(ticks="none"), note)
    numbers = points[:, ~is_category]
    if is_category.any() or job.spec["params"].get("metric") == "gower":
        spread = numbers.std(axis=0)
        numbers = numbers / np.where(spread > 0, 2 * spread, 1)  # as much as an even yes or no
    codes = points[:, is_category].astype(np.int64) + 1
    values = codes + np.cumsum(codes.max(axis=0) + 1) - codes.max(axis=0) - 1
    owners = np.repeat(np.arange(len(points)), codes.shape[1])
    features = np.hstack([numbers, _incidence(owners, values.ravel(), len(points))])
    return _projected(features, counted(len(names), "column"), is_discrete=bool(is_category.all()))


def _plane_of_sets(rows: pa.Table, spec: Input) -> Plane:
    """Baskets come in order of first appearance, as they do in `assignments`."""
    baskets = SETS.prepare(rows, spec, lambda _: None).baskets
    owners = np.repeat(np.arange(baskets.size), np.diff(baskets.offsets))
    features = _incidence(owners, baskets.items.astype(np.int64), baskets.size)
    features /= np.sqrt(features.sum(axis=1, keepdims=True).clip(1))  # or size would lead
    what = counted(features.shape[1], "item")
    what = f"the commonest {what}" if features.shape[1] < len(baskets.names) else what
    return _projected(features, what, is_discrete=True)


def _incidence(owners: Ints, values: Ints, rows: int) -> Floats:
    """A column of noughts and ones for each of the commonest values."""
    counts = np.bincount(values)
    commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_VALUES)]
    columns = np.full(len(counts), len(commonest))
    columns[commonest] = np.arange(len(commonest))
    matrix = np.zeros((rows, len(commonest) + 1))
    matrix[owners, columns[values]] = 1
    return matrix[:, :-1]


def _projected(features: Floats, what: str, is_discrete: bool) -> Plane:
    scores, shares = principal_components(features)
    note = f"Projected from {what} onto the two directions of most variance. "
    if is_discrete:
        scores += np.random.default_rng(0).normal(0, 0.015 * np.ptp(scores) or 1, scores.shape)
        note += "Dots are nudged apart at random. "
    x_axis, y_axis = (
        Axis(f"Principal component {n + 1} ({percent(round(share, 3))} of the variance)", "none")
        for n, share in enumerate(shares)
    )
    return Plane(scores[:, 0], scores[:, 1], x_axis, y_axis, note)


def principal_components(features: Floats) -> tuple[Floats, Floats]:
    """Each row's first two, and their shares of the variance. By subspace iteration: it scales."""
    centred = features - features.mean(axis=0)
    centred /= np.abs(centred).max(initial=0) or 1  # so that squares neither vanish nor overflow
    basis = np.random.default_rng(0).normal(size=(centred.shape[1], 12))
    for _ in range(8):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    reduced = np.pad(centred @ basis, ((0, 0), (0, 2)))  # there may be fewer than two directions
    scores = reduced @ np.linalg.eigh(reduced.T @ reduced)[1][:, :-3:-1]
    return scores, (scores**2).sum(axis=0) / ((centred**2).sum() or 1)
