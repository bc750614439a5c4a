"""For each algorithm that has a peer: equal work for both, on any of the generated shapes.

A race takes a track, and yields its name, our seconds, the peers, and how the answers compare.
"""

from dataclasses import dataclass
from functools import partial
from statistics import median

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.metrics import adjusted_rand_score

from benchmarks import associations, clustering, evolution, evolved, kmeans, trees
from benchmarks.measure import time_peer, timed
from benchmarks.shapes import LINES
from filone.data.baskets import BASKETS
from filone.data.input import Input
from tests.support.service import Service

K = 8
PATIENCE = 5  # seconds for a peer's first run, at least
WANTED = 20_000  # itemsets or rules, which sets the support


@dataclass
class Track:
    service: Service
    table: pl.DataFrame

    def upload(self, table):
        return self.service.upload(trees.as_parquet(table))

    def time(self, *job, **spec):
        """The median of up to five jobs after a first; the last job; and the peers' time limit."""
        first, ended = timed(lambda: self.service.run(*job, seed=0, **spec))
        count = min(int(1 / first) + 1, 5)
        seconds = median(
            timed(lambda: self.service.run(*job, seed=0, **spec))[0] for _ in range(count)
        )
        return seconds, ended, {"limit": max(3 * seconds, PATIENCE)}

    def numbers(self, rows=None):
        numbers = self.table[:rows].select(pl.selectors.float()).fill_null(strategy="mean")
        return np.ascontiguousarray(numbers.to_numpy())

    def codes(self, rows=None):
        categories = self.table[:rows].select(pl.selectors.string().exclude("label"))
        return categories.select(pl.all().rank("dense") - 1).to_numpy().astype(np.int64)

    def classes(self):
        return self.table["label"].rank("dense").to_numpy()

    def numbered(self, names, job, table, *sides):
        """A table's counts, and its lists of items as places among `names`."""
        rows = self.service.arrow(job, table).combine_chunks()
        lists = (rows[side].chunk(0) for side in sides)
        return rows["count"], *(
            pa.LargeListArray.from_arrays(
                each.offsets, pc.index_in(each.values.cast(names.type), names)
            )
            for each in lists
        )

    def clusters(self, job):
        return self.service.arrow(job, "assignments")["cluster"]

    def agreement(self, job, peer):
        """Of each side's clusters with the classes."""
        if peer.answer is None:
            return ""
        truth = self.classes()[: len(peer.answer)]
        scores = (adjusted_rand_score(truth, found) for found in (self.clusters(job), peer.answer))
        return "ARI {:.2f}; peer's {:.2f}".format(*scores)


def _summary(job):
    return job["result"]["summary"]


def _excess(name, ours, peers):
    theirs = [peer.answer for peer in peers if peer.answer is not None]
    return f"peer's {name} {min(theirs) / ours - 1:+.2%}" if theirs and ours else ""


def apriori(track):
    """The peers get the items that we make of the table, as numbers."""
    service, dataset = track.service, track.upload(track.table)
    spec = {"input": LINES if "item" in track.table else {}}
    probe = service.run(dataset, "apriori", {"top_k": WANTED, "rules": False}, **spec)
    stored = service.get(f"/v1/datasets/{dataset['id']}/rows", params={"format": "arrow"})
    table, roles = pa.ipc.open_stream(stored.content).read_all(), Input(**probe["spec"]["input"])
    made = BASKETS.prepare(table, roles, lambda _: None)
    baskets = pa.ListArray.from_arrays(made.offsets, made.items)

    numbered = partial(track.numbered, made.names)
    count = _summary(probe)["min_count"]
    for method in ("eclat", "levelwise", "hash", "partition"):
        params = {"min_count": count, "rules": False, "method": method}
        seconds, job, limit = track.time(dataset, "apriori", params, **spec)
        if method == "eclat":
            peers = associations.itemset_peers(baskets, count, **limit)
        elif method == "levelwise":
            work = (associations.pyfim_itemsets, baskets, count, "apriori")
            peers = [time_peer("PyFIM apriori", *work, **limit)]
        counts, items = numbered(job, "itemsets", "items")
        answer = associations.itemsets_digest(items, counts, made.size)
        yield f"itemsets, {method}", seconds, peers, associations.verdict(answer, peers)

    count = _summary(service.run(dataset, "apriori", {"top_k": WANTED}, **spec))["min_count"]
    seconds, job, limit = track.time(dataset, "apriori", {"min_count": count}, **spec)
    peers = [time_peer("rusket", associations.rusket_rules, baskets, count, 0.5, **limit)]
    answer = associations.digest(*numbered(job, "rules", "antecedent", "consequent"))
    yield "rules", seconds, peers, associations.verdict(answer, peers)


