"""k-means against scikit-learn and faiss."""

import io

import numpy as np
import polars as pl

from benchmarks.measure import print_race, print_race_header, time_filone, time_peer

SHAPES = [(100_000, 2, 100), (500_000, 16, 64), (50_000, 128, 100)]
ITERATIONS = 30
PUBLISHED = [("s4.csv", 15), ("a3.csv", 50), ("birch1.csv.gz", 100)]


def generated(rows, columns, k, kind):
    """Overlapping blobs, or noise: the worst case for bounds, since no point is ever safe."""
    random = np.random.default_rng(0)
    points = random.normal(size=(rows, columns))
    if kind == "blobs":
        points += random.uniform(-3, 3, (k, columns))[random.integers(k, size=rows)]
    return points.round(6)


def as_csv(points):
    text = io.BytesIO()
    pl.DataFrame(points).write_csv(text, float_precision=6)
    return text.getvalue()


def lloyd(_):
    print_race_header()
    for rows, columns, k in SHAPES:
        for kind in ("blobs", "noise"):
            points = generated(rows, columns, k, kind)
            params = {"init": points[:k].tolist(), "refine": False, "max_iterations": ITERATIONS}
            ours = time_filone(as_csv(points), "kmeans", params, "assignments")
            # faiss never stops early, so everyone gets the iterations that were needed.
            work = (points, k, ours.summary["iterations"])
            peers = [
                time_peer("scikit-learn", sklearn_lloyd, *work),
                time_peer("faiss", faiss_lloyd, *work),
            ]
            gaps = ", ".join(f"{ours.summary['sse'] / peer.answer - 1:+.0e}" for peer in peers)
            label = f"{rows:,}×{columns} {kind}, k={k}, {work[2]} iterations"
            print_race(label, ours, peers, f"SSE {gaps}")


def defaults(data):
    """Filone's defaults against ten starts, which is what it takes scikit-learn to come close."""
    print_race_header()
    cases = [
        (name.split(".")[0], pl.read_csv(data / "points" / name).drop("label").to_numpy() * 1.0, k)
        for name, k in PUBLISHED
    ]
    cases += [(f"{n:,}×{d} blobs", generated(n, d, k, "blobs"), k) for n, d, k in SHAPES[1:]]
    for name, points, k in cases:
        ours = time_filone(as_csv(points), "kmeans", {"k": k}, "assignments")
        peer = time_peer("scikit-learn", sklearn_restarts, points, k)
        excess = peer.answer / ours.summary["sse"] - 1
        print_race(f"{name}, k={k}", ours, [peer], f"peer's SSE {excess:+.2%}")


def sklearn_lloyd(points, k, iterations):
    from sklearn.cluster import KMeans

    model = KMeans(k, init=points[:k], n_init=1, max_iter=iterations, tol=0)
    return lambda: model.fit(points), lambda fitted: fitted.inertia_


def sklearn_restarts(points, k):
    from sklearn.cluster import KMeans

    model = KMeans(k, n_init=10, random_state=0)
    return lambda: model.fit(points), lambda fitted: fitted.inertia_


def faiss_lloyd(points, k, iterations):
    import faiss

    points = np.ascontiguousarray(points, np.float32)

    def cluster():
        model = faiss.Kmeans(points.shape[1], k, niter=iterations, max_points_per_centroid=1 << 24)
        model.train(points, init_centroids=points[:k])
        return model.assign(points)[0]

    return cluster, lambda errors: errors.sum(dtype=float)
