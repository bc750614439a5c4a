"""Rows as baskets, from a basket file, from one item a row, or from any table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Int32s, Ints
from filone.data.bins import Binning
from filone.data.dataset import ITEMS, Profile
from filone.data.input import Input
from filone.data.items import ItemRecipe, as_text, fit_items
from filone.data.selection import (
    Form,
    Warn,
    check_names,
    choose_columns,
    choose_rows,
    class_codes,
    refuse_fields,
)
from filone.errors import InvalidError

BLOCK_ITEMS = 1 << 18  # sorted at a time

#: Consecutive baskets: their lengths, and their items one after another.
Block = tuple[Ints, Int32s]


@dataclass(frozen=True)
class Baskets:
    """Items are numbered from the commonest, and ascend within each basket."""

    offsets: Ints
    items: Int32s
    names: pa.Array
    counts: Ints
    recipe: ItemRecipe | None = None  # for baskets made from a table's rows
    items_by_column: dict[str, pa.Array] = field(default_factory=dict)
    target: str | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1


def _resolve(profile: Profile, spec: Input, warn: Warn) -> Input:
    if profile.kind == "baskets":
        refuse_fields(spec, Input.model_fields, "the data set holds baskets, and has no columns")
        return spec
    refuse_fields(spec, ["scale"], "rule miners bin numbers and do not scale them")
    if spec.missing == "impute":
        raise InvalidError(
            "input.missing: rule miners never impute, since a missing cell is no item. "
            "Leave it out, or use 'drop' or 'error'."
        )
    check_names(profile, spec)
    if spec.transaction is not None:
        refuse_fields(spec, ("columns", "target", "bins"), "items come from input.item alone")
        return spec
    columns = choose_columns(
        profile,
        spec,
        warn,
        suited=["category", "boolean", "number"],
        allowed=["category", "boolean", "number", "date"],
    )
    bins = spec.bins or Binning()
    numbers = {column.name for column in profile.columns if column.type == "number"}
    if unbinnable := bins.columns.keys() - numbers.intersection(columns):
        raise InvalidError(
            f"input.bins: '{min(unbinnable)}' is not among the columns of numbers being mined."
        )
    if spec.target is None and any(b.method == "entropy" for b in (bins, *bins.columns.values())):
        raise InvalidError("input.bins: 'entropy' cuts by class; name its column in input.target.")
    return spec.model_copy(update={"columns": columns, "bins": bins})


def _prepare(table: pa.Table, spec: Input, warn: Warn) -> Baskets:
    if spec.transaction is not None and spec.item is not None:
        lines = choose_rows(table, spec, [spec.transaction, spec.item], warn).table
        return _from_lines(lines[spec.transaction], lines[spec.item], warn)
    if spec.columns is not None:
        table = choose_rows(table, spec, spec.columns, warn).table
        return replace(_from_cells(table, fit_items(table, spec)), target=spec.target)
    return _from_lists(table[ITEMS])


def _from_lists(baskets: pa.ChunkedArray) -> Baskets:
    encoded = pc.list_flatten(baskets).dictionary_encode()
    codes = pa.chunked_array([chunk.indices for chunk in encoded.chunks], pa.int32())
    names = encoded.chunks[-1].dictionary if encoded.chunks else pa.array([], pa.string())
    blocks, start = [], 0
    for chunk in baskets.chunks:
        lengths = chunk.value_lengths().to_numpy()
        blocks.append((lengths, codes.slice(start, lengths.sum()).to_numpy()))
        start += int(lengths.sum())
    return _ranked(blocks, names)


def _from_lines(transactions: pa.ChunkedArray, items: pa.ChunkedArray, warn: Warn) -> Baskets:
    if transactions.null_count == len(transactions):
        raise InvalidError("input.transaction: no row has a value in this column; name another.")
    if transactions.null_count:
        warn(f"Left out {transactions.null_count:,} rows that name no transaction.")
    basket = class_codes(transactions)
    encoded = items.combine_chunks().dictionary_encode()
    item = encoded.indices.fill_null(-1).to_numpy()
    pairs = (basket << 32 | item)[(basket >= 0) & (item >= 0)]
    pairs.sort()
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    lengths = np.bincount(pairs >> 32, minlength=basket.max() + 1)
    return _ranked([(lengths, pairs.astype(np.int32))], as_text(encoded.dictionary))


def _from_cells(table: pa.Table, recipe: ItemRecipe) -> Baskets:
    items = {name: recipe.items(name, table[name]) for name in recipe.columns}
    sizes = [len(column.dictionary) for column in items.values()]
    first_codes = np.cumsum([0, *sizes[:-1]], dtype=np.int32)

    def blocks() -> Iterator[Block]:
        step = max(BLOCK_ITEMS // len(items), 1024)
        for start in range(0, table.num_rows, step):
            part = [column.indices.slice(start, step).fill_null(-1) for column in items.values()]
            codes = np.column_stack(part)
            yield (codes >= 0).sum(axis=1), (codes + first_codes)[codes >= 0]

    by_column = {name: column.dictionary for name, column in items.items()}
    baskets = _ranked(blocks(), pa.concat_arrays(by_column.values()))
    return replace(baskets, recipe=recipe, items_by_column=by_column)


def _ranked(blocks: Iterable[Block], names: pa.Array) -> Baskets:
    """Renumber items by count, then by name, so that the order of rows makes no difference."""
    blocks = list(blocks)
    counts = np.zeros(len(names), np.int64)
    for _, codes in blocks:
        np.add.at(counts, codes, 1)
    by_name = pc.sort_indices(names).to_numpy().astype(np.int64)
    order = by_name[np.argsort(-counts[by_name], kind="stable")][: np.count_nonzero(counts)]
    rank = np.empty(len(names), np.int64)
    rank[order] = np.arange(len(order))

    offsets = np.concatenate([[0], *(lengths for lengths, _ in blocks)]).cumsum()
    items = np.empty(offsets[-1], np.int32)
    start = 0
    for lengths, codes in blocks:
        pairs = np.repeat(np.arange(len(lengths)) << 32, lengths) | rank[codes]
        pairs.sort()
        items[start : start + len(codes)] = pairs  # keeps the low half
        start += len(codes)
    return Baskets(offsets, items, names.take(order), counts[order])


BASKETS = Form(
    _resolve,
    _prepare,
    sample_name="sample-baskets",
    sample=pa.table(
        {
            ITEMS: [
                ["bread", "butter", "jam"],
                ["bread", "butter"],
                ["coffee", "milk"],
                ["bread", "butter", "coffee", "milk"],
                ["bread"],
                ["coffee", "milk", "jam"],
            ]
        }
    ),
)
