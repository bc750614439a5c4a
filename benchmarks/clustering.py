"""The other clustering algorithms against their peers, each at two sizes ten times apart."""

import subprocess
import tempfile
from functools import partial

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

from benchmarks.kmeans import as_csv, generated
from benchmarks.measure import (
    MB,
    Theirs,
    ms,
    print_header,
    print_race,
    print_race_header,
    print_row,
    time_filone,
    time_peer,
    timed,
    warm_service,
    watch_memory,
)

SHAPES = {
    "chameleon": {
        "chameleon-t4-8k": 6,
        "chameleon-t5-8k": 6,
        "chameleon-t7-10k": 9,
        "chameleon-t8-8k": 8,
    },
    "cure": {"cure-t0": 3, "cure-t2": 6},
}
SUBSAMPLES = 10


def categories(rows, columns, k, noise):
    """Each row is one of k patterns of six values, with that share of its cells drawn afresh."""
    random = np.random.default_rng(0)
    truth = random.integers(k, size=rows)
    cells = random.integers(6, size=(k, columns))[truth]
    return np.where(
        random.random(cells.shape) < noise, random.integers(6, size=cells.shape), cells
    ), truth


def as_words(cells):
    return pl.DataFrame(cells).select(("v" + pl.all().cast(pl.String)).name.keep()).write_csv()


def blobs(rows, k):
    """On a grid in the plane, just apart."""
    random = np.random.default_rng(0)
    truth = random.integers(k, size=rows)
    return (random.normal(size=(rows, 2)) + 7 * np.column_stack(np.divmod(truth, 5))).round(
        6
    ), truth


def kmodes(_):
    print_race_header()
    for rows in (5_000, 50_000):
        cells, _ = categories(rows, 20, 8, 0.6)
        ours = time_filone(as_words(cells), "kmodes", {"k": 8}, "assignments")
        peer = time_peer("kmodes", peer_kmodes, cells)
        print_race(
            f"{rows:,}×20, k=8",
            ours,
            [peer],
            f"cost {ours.summary['cost']:,.0f}; peer's {peer.answer:,.0f}",
        )


def peer_kmodes(cells):
    from kmodes.kmodes import KModes

    return lambda: KModes(8, init="Cao", n_init=1).fit(cells), lambda fitted: fitted.cost_


def agnes(_):
    print_race_header()
    for rows, columns in ((1_500, 8), (15_000, 8), (15_000, 2)):
        points = generated(rows, columns, 10, "blobs")
        for linkage in ("single", "complete", "average", "ward", "centroid")[
            : 5 if columns > 2 else 1
        ]:
            ours = time_filone(as_csv(points), "agnes", {"k": 10, "linkage": linkage}, "merges")
            peers = linkage_peers(points, linkage)
            print_race(
                f"{rows:,}×{columns}, {linkage}", ours, peers, same_heights(ours.table, peers)
            )


def linkage_peers(points, linkage, **limit):
    routine = "linkage" if linkage in ("complete", "average") else "linkage_vector"
    peers = [time_peer("fastcluster", peer_fastcluster, points, routine, linkage, **limit)]
    if linkage == "single":
        peers.append(time_peer("genieclust", peer_genie, points, **limit))
    return peers


def same_heights(merges, peers):
    heights = np.sort(merges["height"])
    answers = [np.sort(peer.answer) for peer in peers if peer.answer is not None]
    return "equal" if all(np.allclose(heights, a, 1e-5, 1e-5) for a in answers) else "DIFFER"


def peer_fastcluster(points, routine, linkage):
    import fastcluster

    return lambda: getattr(fastcluster, routine)(points, linkage), lambda merges: merges[:, 2]


def peer_genie(points):
    import genieclust

    def cluster():
        return genieclust.Genie(10, gini_threshold=1.0).fit(points)

    return cluster, lambda fitted: fitted.distances_


def diana(_):
    print_race_header()
    for rows in (300, 3_000):
        points = generated(rows, 8, 10, "blobs")
        ours = time_filone(as_csv(points), "diana", {"k": 10}, "merges")
        peers = [r_diana(points)]
        print_race(f"{rows:,}×8", ours, peers, same_heights(ours.table, peers))


def r_diana(points, limit=None):
    script = (
        "x <- as.matrix(read.csv(commandArgs(TRUE))); library(cluster); idle <- gc(reset=TRUE);"
        "cat('ready\\n'); flush(stdout());"
        "took <- system.time(d <- diana(x, keep.diss=FALSE), gcFirst=FALSE)[[3]];"
        'cat(sprintf("%.15g", c(took, sum(gc()[, 6] - idle[, 2]), d$height)))'
    )
    with tempfile.NamedTemporaryFile() as file:
        pl.DataFrame(points).write_csv(file.name)
        with subprocess.Popen(["Rscript", "-e", script, file.name], stdout=subprocess.PIPE) as r:
            r.stdout.readline()
            try:
                printed, _ = r.communicate(timeout=limit)
            except subprocess.TimeoutExpired:
                r.kill()
                return Theirs("R's cluster", limit, 0, None)
    seconds, megabytes, *heights = map(float, printed.split())
    return Theirs("R's cluster", seconds, int(megabytes * MB), heights)


