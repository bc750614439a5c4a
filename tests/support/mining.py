"""Runs an algorithm in this process, for tests that need many small cases."""

import pyarrow as pa

from filone.data.input import Input
from filone.mining.catalogue import CATALOGUE
from filone.mining.context import Context
from filone.mining.memory import MemorySource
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
