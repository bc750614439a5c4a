"""The genetic k-means algorithms, GAR and islands. Figures are medians over seeds."""

from statistics import mean, median

import numpy as np
import polars as pl

from benchmarks.kmeans import as_csv, generated
from benchmarks.measure import (
    MB,
    ms,
    print_header,
    print_row,
    time_peer,
    timed,
    warm_service,
    watch_memory,
)
from tests.support.boxes import planted

SEEDS = range(3)
# The lowest errors known, by k.
TOWNS = [121425.75, 77008.64, 49600.59, 38716.02, 30535.39, 24432.57, 21483.02, 18550.44, 16307.96]
IRIS = [152.3687, 78.9408, 57.3179, 46.5356, 38.9310, 34.1892, 29.8799, 27.7654, 25.8134]  # UCI's
RUSPINI = [89337.83, 51063.48, 12881.05, 10126.72, 8575.41, 7126.20, 6149.64, 5181.65, 4446.28]
U1060 = [1.754840e9, 7.917946e8, 4.812516e8, 2.559367e8, 9.642737e7]
PCB3038 = [5.602512e8, 2.668125e8, 1.755387e8, 9.824992e7, 4.771465e7]
LOWEST = {
    "tables/iris.csv": dict(enumerate(IRIS, 2)),
    "points/ruspini.csv": dict(enumerate(RUSPINI, 2)),
    "points/german-towns.csv": dict(enumerate(TOWNS, 2)),
    "points/s1.csv": {15: 8.917616e12},
    "points/s2.csv": {15: 1.327911e13},
    "points/s3.csv": {15: 1.688957e13},
    "points/s4.csv": {15: 1.570314e13},
    "points/a1.csv": {20: 1.214626e10},
    "points/a2.csv": {35: 2.028674e10},
    "points/a3.csv": {50: 2.893742e10},
    "points/birch1.csv.gz": {100: 9.277286e13},
    "points/u1060.csv": dict(zip((10, 20, 30, 50, 100), U1060, strict=True)),
    "points/pcb3038.csv": dict(zip((10, 20, 30, 50, 100), PCB3038, strict=True)),
}
BILKENT = ["basketball", "bodyfat", "bolts", "pollution", "quake", "sleep", "stock", "vineyard"]


def points_of(path):
    return pl.read_csv(path).select(pl.selectors.numeric().exclude("label")).to_numpy() * 1.0


def over_seeds(service, dataset, algorithm, params, seeds=SEEDS):
    """The median seconds, and each job."""
    runs = [timed(lambda s=seed: service.run(dataset, algorithm, params, seed=s)) for seed in seeds]
    return median(seconds for seconds, _ in runs), [job for _, job in runs]


def median_of(jobs, name):
    return median(job["result"]["summary"][name] for job in jobs)


def hgmeans(data):
    """By data set, the worst and the slowest k; then the race with scikit-learn at the largest."""
    print_header(
        *("Data", "k", "Above the lowest known", "Seconds"),
        *("scikit-learn, 100 starts", "Its seconds", "hgmeans in that time", "Its seconds"),
    )
    with warm_service() as service:
        for name, lowest in LOWEST.items():
            points, k = points_of(data / name), max(lowest)
            dataset = service.upload(as_csv(points))
            runs = {k: over_seeds(service, dataset, "hgmeans", {"k": k}) for k in lowest}
            gap = max(median_of(jobs, "sse") / lowest[k] - 1 for k, (_, jobs) in runs.items())
            peer = time_peer("scikit-learn", sklearn_starts, points, k)
            budget = {"k": k, "time_budget": 0.85 * peer.seconds}
            seconds, jobs = over_seeds(service, dataset, "hgmeans", budget)
            print_row(
                name.split("/")[1].split(".")[0],
                f"{min(lowest)}–{k}" if len(lowest) > 1 else k,
                *(f"{gap:+.3%}", f"{max(seconds for seconds, _ in runs.values()):.1f}"),
                *(f"{peer.answer / lowest[k] - 1:+.3%}", f"{peer.seconds:.2f}"),
                *(f"{median_of(jobs, 'sse') / lowest[k] - 1:+.3%}", f"{seconds:.2f}"),
            )


def sklearn_starts(points, k):
    from sklearn.cluster import KMeans

    model = KMeans(k, n_init=100, random_state=0)
    return lambda: model.fit(points), lambda fitted: fitted.inertia_


