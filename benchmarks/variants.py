"""Apriori's variants, closed and maximal itemsets, and partitions across workers."""

import statistics

import numpy as np
import polars as pl
import pyarrow as pa

from benchmarks.associations import (
    ITEMSETS,
    itemsets_digest,
    one_hot,
    pyfim_itemsets,
    race_itemsets,
    read_baskets,
)
from benchmarks.measure import (
    MB,
    ms,
    print_header,
    print_race_header,
    print_row,
    time_peer,
    timed,
    warm_service,
    watch_memory,
)

# Higher supports, at which the pure-Python peers finish in seconds and within memory.
EASIER = [
    ("chess.dat", "0.7"),
    ("mushroom.dat.gz", "0.2"),
    ("retail.dat.gz", "0.005"),
    ("T10I4D100K.dat.gz", "0.01"),
]


def levelwise(data):
    print_race_header()
    for name, support in ITEMSETS:
        path = data / "baskets" / name
        peers = [
            time_peer("PyFIM apriori", pyfim_itemsets, *read_baskets(path, support), "apriori")
        ]
        for method in ("levelwise", "hash"):
            race_itemsets(path, support, peers, method=method)


def python_apriori(data):
    print_race_header()
    for name, support in EASIER:
        path = data / "baskets" / name
        work = read_baskets(path, support)
        peers = [
            time_peer("mlxtend", mlxtend_itemsets, *work),
            time_peer("efficient-apriori", efficient_itemsets, *work),
        ]
        for method in ("levelwise", "hash"):
            race_itemsets(path, support, peers, method=method)


def condensed(data):
    print_race_header()
    for name, support in ITEMSETS:
        path = data / "baskets" / name
        work = read_baskets(path, support)
        for kind in ("closed", "maximal"):
            peers = [
                time_peer(f"PyFIM {method}", pyfim_itemsets, *work, method, kind[0])
                for method in ("eclat", "fpgrowth")
            ]
            race_itemsets(path, support, peers, itemsets=kind)


def mlxtend_itemsets(baskets, min_count):
    from mlxtend.frequent_patterns import apriori

    frame, share = one_hot(baskets, min_count)

    def summarise(found):
        counts = (found["support"] * len(frame)).round()
        return itemsets_digest(pa.array(map(list, found["itemsets"])), counts, len(frame))

    return lambda: apriori(frame, share, low_memory=True), summarise


def efficient_itemsets(baskets, min_count):
    from efficient_apriori import itemsets_from_transactions

    baskets, share = list(map(tuple, baskets.to_pylist())), (min_count - 0.5) / len(baskets)

    def summarise(found):
        counts = {items: count for level in found[0].values() for items, count in level.items()}
        return itemsets_digest(pa.array(list(counts)), list(counts.values()), len(baskets))

    return lambda: itemsets_from_transactions(baskets, share, max_length=99), summarise


def generated_baskets(size):
    """Each is two of 2,000 recurring patterns of four items, and two stray items."""
    random = np.random.default_rng(0)
    patterns = random.zipf(1.1, (2000, 4)) % 20_000
    chosen = patterns[random.zipf(1.2, (size, 2)) % 2000].reshape(size, 8)
    items = np.hstack([chosen, random.integers(20_000, size=(size, 2))])
    return pl.DataFrame(items).write_csv(separator=" ", include_header=False)


def partitions(_):
    print_header(
        "Baskets", "Parts", "Itemsets", "One worker ms", "Two ms", "Speed-up", "Peak MB a worker"
    )
    for size in (1_000_000, 10_000_000):
        text, times, peaks, answers = generated_baskets(size), [], [], set()
        for workers in (1, 2):
            with warm_service(workers=workers, threads=1) as service:
                dataset = service.upload(text, format="baskets")
                growth = watch_memory([slot.pid for slot in service.slots()])
                params = {"min_support": 0.001, "method": "partition", "rules": False}
                runs = [
                    timed(lambda d=dataset, p=params: service.run(d, "apriori", p))
                    for _ in range(3)
                ]
                times.append(statistics.median(seconds for seconds, _ in runs))
                peaks.append(growth())
                job = runs[-1][1]
                for each in (job, service.run(dataset, "apriori", params | {"method": "eclat"})):
                    table = service.arrow(each, "itemsets")
                    answers.add(itemsets_digest(table["items"], table["count"], size))
        assert len(answers) == 1
        summary = job["result"]["summary"]
        print_row(
            *(f"{size:,}", summary["partitions"], f"{summary['itemsets']:,}"),
            *(*map(ms, times), f"{times[0] / times[1]:.2f}×", max(peaks) // MB),
        )
