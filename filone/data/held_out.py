"""A separate data set of labelled rows, in the terms of the training ones."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from filone.data.features import Target, encode, sorted_codes
from filone.data.items import as_text
from filone.data.labelled import MAX_CLASSES, Labelled, with_target
from filone.data.new_rows import conformed
from filone.data.selection import Warn, listed
from filone.errors import InvalidError


def labelled_like(training: Labelled, table: pa.Table, warn: Warn) -> Labelled:
    """Classes that training lacks come after the others, and are never right."""
    known = training.target
    needs = {feature.name: feature.type for feature in training.features}
    table = with_target(table, known.name, "test rows", warn)

    def conform(cells: pa.Array) -> pa.ChunkedArray:
        return conformed(pa.table({known.name: cells}), {known.name: known.type})[0]

    distinct, codes = sorted_codes(conform(table[known.name]))
    places = {label: code for code, label in enumerate(as_text(conform(known.classes)).to_pylist())}
    labels = as_text(distinct).to_pylist()
    target = known
    if new := [label for label in labels if label not in places]:
        if len(new) > MAX_CLASSES:
            raise InvalidError(
                f"evaluation.dataset: '{known.name}' has {len(new):,} values there that training "
                "lacks. Give test rows with the same classes."
            )
        warn(f"The test rows have classes that training lacks, counted as errors: {listed(new)}.")
        places |= {label: code for code, label in enumerate(new, len(places))}
        target = Target(name=known.name, arrow_type="string", labels=known.labels + new)
    classes = np.array([places[label] for label in labels], np.int32)[codes]
    values = encode(conformed(table, needs), training.features)
    return replace(training, values=values, target=target, classes=classes)