def gka(data):
    """The time to the optimum is that of a job with just the generations that it took."""
    variants = {
        "`gka`": ("gka", {}),
        "`fgka`": ("fgka", {}),
        "`gka`, no mutation": ("gka", {"mutation_rate": 0}),
        "`gka`, no k-means operator": ("gka", {"kmeans_operator": False}),
    }
    print_header("Data", "Variant", "Runs at the optimum", "Generations", "ms to it", "Median gap")
    with warm_service() as service:
        for name, k, seeds in (("german-towns", 7, 20), ("german-towns", 10, 20), ("s1", 15, 3)):
            dataset = service.upload(as_csv(points_of(data / f"points/{name}.csv")))
            lowest = LOWEST[f"points/{name}.csv"][k]
            for label, (algorithm, params) in variants.items():
                params, firsts, times = {"k": k, **params}, [], []
                _, jobs = over_seeds(service, dataset, algorithm, params, range(seeds))
                for seed, job in enumerate(jobs):
                    is_there = service.arrow(job, "history")["best"].to_numpy() < lowest * 1.0001
                    if is_there.any():
                        firsts.append(int(is_there.argmax()))
                        enough = params | {"generations": firsts[-1]}
                        times.append(over_seeds(service, dataset, algorithm, enough, [seed])[0])
                print_row(
                    *(f"{name}, k={k}", label, f"{len(firsts)} of {seeds}"),
                    *((f"{median(firsts):.0f}", ms(median(times))) if firsts else ("", "")),
                    f"{median_of(jobs, 'sse') / lowest - 1:+.2%}",
                )


def gar(data):
    print_header("Data", "Itemsets", "Support", "Size", "Amplitude", "Coverage", "ms")
    with warm_service() as service:
        for name in BILKENT:
            dataset = service.upload((data / f"tables/{name}.csv").read_bytes())
            seconds, jobs = over_seeds(service, dataset, "gar", {}, range(5))
            found = [service.rows(job, "itemsets") for job in jobs]
            support, amplitude = (
                median(mean(row[column] for row in rows) for rows in found)
                for column in ("support", "amplitude")
            )
            size = median(mean(len(row["items"]) for row in rows) for rows in found)
            print_row(
                *(name, median_of(jobs, "itemsets"), f"{support:.0%}", f"{size:.1f}"),
                *(f"{amplitude:.0%}", f"{median_of(jobs, 'coverage'):.0%}", ms(seconds)),
            )
        print()
        _gar_against_niaarm(service, data)
    print()
    _gar_on_many_rows()


def _gar_against_niaarm(service, data):
    """Every child is mutated, so that hardly any keeps its parent's score."""
    print_header("Data", "NiaARM individuals/s", "Filone individuals/s", "Ratio")
    tables = {name: points_of(data / f"tables/{name}.csv") for name in ("stock", "quake")}
    for name, points in (tables | {"50,000×8 blobs": generated(50_000, 8, 5, "blobs")}).items():
        seconds, jobs = over_seeds(
            service, service.upload(as_csv(points)), "gar", {"mutation_rate": 1}
        )
        peer = time_peer("NiaARM", niaarm_rules, points)
        ours, theirs = median_of(jobs, "evaluations") / seconds, peer.answer / peer.seconds
        print_row(name, f"{theirs:,.0f}", f"{ours:,.0f}", f"{ours / theirs:.0f}×")


def niaarm_rules(points, evaluations=2000):
    import pandas as pd
    from niaarm import Dataset, get_rules
    from niapy.algorithms.basic import GeneticAlgorithm

    table = Dataset(pd.DataFrame(points).rename(columns=str))
    metrics, algorithm = ("support", "amplitude"), GeneticAlgorithm(100, seed=0)
    return lambda: get_rules(table, algorithm, metrics, evaluations), lambda _: evaluations


def _gar_on_many_rows():
    print_header("Rows × columns", "Seconds", "Peak MB")
    for rows in (100_000, 1_000_000):
        boxes = planted(0, each=rows * 18 // 100, noise=rows // 10)
        points = np.hstack([boxes, np.random.default_rng(0).random((rows, 6))])
        with warm_service() as service:
            dataset = service.upload(as_csv(points))
            growth = watch_memory([slot.pid for slot in service.slots()])
            seconds, _ = timed(lambda d=dataset: service.run(d, "gar", {"min_support": 0.15}))
            print_row(f"{rows:,}×10", f"{seconds:.1f}", growth() // MB)


def islands(data):
    """Each job process has one thread."""
    cases = {
        "hgmeans": (
            points_of(data / "points/pcb3038.csv"),
            {"k": 100, "generations": 1500, "stall": None, "migration_interval": 50},
        ),
        "gka": (generated(20_000, 8, 20, "blobs"), {"k": 20, "generations": 100}),
    }
    runs = {}
    for workers in (1, 2):
        with warm_service(workers=workers, threads=1) as service:
            for name, (points, params) in cases.items():
                dataset = service.upload(as_csv(points))
                seconds, (job,) = over_seeds(service, dataset, name, params | {"islands": 2}, [0])
                runs[name, workers] = seconds, service.rows(job, "history")
    print_header("Two islands of", "One worker, s", "Two workers, s", "Ratio", "Histories")
    for name in cases:
        (one, first), (two, second) = runs[name, 1], runs[name, 2]
        verdict = "same" if first == second else "DIFFER"
        print_row(f"`{name}`", f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}×", verdict)
