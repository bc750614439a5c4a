"""Itemsets and rules against PyFIM and rusket."""

import gzip
import math
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.measure import print_race, print_race_header, time_filone, time_peer

ITEMSETS = [
    ("chess.dat", "0.5"),
    ("mushroom.dat.gz", "0.05"),
    ("retail.dat.gz", "0.0003"),
    ("T10I4D100K.dat.gz", "0.0005"),
    ("BMS1.dat.gz", "0.0006"),
    ("connect.dat.gz", "0.8"),
]


def itemsets(data):
    print_race_header()
    for name, support in ITEMSETS:
        path = data / "baskets" / name
        race_itemsets(path, support, itemset_peers(*read_baskets(path, support)))


def itemset_peers(baskets, min_count, **limit):
    return [
        time_peer(f"{library} {method}", prepare, baskets, min_count, method, **limit)
        for library, prepare in (("PyFIM", pyfim_itemsets), ("rusket", rusket_itemsets))
        for method in ("eclat", "fpgrowth")
    ]


def race_itemsets(path, support, peers, **options):
    params = {"min_support": float(support), "rules": False, **options}
    ours = time_filone(path.read_bytes(), "apriori", params, "itemsets")
    answer = itemsets_digest(ours.table["items"], ours.table["count"], ours.summary["baskets"])
    work = ", ".join([f"{path.name.split('.')[0]} {float(support) * 100:g}%", *options.values()])
    print_race(f"{work}: {len(ours.table):,}", ours, peers, verdict(answer, peers))


def rules(data):
    print_race_header()
    path, support, confidence = data / "baskets" / "chess.dat", "0.75", 0.9
    params = {"min_support": float(support), "min_confidence": confidence}
    ours = time_filone(path.read_bytes(), "apriori", params, "rules")
    peers = [time_peer("rusket", rusket_rules, *read_baskets(path, support), confidence)]
    answer = digest(ours.table["count"], ours.table["antecedent"], ours.table["consequent"])
    print_race(f"chess 75% / 90%: {len(ours.table):,}", ours, peers, verdict(answer, peers))


def verdict(answer, peers):
    differing = [peer.name for peer in peers if peer.answer not in (answer, None)]
    return f"DIFFER from {', '.join(differing)}" if differing else "equal"


def read_baskets(path, support):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        baskets = [sorted({int(item) for item in line.split()}) for line in lines]
    return pa.array(baskets), math.ceil(Fraction(support) * len(baskets))


def pyfim_itemsets(baskets, min_count, method, target="s"):
    import fim

    baskets = baskets.to_pylist()

    def summarise(found):
        items, counts = zip(*found, strict=True)
        return itemsets_digest(pa.array(items), counts, len(baskets))

    return lambda: getattr(fim, method)(
        baskets, target=target, supp=-min_count, report="a"
    ), summarise


def one_hot(baskets, min_count):
    """A one-hot frame in whichever layout suits the data, and a threshold safe from rounding."""
    import pandas as pd
    from scipy.sparse import csr_matrix

    items, offsets = np.array(baskets.values), np.array(baskets.offsets)
    matrix = csr_matrix((np.ones(len(items), bool), items, offsets))
    names = [str(item) for item in range(matrix.shape[1])]
    if matrix.nnz > 0.05 * math.prod(matrix.shape):
        frame = pd.DataFrame(matrix.toarray(), columns=names)
    else:
        frame = pd.DataFrame.sparse.from_spmatrix(matrix, columns=names)
    return frame, (min_count - 0.5) / len(baskets)


def rusket_itemsets(baskets, min_count, method):
    import rusket

    frame, share = one_hot(baskets, min_count)

    def summarise(found):
        counts = (found["support"] * len(frame)).round()
        return itemsets_digest(pa.array(found["itemsets"]), counts, len(frame))

    return lambda: getattr(rusket, method)(frame, min_support=share), summarise


def rusket_rules(baskets, min_count, confidence):
    import rusket

    frame, share = one_hot(baskets, min_count)
    measures = ["support", "confidence", "lift", "leverage", "conviction"]

    def mine():
        found = rusket.fpgrowth(frame, min_support=share)
        threshold = confidence - 1e-12  # it divides supports, which can round to just below
        return rusket.association_rules(
            found, len(frame), min_threshold=threshold, return_metrics=measures
        )

    def summarise(found):
        sides = (pa.array(map(list, found[side])) for side in ("antecedents", "consequents"))
        return digest((found["support"] * len(frame)).round(), *sides)

    return mine, summarise


def itemsets_digest(items, counts, baskets):
    """PyFIM leaves out itemsets that are in every basket, so the comparison does too."""
    counts = np.asarray(counts)
    return digest(counts[counts < baskets], items.filter(counts < baskets))


def digest(counts, *item_lists):
    """The number of rows and a checksum of them, whatever the order of rows and of items."""
    rows = np.asarray(counts).astype(np.uint64)
    for lists in item_lists:
        items = pc.list_flatten(lists).cast(pa.string()).cast(pa.uint64()).to_numpy()
        lengths = pc.list_value_length(lists).to_numpy()
        rows = scrambled(rows) + np.add.reduceat(scrambled(items), lengths.cumsum() - lengths)
    return len(rows), int(scrambled(rows).sum())


def scrambled(numbers):
    for _ in range(2):
        numbers = (numbers + 1) * np.uint64(0x9E3779B97F4A7C15)
        numbers ^= numbers >> 32
    return numbers
