"""Baskets to be clustered: with what identifies each, and with the class kept out of the items."""

from dataclasses import dataclass

import pyarrow as pa

from filone.arrays import Ints
from filone.data.baskets import BASKETS, Baskets, ranked_baskets
from filone.data.dataset import Profile
from filone.data.flags import are_purchases
from filone.data.input import Input
from filone.data.lines import group_lines
from filone.data.selection import Form, Warn, choose_rows, class_codes, refuse_fields, require_rows


@dataclass(frozen=True)
class Sets:
    baskets: Baskets
    labels: pa.Table  # what identifies each basket in the output
    classes: Ints | None

    def __len__(self) -> int:
        return self.baskets.size


def _resolve(profile: Profile, spec: Input, warn: Warn) -> Input:
    spec = BASKETS.resolve(profile, spec, warn)
    if spec.transaction is not None:
        refuse_fields(spec, ["id"], "baskets are labelled by input.transaction")
    return spec


def _prepare(table: pa.Table, spec: Input, warn: Warn) -> Sets:
    if spec.transaction is not None:
        transactions, lengths, codes, names = group_lines(table, spec, warn)
        require_rows(len(lengths))
        return Sets(
            ranked_baskets([(lengths, codes)], names), pa.table({"transaction": transactions}), None
        )
    table, _ = rows = choose_rows(table, spec, spec.columns or [], warn)
    require_rows(len(table))
    # Two people who both answered no are alike; two who both bought no figs hardly are.
    flags = spec.flags
    if flags is None and spec.columns and not are_purchases(table.select(spec.columns)):
        flags = False
    items = spec.model_copy(update={"where": [], "missing": None, "target": None, "flags": flags})
    classes = None if spec.target is None else class_codes(table[spec.target])
    return Sets(BASKETS.prepare(table, items, warn), rows.labels(spec), classes)


SETS = Form(_resolve, _prepare, BASKETS.sample, BASKETS.sample_name)