def multilevel(track):
    """The peer mines items and aisles together. Dropping an item's own aisle is not timed."""
    lines = track.table.with_columns(pl.format("aisle={}", "aisle").alias("group"))
    names = pl.concat([lines["item"], lines["group"]]).unique().sort()
    lines = lines.with_columns(pl.col("item", "group").cast(pl.Enum(names)).to_physical())
    both = pl.col("item").append(pl.col("group")).unique().sort().cast(pl.Int64)
    baskets = lines.group_by("order").agg(both)["item"].to_arrow()
    groups = dict(lines.select("item", "group").iter_rows())

    dataset, spec = track.upload(track.table), {"input": LINES}
    params = {"levels": ["aisle", "item"], "rules": False}
    probe = track.service.run(dataset, "multilevel", params | {"top_k": WANTED}, **spec)
    count = _summary(probe)["min_count"]
    seconds, job, limit = track.time(dataset, "multilevel", params | {"min_count": count}, **spec)
    peers = [
        time_peer(f"PyFIM {method}", _unrelated, baskets, count, method, groups, **limit)
        for method in ("eclat", "fpgrowth")
    ]
    counts, items = track.numbered(pa.array(names.to_list()), job, "itemsets", "items")
    answer = associations.itemsets_digest(items, counts, len(baskets))
    yield "multilevel", seconds, peers, associations.verdict(answer, peers)


def _unrelated(baskets, min_count, method, groups):
    mine, digest = associations.pyfim_itemsets(baskets, min_count, method)
    return mine, lambda found: digest(
        [row for row in found if not any(groups.get(item) in row[0] for item in row[0])]
    )


def k_means(track):
    points = track.numbers()
    # Equal starts would leave a cluster empty, which each refills in its own way.
    starts = np.sort(np.unique(points[:100], axis=0, return_index=True)[1])[:K]
    points[:K] = points[starts]
    dataset = track.upload(pl.DataFrame(points))
    params = {"init": points[:K].tolist(), "refine": False, "max_iterations": kmeans.ITERATIONS}
    seconds, job, limit = track.time(dataset, "kmeans", params)
    work = (points, K, _summary(job)["iterations"])
    peers = [
        time_peer("scikit-learn", kmeans.sklearn_lloyd, *work, **limit),
        time_peer("faiss", kmeans.faiss_lloyd, *work, **limit),
    ]
    yield "Lloyd", seconds, peers, _excess("SSE", _summary(job)["sse"], peers[:1])

    seconds, job, limit = track.time(dataset, "kmeans", {"k": K})
    peers = [time_peer("scikit-learn", kmeans.sklearn_restarts, points, K, **limit)]
    yield "kmeans", seconds, peers, _excess("SSE", _summary(job)["sse"], peers)


def k_modes(track):
    codes = track.codes()
    dataset = track.service.upload(clustering.as_words(codes))
    columns = [column["name"] for column in dataset["columns"]]
    seconds, job, limit = track.time(dataset, "kmodes", {"k": K}, input={"columns": columns})
    peers = [time_peer("kmodes", clustering.peer_kmodes, codes, **limit)]
    yield "kmodes", seconds, peers, _excess("cost", _summary(job)["cost"], peers)


