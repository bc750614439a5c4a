"""Finished jobs for plots and reports, made in this process."""

from xml.etree import ElementTree

import numpy as np
import polars as pl
import pyarrow as pa

from filone.data.input import Input
from filone.mining.algorithm import Preview
from filone.plots.finished import Finished
from filone.tables.query import parse_query
from filone.tables.scan import page
from filone.tables.table import Table
from tests.support.mining import mine


def finished(algorithm, data, params, **input):
    result = mine(algorithm, data, params, input=input)
    spec = {"algorithm": algorithm, "params": params, "input": Input(**input).model_dump()}
    dataset = Table.of(data)
    dataset.layout.constants["bytes"] = data.nbytes
    listing = {
        name: listed(table, result.previews.get(name, Preview(None)).sort)
        for name, table in result.tables.items()
    }
    return Finished(
        spec,
        result.summary,
        listing,
        result.tables.get,
        lambda: result.model.learned,
        lambda: dataset,
    )


def listed(table, sort=None):
    preview = table.show(page(table, parse_query(table, sort), 0, 10).rows).to_pylist()
    return {"rows": len(table), "columns": table.layout.columns, "preview": preview}


def csv_of(table):
    return pl.DataFrame(table).write_csv()


def texts_of(svg):
    """Fails unless it is well-formed."""
    elements = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(element.itertext()) for element in elements]


def blobs(rows, columns, classes=3):
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=rows)
    points = 9 * random.normal(size=(classes, columns))[labels] + random.normal(
        size=(rows, columns)
    )
    cells = {f"x{place}": cells for place, cells in enumerate(points.T)}
    return pa.table(cells | {"class": labels.astype(str)})
