"""Times Filone through HTTP beside its peers in-process, and compares their answers."""

import argparse
from pathlib import Path

from benchmarks import (
    associations,
    clustering,
    everything,
    evolution,
    evolved,
    faults,
    kmeans,
    latency,
    load,
    peers,
    plots,
    trees,
    uploads,
    variants,
)

SUITES = {
    "itemsets": associations.itemsets,
    "rules": associations.rules,
    "levelwise": variants.levelwise,
    "python-apriori": variants.python_apriori,
    "condensed": variants.condensed,
    "partitions": variants.partitions,
    "lloyd": kmeans.lloyd,
    "kmeans": kmeans.defaults,
    "kmodes": clustering.kmodes,
    "agnes": clustering.agnes,
    "diana": clustering.diana,
    "birch": clustering.birch,
    "cure": clustering.cure,
    "rock": clustering.rock,
    "shapes": clustering.shapes,
    "clustering-large": clustering.large,
    "hgmeans": evolution.hgmeans,
    "gka": evolution.gka,
    "gar": evolution.gar,
    "islands": evolution.islands,
    "trees-quality": trees.quality,
    "trees": trees.growth,
    "trees-large": trees.large,
    "trees-predict": trees.prediction,
    "evolved-quality": evolved.quality,
    "evolved-speed": evolved.speed,
    "everything": everything.run,
    "peers": peers.run,
    "start": everything.start,
    "latency": latency.tiny_jobs,
    "load": load.run,
    "faults": faults.run,
    "plots": plots.run,
    "uploads": uploads.run,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; default: all")
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    arguments = parser.parse_args()
    for name in arguments.suites or SUITES:
        print(f"\n## {name}\n")
        SUITES[name](arguments.data)