def race_on_labels(work, truth, content, algorithm, params, peer):
    ours = time_filone(content, algorithm, params, "assignments")
    scores = (adjusted_rand_score(truth, labels) for labels in (ours.table["cluster"], peer.answer))
    print_race(work, ours, [peer], "ARI {:.3f}; peer's {:.3f}".format(*scores))


def birch(_):
    print_race_header()
    for rows in (100_000, 1_000_000):
        points, truth = blobs(rows, 25)
        peer = time_peer("scikit-learn", peer_birch, points)
        race_on_labels(f"{rows:,}×2, k=25", truth, as_csv(points), "birch", {"k": 25}, peer)


def peer_birch(points, k=25, radius=0.5):
    from sklearn.cluster import Birch

    return lambda: Birch(n_clusters=k, threshold=radius).fit(points), lambda fitted: fitted.labels_


def cure(_):
    print_race_header()
    for rows in (2_000, 20_000):
        points, truth = blobs(rows, 10)
        peer = time_peer("pyclustering", peer_pyclustering, "cure", points, 10, 10, 0.3)
        for name, setting in (
            ("the peer's setting", {"representatives": 10, "shrink": 0.3}),
            ("our defaults", {}),
        ):
            work, params = f"{rows:,}×2, k=10, {name}", {"k": 10, "sample_size": rows, **setting}
            race_on_labels(work, truth, as_csv(points), "cure", params, peer)


def rock(_):
    print_race_header()
    for rows in (50, 500):
        cells, truth = categories(rows, 12, 4, 0.2)
        # Of 12 values, 8 in common is a Jaccard similarity of 0.5, and a one-hot distance of √8.
        one_hot = np.eye(6)[cells].reshape(rows, -1)
        peer = time_peer("pyclustering", peer_pyclustering, "rock", one_hot, 2.9, 4, 0.5)
        race_on_labels(
            f"{rows:,}×12, k=4", truth, as_words(cells), "rock", {"k": 4, "theta": 0.5}, peer
        )


def peer_pyclustering(name, points, *options):
    from importlib import import_module

    algorithm, rows = getattr(import_module(f"pyclustering.cluster.{name}"), name), points.tolist()

    def labels(fitted):
        found = np.empty(len(rows), int)
        for label, members in enumerate(fitted.get_clusters()):
            found[members] = label
        return found

    return lambda: algorithm(rows, *options, ccore=True).process(), labels


def shapes(data):
    """Given only k. The adjusted Rand index is over the points that are not labelled as noise."""
    print_header(
        "Algorithm",
        "Data",
        "ms",
        "ARI",
        "Shuffled",
        "Rotated",
        "80% subsamples: at 0.95",
        "Their lowest",
    )
    turn = np.array([[np.cos(1), -np.sin(1)], [np.sin(1), np.cos(1)]])
    with warm_service() as service:

        def score(algorithm, k, points, truth):
            dataset = service.upload(pl.DataFrame(points).write_csv())
            seconds, job = timed(lambda: service.run(dataset, algorithm, {"k": k}))
            labels = service.arrow(job, "assignments")["cluster"].to_numpy()
            return adjusted_rand_score(truth[truth > 0], labels[truth > 0]), seconds

        for algorithm, sets in SHAPES.items():
            for name, k in sets.items():
                table = np.loadtxt(data / "points" / f"{name}.csv", delimiter=",", skiprows=1)
                points, truth, random = table[:, :2], table[:, 2], np.random.default_rng(2027)
                plain, _ = score(algorithm, k, points, truth)
                rotated, seconds = score(algorithm, k, points @ turn, truth)
                orders = [random.permutation(len(points)) for _ in range(SUBSAMPLES + 1)]
                orders[1:] = [order[: len(order) * 4 // 5] for order in orders[1:]]
                shuffled, *parts = (score(algorithm, k, points[o], truth[o])[0] for o in orders)
                print_row(
                    *(
                        algorithm,
                        name,
                        ms(seconds),
                        f"{plain:.2f}",
                        f"{shuffled:.2f}",
                        f"{rotated:.2f}",
                    ),
                    *(f"{sum(ari >= 0.95 for ari in parts)} of {SUBSAMPLES}", f"{min(parts):.2f}"),
                )


def large(_):
    print_header("Algorithm", "Rows", "ms", "ARI", "Peak MB")
    cells, groups = categories(1_000_000, 12, 4, 0.2)
    cases = [("rock", as_words(cells), groups)]
    for algorithm, rows in (("cure", 1_000_000), ("chameleon", 200_000)):
        points, truth = blobs(rows, 10)
        cases.append((algorithm, as_csv(points), truth))
    for algorithm, content, truth in cases:
        with warm_service() as service:
            dataset, params = service.upload(content), {"k": int(truth.max()) + 1}
            growth = watch_memory([slot.pid for slot in service.slots()])
            seconds, job = timed(partial(service.run, dataset, algorithm, params))
            ari = adjusted_rand_score(truth, service.arrow(job, "assignments")["cluster"])
            print_row(algorithm, f"{len(truth):,}", ms(seconds), f"{ari:.3f}", growth() // MB)
