"""Runs a clustering algorithm in this process."""

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from tests.support.mining import mine, rows_of


def table_of(points):
    return pa.table({f"x{n}": column.copy() for n, column in enumerate(points.T)})


def clustered(algorithm, data, seed=0, threads=1, **params):
    table = table_of(data) if isinstance(data, np.ndarray) else data
    columns = None if "items" in table.column_names else table.column_names
    spec = {"columns": columns, "missing": None if algorithm == "kmodes" else "impute"}
    return mine(algorithm, table, params, input=spec, seed=seed, threads=threads)


def labels_of(result):
    return np.concatenate([chunk["cluster"] for chunk in result.tables["assignments"].chunks()])


def centres_of(result, table="clusters", column="center"):
    return np.array([list(row[column].values()) for row in rows_of(result.tables[table])])


def partition(labels):
    """The clusters as sets of rows, whatever their numbers. Outliers are left out."""
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels) - {-1}}


@st.composite
def scattered(draw, fewest=2, most=40):
    """Points in general position, so that no two distances tie."""
    shape = draw(st.integers(fewest, most)), draw(st.integers(2, 4))
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    return random.normal(size=shape) + 3 * random.integers(3, size=(shape[0], 1))
