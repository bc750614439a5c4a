import shutil
import subprocess

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from filone.errors import InvalidError
from filone.mining.clustering.distances import Metric
from filone.mining.clustering.methods.linkages import agnes
from filone.mining.context import Context
from tests.conftest import require
from tests.support.clusters import clustered, labels_of, partition, scattered
from tests.support.mining import rows_of

SCIPY_NAMES = {"euclidean": "euclidean", "manhattan": "cityblock", "cosine": "cosine"}
PAIRINGS = [
    (linkage, metric) for linkage in ("single", "complete", "average") for metric in SCIPY_NAMES
]
PAIRINGS += [("ward", "euclidean"), ("centroid", "euclidean")]


def merges_of(result):
    return np.array([list(row.values()) for row in rows_of(result.tables["merges"])])


@pytest.mark.parametrize(("linkage", "metric"), PAIRINGS)
@settings(max_examples=25)
@given(scattered(), st.floats(0.01, 4))
def test_agnes_gives_scipys_dendrogram(linkage, metric, points, height):
    expected = hierarchy.linkage(pdist(points, SCIPY_NAMES[metric]), linkage)
    result = clustered("agnes", points, linkage=linkage, metric=metric, height=height)
    assert merges_of(result) == pytest.approx(expected, abs=1e-9)
    assert partition(labels_of(result)) == partition(
        hierarchy.fcluster(expected, height, "distance")
    )


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward", "centroid"])
def test_agnes_on_more_points_and_far_from_the_origin(linkage):
    points = np.random.default_rng(0).normal(size=(1500, 5)) + 1.7e9
    expected = hierarchy.linkage(points - points[0], linkage)
    assert merges_of(clustered("agnes", points, threads=2, linkage=linkage, k=2)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward", "centroid"])
@pytest.mark.parametrize("columns", [2, 30])
@pytest.mark.parametrize("oddity", ["far first row", "far half", "near twins"])
def test_agnes_keeps_the_digits_of_small_gaps(linkage, columns, oddity):
    random = np.random.default_rng(0)
    points = random.normal(size=(120, columns))
    if oddity == "far first row":
        points[0] = 1e18
    elif oddity == "far half":
        points[::2] += 1e9
    else:
        points[60:] = points[:60] + 1e-11 * random.normal(size=(60, columns))
    merges = merges_of(clustered("agnes", points, linkage=linkage, k=2))
    assert np.allclose(merges, hierarchy.linkage(points, linkage), rtol=1e-12, atol=0)


@pytest.mark.parametrize(("linkage", "metric"), PAIRINGS)
def test_agnes_in_many_columns(linkage, metric):
    points = np.random.default_rng(0).standard_t(3, (333, 40))
    expected = hierarchy.linkage(pdist(points, SCIPY_NAMES[metric]), linkage)
    result = clustered("agnes", points, threads=2, linkage=linkage, metric=metric, k=2)
    assert np.allclose(merges_of(result), expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(("unit", "offset"), [(1, 1e8), (1e-30, 0), (1e30, 0), (1e-3, 1e3)])
def test_single_linkage_is_exact_where_float32_is_not(metric, unit, offset):
    points = unit * np.random.default_rng(0).normal(size=(200, 12))
    points[::2] += offset
    expected = hierarchy.linkage(pdist(points, SCIPY_NAMES[metric]), "single")
    merges = merges_of(clustered("agnes", points, linkage="single", metric=metric, k=2))
    assert np.allclose(merges, expected, rtol=1e-12, atol=0)


@pytest.mark.parametrize("metric", SCIPY_NAMES)
@pytest.mark.parametrize("columns", [3, 14])
def test_single_linkage_among_ties(metric, columns):
    points = np.random.default_rng(0).integers(1, 3 + 36 // columns, (2500, columns)).astype(float)
    expected = hierarchy.linkage(pdist(points, SCIPY_NAMES[metric]), "single")
    alone, threaded = (
        merges_of(clustered("agnes", points, threads=n, linkage="single", metric=metric, k=2))
        for n in (1, 3)
    )
    assert np.array_equal(alone, threaded)
    assert np.allclose(hierarchy.cophenet(alone), hierarchy.cophenet(expected))


@pytest.mark.parametrize("linkage", ["ward", "centroid"])
def test_among_ties_each_merge_is_of_a_closest_pair(linkage):
    points = np.random.default_rng(0).integers(12, size=(300, 2)).astype(float)
    members = {n: [n] for n in range(len(points))}
    merges = merges_of(clustered("agnes", points, linkage=linkage, k=2))
    for number, (left, right, height, _) in enumerate(merges, len(points)):
        means = np.array([points[rows].mean(axis=0) for rows in members.values()])
        shares = np.array([0.5 / len(rows) for rows in members.values()])
        scales = np.sqrt(shares + shares[:, None]) if linkage == "ward" else 1
        distances = squareform(pdist(means)) / scales + np.diag(shares * np.inf)
        a, b = (list(members).index(end) for end in (left, right))
        assert [distances[a, b], distances.min()] == pytest.approx([height] * 2, abs=1e-9)
        members[number] = members.pop(left) + members.pop(right)


@pytest.mark.parametrize("linkage", ["ward", "average", "complete"])
def test_heights_never_fall_among_ties(linkage):
    points = 0.1 * np.random.default_rng(0).integers(12, size=(700, 3))
    assert hierarchy.is_monotonic(merges_of(clustered("agnes", points, linkage=linkage, k=2)))


@pytest.mark.parametrize("linkage", ["average", "complete"])
def test_the_memory_limit_changes_no_merge(linkage):
    points = 0.1 * np.random.default_rng(0).integers(2, size=(300, 30))
    ample, tight = (
        agnes(points, Metric.euclidean(30), linkage, Context(max_bytes=share * 300**2))
        for share in (100, 4)
    )
    assert np.array_equal(ample, tight)


def test_diana_measures_true_diameters_while_outliers_leave_one_by_one():
    points = np.exp(4 * np.random.default_rng(0).normal(size=(700, 4)))
    points[0] = 1e18
    distances, members = squareform(pdist(points)), [[n] for n in range(len(points))]
    for left, right, height, _ in merges_of(clustered("diana", points, k=2)):
        parts = members[int(left)], members[int(right)]
        members.append(parts[0] + parts[1])
        within = distances[np.ix_(members[-1], members[-1])]
        assert height == pytest.approx(within.max())
        if len(within) > 200:
            assert {members[-1][n] for n in splinter_of(within)} in map(set, parts)


def splinter_of(distances):
    has_left = np.arange(len(distances)) == distances.sum(axis=1).argmax()
    while True:
        to_others = distances[:, ~has_left].sum(axis=1) / ((~has_left).sum() - 1)
        gains = np.where(has_left, 0, to_others - distances[:, has_left].mean(axis=1))
        if gains.max() <= 0:
            return np.flatnonzero(has_left)
        has_left[gains.argmax()] = True


def test_gower_averages_scaled_gaps_and_mismatches():
    random = np.random.default_rng(0)
    sizes, colours = random.normal(size=30) * 100, random.choice(list("rgb"), 30)
    distances = (abs(sizes - sizes[:, None]) / np.ptp(sizes) + (colours != colours[:, None])) / 2
    result = clustered("agnes", pa.table({"size": sizes, "colour": colours}), metric="gower", k=3)
    assert merges_of(result) == pytest.approx(hierarchy.linkage(squareform(distances), "average"))
    assert sorted(row["center"]["colour"] for row in rows_of(result.tables["clusters"])) == list(
        "bgr"
    )


@pytest.mark.parametrize("linkage", ["complete", "average"])
@pytest.mark.parametrize("columns", [3, 40])
def test_equal_rows_each_count(linkage, columns):
    random = np.random.default_rng(0)
    points = random.normal(size=(60, columns))[random.zipf(1.3, 400) % 60]
    result, expected = (
        clustered("agnes", points, k=5, linkage=linkage),
        hierarchy.linkage(points, linkage),
    )
    assert [row["height"] for row in rows_of(result.tables["merges"])] == pytest.approx(
        expected[:, 2]
    )
    assert partition(labels_of(result)) == partition(hierarchy.fcluster(expected, 5, "maxclust"))


def test_cosine_refuses_a_row_of_zeros():
    with pytest.raises(InvalidError, match="only zeros"):
        clustered("agnes", np.array([[0.0, 0], [1, 2]]), metric="cosine", k=1)


def slow_diana(distances):
    """The partition after each split, and each split's height."""
    clusters, steps = [list(range(len(distances)))], []
    while len(clusters) < len(distances):
        rest = max(clusters, key=lambda c: distances[np.ix_(c, c)].max())
        height, splinter = distances[np.ix_(rest, rest)].max(), []
        while len(rest) > 1:
            gains = [
                distances[p, rest].sum() / (len(rest) - 1)
                - (distances[p, splinter].mean() if splinter else 0)
                for p in rest
            ]
            if max(gains) <= 0:
                break
            splinter.append(rest.pop(int(np.argmax(gains))))
        clusters.append(splinter)
        steps.append((set(map(frozenset, clusters)), height))
    return steps


@given(scattered(), st.sampled_from(list(SCIPY_NAMES)), st.data())
def test_diana_follows_its_definition(points, metric, data):
    steps = slow_diana(squareform(pdist(points, SCIPY_NAMES[metric])))
    k = data.draw(st.integers(2, len(points)))
    result = clustered("diana", points, metric=metric, k=k)
    assert partition(labels_of(result)) == steps[k - 2][0]
    assert merges_of(result)[::-1, 2] == pytest.approx([height for _, height in steps], abs=1e-9)
    assert hierarchy.is_valid_linkage(merges_of(result))


def test_diana_agrees_with_r(tmp_path):
    require(shutil.which("Rscript"), "R")
    points = np.random.default_rng(0).normal(size=(700, 3))
    np.savetxt(tmp_path / "points", points)
    script = (
        'd <- cluster::diana(read.table("points"));'
        'cat(sprintf("%.15g", c(d$dc, sort(d$height), cutree(as.hclust(d), 9))))'
    )
    printed = subprocess.run(
        ["Rscript", "-e", script], cwd=tmp_path, capture_output=True, check=True
    )
    (coefficient,), heights, labels = np.split(np.array(printed.stdout.split(), float), [1, 700])
    result = clustered("diana", points, threads=2, k=9)
    assert result.summary["divisive_coefficient"] == pytest.approx(coefficient)
    assert merges_of(result)[:, 2] == pytest.approx(heights)
    assert partition(labels_of(result)) == partition(labels)
