"""Runs an algorithm in this process, for tests that need many small cases."""

import numpy as np
import pyarrow as pa
from numba.core import event

from filone.data.input import Input
from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Context
from filone.mining.memory import MemorySource
from filone.mining.warmup import warm_up
from filone.threads import Threads

_THREADS = {count: Threads(count) for count in (1, 2, 3)}


def basket_table(baskets):
    return pa.table({"items": pa.array([sorted(set(b)) for b in baskets], pa.list_(pa.string()))})


def mine(algorithm, table, params, *, input=None, seed=0, threads=1, datasets=None):
    """`input` must name its columns, since nothing fills in defaults here."""
    entry = CATALOGUE[algorithm]
    params = entry.params(**params)
    source = MemorySource(params.form(entry.form), table, Input(**input or {}), datasets or {})
    context = Context(seed=seed, threads=_THREADS[threads])
    sections = {name: section() for name, section in entry.sections.items()}
    return entry.run(source, params, context, **sections)


def rows_of(table):
    return [row for chunk in table.chunks() for row in table.show(chunk).to_pylist()]


def kernels_missed_by_warm_up():
    """The jobs that compile or load a kernel after it."""
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 21_000))
    wide = {f"w{n}": random.normal(size=len(x)) for n in range(30)}
    words = {f"t{n}": random.integers(40, size=len(x)).astype(str) for n in range(4)}
    table = pa.table({"x": x, "y": y, "c": random.choice(list("abc"), len(x))} | wide | words)
    numbers, classes = {"columns": ["x", "y"]}, {"columns": ["x", "y"], "target": "c"}
    jobs = [
        *((name, {"k": 3}, numbers) for name in ("kmeans", "agnes", "birch", "chameleon")),
        ("cure", {"k": 3, "sample_size": len(x)}, numbers),
        ("cure", {"k": 3, "sample_size": 300}, {"columns": list(wide)}),
        ("rock", {"k": 3, "theta": 0.3, "sample_size": 2000}, {"columns": list(words), "bins": {}}),
        ("apriori", {"method": "partition"}, {"columns": ["x", "y", "c"], "bins": {}}),
        ("decision_tree", {}, classes),
    ]
    warm_up(name for name, *_ in jobs)
    missed = []
    for name, params, roles in jobs:
        with event.install_recorder("numba:compiler_lock") as recorder:
            mine(name, table, params, input=roles, threads=2)
        missed += [name] * bool(recorder.buffer)
    return missed
