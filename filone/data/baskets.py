"""Rows as baskets, from a basket file, from one item a row, or from any table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Bools, Int32s, Ints
from filone.data.bins import Binning
from filone.data.dataset import ITEMS, ColumnType, Profile
from filone.data.input import Input
from filone.data.items import ItemRecipe, fit_items
from filone.data.lines import group_lines, guess_lines, hashed
from filone.data.selection import (
    Form,
    Share,
    Warn,
    check_names,
    choose_columns,
    choose_rows,
    encoded,
    refuse_fields,
)
from filone.errors import InvalidError

BLOCK_ITEMS = 1 << 18  # sorted at a time
CHUNKS_A_SHARE = 8  # from which a share takes whole chunks, and so fetches no others

#: Consecutive baskets: their lengths, and their items one after another.
Block = tuple[Ints, Int32s]


@dataclass(frozen=True)
class Census:
    """How many baskets there are, and how many hold each item. Items start at the commonest."""

    size: int
    names: pa.Array
    counts: Ints
    recipe: ItemRecipe | None = None  # for baskets made from a table's rows
    items_by_column: dict[str, pa.Array] = field(default_factory=dict)

    @property
    def inputs(self) -> dict[str, ColumnType]:
        """What a model of these baskets needs of each new row."""
        return self.recipe.inputs if self.recipe else {ITEMS: "items"}

    @property
    def preparation(self) -> dict[str, Any] | None:
        """The recipe, as a model stores it."""
        return self.recipe.model_dump() if self.recipe else None

    def frequent_end(self, min_count: int) -> int:
        """The number after that of the last item with this count."""
        return int(np.flatnonzero(self.counts >= min_count).max(initial=-1)) + 1


@dataclass(frozen=True, kw_only=True)
class Baskets(Census):
    """Items ascend within each basket."""

    offsets: Ints
    items: Int32s

    def per_basket(self, occurrences: Bools) -> Ints:
        """How many of those occurrences each basket has."""
        sums = np.add.reduceat(np.append(occurrences, False), self.offsets[:-1], dtype=np.int32)
        return np.where(np.diff(self.offsets), sums, 0).astype(np.int64)

    def keeping(self, occurrences: Bools, min_length: int = 1) -> "Baskets":
        """Only those occurrences, in the baskets that still have that many. Numbers stay."""
        lengths = self.per_basket(occurrences)
        enough = lengths >= min_length
        items = self.items[occurrences & np.repeat(enough, np.diff(self.offsets))]
        offsets, counts = np.append(0, lengths[enough].cumsum()), _counted([items], len(self.names))
        return replace(self, size=len(offsets) - 1, counts=counts, offsets=offsets, items=items)

    def renumbered(self, names: pa.Array) -> "Baskets":
        """Numbered as in `names`, and without the items that it lacks."""
        numbers = pc.index_in(self.names, names).fill_null(-1).to_numpy()
        known = self.keeping((numbers >= 0)[self.items], min_length=0)
        offsets, items = _sorted([(np.diff(known.offsets), known.items)], numbers)
        counts = _counted([items], len(names))
        return replace(self, names=names, counts=counts, offsets=offsets, items=items)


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
    says_nothing = not any(
        (spec.columns, spec.exclude, spec.target, spec.item, spec.bins, spec.flags)
    )
    if says_nothing and (guessed := guess_lines(profile)):
        spec = spec.model_copy(update={"transaction": guessed[0], "item": guessed[1]})
        warn(
            f"Each row is taken for one '{spec.item}' of a '{spec.transaction}'. Set "
            "input.transaction and input.item for other columns, or input.columns to mine rows."
        )
    if spec.transaction is not None:
        refuse_fields(
            spec, ("columns", "target", "flags", "bins"), "items come from input.item alone"
        )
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
    if unbinnable := bins.columns.keys() - numbers.intersection([*columns, spec.target]):
        raise InvalidError(
            f"input.bins: '{min(unbinnable)}' is not among the columns of numbers being mined."
        )
    if spec.target is None and any(b.method == "entropy" for b in (bins, *bins.columns.values())):
        raise InvalidError("input.bins: 'entropy' cuts by class; name its column in input.target.")
    return spec.model_copy(update={"columns": columns, "bins": bins})


def _prepare(table: pa.Table, spec: Input, warn: Warn) -> Baskets:
    if spec.transaction is not None:
        _, lengths, codes, names = group_lines(table, spec, warn)
        return ranked_baskets([(lengths, codes)], names)
    if spec.columns is not None:
        table = choose_rows(table, spec, spec.columns, warn).table
        return _from_cells(table, fit_items(table, spec, warn))
    return _from_lists(table[ITEMS])


def _from_lists(baskets: pa.ChunkedArray) -> Baskets:
    names, codes = encoded(pc.list_flatten(baskets))
    blocks, start = [], 0
    for chunk in baskets.chunks:
        lengths = chunk.value_lengths().to_numpy()
        blocks.append((lengths, codes[start : start + lengths.sum()]))
        start += int(lengths.sum())
    return ranked_baskets(blocks, names)


def _from_cells(table: pa.Table, recipe: ItemRecipe) -> Baskets:
    codes, names = zip(*recipe.items(table, recipe.columns), strict=True)
    first_codes = np.cumsum([0, *map(len, names[:-1])], dtype=np.int32)

    def blocks() -> Iterator[Block]:
        step = max(BLOCK_ITEMS // len(codes), 1024)  # since each slice of a column has a cost
        for start in range(0, table.num_rows, step):
            cells = np.array([column[start : start + step] for column in codes]).T
            yield from map(block, np.array_split(cells, max(cells.size // BLOCK_ITEMS, 1)))

    def block(cells: Int32s) -> Block:
        items, is_item = np.add(cells, first_codes, order="C"), cells >= 0
        return is_item.sum(axis=1), items.ravel() if is_item.all() else items[is_item]

    by_column = dict(zip(recipe.columns, names, strict=True))
    baskets = ranked_baskets(blocks(), pa.concat_arrays(by_column.values()))
    return replace(baskets, recipe=recipe, items_by_column=by_column)


def ranked_baskets(blocks: Iterable[Block], names: pa.Array) -> Baskets:
    blocks = list(blocks)
    counts = _counted((codes for _, codes in blocks), len(names))
    order = by_count(names, counts)
    numbers = np.zeros(len(names), np.int32)
    numbers[order] = np.arange(len(order))
    offsets, items = _sorted(blocks, numbers)
    return Baskets(len(offsets) - 1, names.take(order), counts[order], offsets=offsets, items=items)


def by_count(names: pa.Array, counts: Ints) -> Ints:
    """The items that occur, commonest first, then by name, so that row order does not matter."""
    by_name: Ints = pc.sort_indices(names).to_numpy().astype(np.int64)
    return by_name[np.argsort(-counts[by_name], kind="stable")][: np.count_nonzero(counts)]


def _counted(codes: Iterable[Int32s], items: int) -> Ints:
    counts = np.zeros(items, np.int64)
    for some in codes:
        np.add.at(counts, some, 1)
    return counts


def _sorted(blocks: list[Block], numbers: Int32s) -> tuple[Ints, Int32s]:
    """Offsets and items, each item under its new number."""
    offsets = np.concatenate([[0], *(lengths for lengths, _ in blocks)]).cumsum()
    items, start = np.empty(offsets[-1], np.int32), 0
    span = int(numbers.max(initial=0)) + 1
    for lengths, codes in blocks:
        narrowest: Any = np.int32 if len(lengths) * span < 1 << 31 else np.int64  # sorts faster
        firsts: Ints = np.repeat(np.arange(len(lengths), dtype=narrowest) * span, lengths)
        pairs = firsts + numbers.take(codes)
        pairs.sort()
        np.subtract(pairs, firsts, out=items[start : start + len(codes)], casting="unsafe")
        start += len(codes)
    return offsets, items


def _share(
    chunk: Callable[[int], pa.RecordBatch], sizes: list[int], spec: Input, share: Share
) -> pa.Table:
    """Shares are interleaved, so that each resembles the whole even if the file is sorted."""
    if spec.transaction is not None:
        chunks = map(chunk, range(len(sizes)))
        own = [c.filter(hashed(c[spec.transaction]) % share.of == share.number) for c in chunks]
    elif len(sizes) >= CHUNKS_A_SHARE * share.of:
        own = [chunk(number) for number in range(share.number, len(sizes), share.of)]
    else:
        own = [
            chunk(number).take(np.arange((share.number + number) % share.of, size, share.of))
            for number, size in enumerate(sizes)
        ]
    return pa.Table.from_batches(own)


BASKETS = Form(
    _resolve,
    _prepare,
    sharing=_share,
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
