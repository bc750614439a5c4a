import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from filone.mining.clustering.methods.cf_tree import LEAF, ROOT, Tree
from tests.support.clusters import centres_of, clustered, labels_of, partition, scattered
from tests.support.mining import rows_of


def tree_of(result):
    return Tree.unpacked(result.model.learned.arrays)


def feature(tree, node):
    """A node's N, LS and SS, checking on the way that each entry is the sum of its child."""
    size = tree.sizes[node]
    counts, means = tree.counts[node, :size], tree.means[node, :, :size].T
    sums, squares = (
        counts[:, None] * means,
        tree.squares[node, :size] + counts * (means**2).sum(axis=1),
    )
    entries = np.column_stack([counts, sums, squares])
    assert 1 <= size < tree.counts.shape[1]
    for entry, child in zip(entries, tree.children[node], strict=False):
        assert child == LEAF or entry == pytest.approx(feature(tree, child))
    return entries.sum(axis=0)


@given(
    scattered(most=300),
    st.sampled_from([None, 0, 0.7]),
    st.integers(2, 6),
    st.sampled_from([2, 9, 1000]),
)
def test_the_root_sums_up_the_data_and_no_entry_is_too_wide(points, threshold, branching, budget):
    result = clustered(
        "birch", points, threshold=threshold, branching=branching, max_entries=budget
    )
    tree = tree_of(result)
    assert feature(tree, tree.state[ROOT]) == pytest.approx(
        [len(points), *points.sum(axis=0), (points**2).sum()]
    )
    entries = rows_of(result.tables["entries"])
    assert len(entries) <= budget
    assert max(entry["diameter"] for entry in entries) <= result.summary["threshold"] * (1 + 1e-9)


def test_a_tree_opens_as_it_was_stored_with_its_vacant_places():
    points = np.random.default_rng(0).normal(size=(200, 3))
    result = clustered("birch", points, branching=5, threshold=0)
    assert len(result.model.learned.arrays["tree_means"]) == tree_of(result).sizes.sum()
    older = {f"tree_{name}": part for name, part in tree_of(result)._asdict().items()}
    assert sorted(Tree.unpacked(older).leaves().means.tolist()) == sorted(points.tolist())


@given(scattered(), st.floats(0.1, 3))
def test_one_leaf_follows_the_definition(points, threshold):
    def diameter(members):
        gaps = ((members - members[:, None]) ** 2).sum()
        return np.sqrt(gaps / (len(members) * (len(members) - 1)))

    entries = [points[:1]]
    for point in points[1:]:
        nearest = int(np.argmin([np.linalg.norm(entry.mean(axis=0) - point) for entry in entries]))
        if diameter(joined := np.vstack([entries[nearest], point])) <= threshold:
            entries[nearest] = joined
        else:
            entries.append(point[None])
    result = clustered("birch", points, threshold=threshold)
    assert centres_of(result, "entries") == pytest.approx(
        np.array([e.mean(axis=0) for e in entries])
    )


@pytest.mark.parametrize("final", ["kmeans", "ward", "centroid"])
def test_each_final_clustering_finds_plain_blobs(final):
    random = np.random.default_rng(0)
    truth = random.integers(12, size=150_000)
    points = (
        random.normal(size=(len(truth), 3)) + 12 * np.indices((3, 2, 2)).reshape(3, -1).T[truth]
    )
    assert (
        adjusted_rand_score(truth, labels_of(clustered("birch", points, k=12, final=final))) > 0.999
    )


@pytest.mark.parametrize("columns", [3, 30])
def test_ward_weighs_entries_by_their_size(columns):
    random = np.random.default_rng(0)
    points = random.normal(size=(150, columns)).repeat(random.integers(1, 6, 150), axis=0)
    found = labels_of(clustered("birch", points, k=7, final="ward", branching=200, threshold=1e-6))
    groups = hierarchy.fcluster(hierarchy.ward(points), 7, "maxclust")
    means = [points[groups == group].mean(axis=0) for group in range(1, 8)]
    assert partition(found) == partition(cdist(points, means).argmin(axis=1))
