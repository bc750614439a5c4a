"""Every race, on every generated shape at three sizes. It ends with the ratios and the misses.

The algorithms that are quadratic or worse take a tenth of the rows, but at least 200.
ONLY=agnes,k_means picks races, and SHAPES=wide,skewed picks shapes.
"""

from collections import defaultdict
from itertools import product

import numpy as np

from benchmarks import races, shapes
from benchmarks.measure import chosen, ms, print_header, print_row, warm_service

COLUMNS = ("Shape", "Rows", "Work", "Fastest peer", "Peer ms", "Filone ms", "Ratio", "Answers")


def meets_goal(ours, theirs):
    return ours <= (theirs + 0.015 if theirs < 0.1 else theirs / 2)


def run(_):
    print_header(*COLUMNS)
    ratios, misses = defaultdict(lambda: defaultdict(list)), []
    for shape, size in product(shapes.ALL, shapes.SIZES):
        if not chosen("SHAPES", name := shape.__name__):
            continue
        rows = shapes.rows_for(shape, size)
        for work, ours, peers, answers in _results(shape, rows):
            peer = min(peers, key=lambda peer: peer.seconds)
            over = ">" if peer.answer is None else ""
            ratio = f"{over}{peer.seconds / ours:.{1 if peer.seconds < 10 * ours else 0}f}"
            row = (name, f"{rows:,}", work, peer.name, over + ms(peer.seconds), ms(ours), ratio)
            print_row(*row, "" if over else answers)
            if not meets_goal(ours, peer.seconds):
                misses.append((ours - peer.seconds / 2, row))
                ratio = f"**{ratio}**"
            ratios[work][name].append(ratio)
    _print_summary(ratios, misses)


def _results(shape, rows):
    with warm_service() as service:
        track = races.Track(service, shape(rows, np.random.default_rng(rows)))
        for race in races.OF_TABLES if shape in shapes.TABLES else races.OF_LINES:
            if chosen("ONLY", race.__name__):
                yield from race(track)


def _print_summary(ratios, misses):
    names = [shape.__name__ for shape in shapes.ALL]
    print()
    print_header("Work", *names)
    for work, by_shape in ratios.items():
        print_row(work, *(" / ".join(by_shape[name]) for name in names))
    print()
    print_header(*COLUMNS[:-1])
    for _, row in sorted(misses, reverse=True):
        print_row(*row)