def _tenth(track):
    """Rows for the algorithms that are quadratic or worse."""
    return max(len(track.table) // 10, 200)


def agnes(track):
    points = track.numbers(_tenth(track))
    dataset = track.upload(pl.DataFrame(points))
    for linkage in ("single", "complete", "average", "ward", "centroid"):
        seconds, job, limit = track.time(dataset, "agnes", {"k": K, "linkage": linkage})
        peers = clustering.linkage_peers(points, linkage, **limit)
        heights = clustering.same_heights(track.service.arrow(job, "merges"), peers)
        yield f"agnes, {linkage}", seconds, peers, heights


def diana(track):
    points = track.numbers(_tenth(track))
    seconds, job, limit = track.time(track.upload(pl.DataFrame(points)), "diana", {"k": K})
    peers = [clustering.r_diana(points, **limit)]
    heights = clustering.same_heights(track.service.arrow(job, "merges"), peers)
    yield "diana", seconds, peers, heights


def birch(track):
    """The peer is given the threshold that we had to find. Its own is a radius."""
    points = track.numbers()
    seconds, job, limit = track.time(track.upload(pl.DataFrame(points)), "birch", {"k": K})
    radius = max(_summary(job)["threshold"] / 2, 1e-9)
    peer = time_peer("scikit-learn", clustering.peer_birch, points, K, radius, **limit)
    yield "birch", seconds, [peer], track.agreement(job, peer)


def cure(track):
    points = track.numbers(_tenth(track))
    params = {"k": K, "sample_size": len(points), "representatives": 10, "shrink": 0.3}
    seconds, job, limit = track.time(track.upload(pl.DataFrame(points)), "cure", params)
    work = (clustering.peer_pyclustering, "cure", points, K, 10, 0.3)
    peer = time_peer("pyclustering", *work, **limit)
    yield "cure", seconds, [peer], track.agreement(job, peer)


def rock(track):
    """The peer's neighbours are within a distance, so it gets a column for each value."""
    codes = track.codes(_tenth(track))
    dataset = track.service.upload(clustering.as_words(codes))
    spec = {"input": {"columns": [column["name"] for column in dataset["columns"]], "flags": False}}
    seconds, job, limit = track.time(dataset, "rock", {"k": K}, **spec)
    theta, columns = _summary(job)["theta"], codes.shape[1]
    reach = (2 * columns * (1 - theta) / (1 + theta) + 1e-6) ** 0.5
    one_hot = pl.DataFrame(codes).to_dummies().to_numpy()
    work = (clustering.peer_pyclustering, "rock", one_hot, reach, K, theta)
    peer = time_peer("pyclustering", *work, **limit)
    yield "rock", seconds, [peer], track.agreement(job, peer)


def _classified(track, values, classes):
    return track.upload(
        pl.DataFrame(values.astype(float)).with_columns(pl.Series("class", classes))
    )


def decision_tree(track):
    values, classes = track.numbers().astype(np.float32), track.classes()
    dataset = _classified(track, values, classes)
    for criterion in ("information_gain", "gini"):
        params = trees.FULLY_GROWN | {"criterion": criterion}
        seconds, job, limit = track.time(dataset, "decision_tree", params, **evolved.NO_EVALUATION)
        peer = time_peer("scikit-learn", trees.sklearn_tree, values, classes, criterion, **limit)
        root = track.service.table(job, "nodes", limit=1).json()["rows"][0]["score"]
        is_same = peer.answer is None or np.isclose(root, peer.answer[2])
        yield f"tree, {criterion}", seconds, [peer], "equal" if is_same else "DIFFER"


def gp_classifier(track):
    """Two classes, since the peers evolve one program."""
    values, classes = track.numbers().astype(np.float32), track.classes() % 2 + 1
    dataset = _classified(track, values, classes)
    spec = evolved.NO_EVALUATION
    seconds, job, limit = track.time(dataset, "gp_classifier", evolved.PLAIN, **spec)
    peer = time_peer("Operon", evolved.operon, values, classes, **limit)
    ours = _summary(job)["training_accuracy"]
    verdict = f"accuracy {ours:.2f}; peer's {peer.answer[1]:.2f}" if peer.answer else ""
    yield "gp_classifier", seconds, [peer], verdict


def gar(track):
    """The peer scores a hundred individuals; its time is scaled to the number that we scored."""
    points = track.numbers()
    seconds, job, _ = track.time(track.upload(pl.DataFrame(points)), "gar", {"mutation_rate": 1})
    peer = time_peer("NiaARM", evolution.niaarm_rules, points, 100, limit=0.5)
    scaled = peer._replace(seconds=peer.seconds * _summary(job)["evaluations"] / 100)
    yield "gar", seconds, [scaled], ""


OF_LINES = [apriori, multilevel]
OF_TABLES = [
    *(apriori, k_means, k_modes, agnes, diana, birch, cure, rock),
    *(decision_tree, gp_classifier, gar),
]
