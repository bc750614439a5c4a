"""Items under groups, and baskets extended with their items' groups."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from filone.arrays import Int32s, Ints
from filone.data.baskets import BLOCK_ITEMS, Baskets, Block, ranked_baskets
from filone.data.items import as_text
from filone.data.lines import distinct_block
from filone.data.selection import Warn, listed
from filone.errors import InvalidError


@dataclass(frozen=True)
class Hierarchy:
    """A group is named `level=name`, so an item and a group may share a name."""

    baskets: Baskets  # with groups as items
    levels: list[str]  # from the top; the last is that of the items themselves
    depths: Ints  # by item or group: its level's place
    ancestors: Int32s  # by item or group, and by level above its own; −1 where it has none

    def groups_by_name(self) -> dict[str, list[str]]:
        names = self.baskets.names.to_pylist()
        chains = ([names[group] for group in row if group >= 0] for row in self.ancestors.tolist())
        return {name: chain for name, chain in zip(names, chains, strict=True) if chain}


def build_hierarchy(baskets: Baskets, taxonomy: pa.Table, warn: Warn) -> Hierarchy:
    """`taxonomy` has a column for each level, from the top down to the items."""
    levels = taxonomy.column_names
    taxonomy = pa.table({level: as_text(taxonomy[level]) for level in levels})
    taxonomy = taxonomy.group_by(levels, use_threads=False).aggregate([])
    nodes = [pc.binary_join_element_wise(level, taxonomy[level], "=") for level in levels]
    described = baskets.items_by_column.get(levels[-1])  # if the items are a table's cells
    if described is None:
        nodes[-1], described = taxonomy[levels[-1]], baskets.names
        _refuse_parent_list(baskets, taxonomy)
    _check_coverage(described, nodes[-1], levels[-1], warn)

    by_level = {
        level: cells.drop_null().unique() for level, cells in zip(levels, nodes, strict=True)
    }
    names = pa.concat_arrays([baskets.names, *list(by_level.values())[:-1]])
    if len(names.unique()) < len(names):
        raise InvalidError(
            "An item is named like a group, as level=name; rename that level's column."
        )
    codes = np.column_stack([pc.index_in(cells, names).fill_null(-1) for cells in nodes])
    ancestors = _ancestors(codes, names)
    depths = np.full(len(names), len(levels) - 1)
    for depth in range(len(levels) - 1):
        depths[codes[:, depth][codes[:, depth] >= 0]] = depth

    extended = ranked_baskets(_extended(baskets, ancestors), names)
    order = pc.index_in(extended.names, names).to_numpy()
    numbers = np.full(len(names) + 1, -1, np.int32)  # the last cell maps −1 to itself
    numbers[order] = np.arange(len(order))
    by_column = baskets.items_by_column | by_level | {levels[-1]: described}
    extended = replace(extended, recipe=baskets.recipe, items_by_column=by_column)
    return Hierarchy(extended, levels, depths[order], numbers[ancestors[order]])


def _refuse_parent_list(baskets: Baskets, taxonomy: pa.Table) -> None:
    """In a list of children and parents, the groups turn up among the items."""
    parents, children = (cells.combine_chunks() for cells in taxonomy.columns[-2:])
    inner = children.filter(pc.and_(pc.is_in(children, parents), pc.not_equal(children, parents)))
    if taxonomy.num_columns == 2 and len(inner) and not pc.is_in(inner, baskets.names).true_count:
        raise InvalidError(
            f"The taxonomy lists the group '{inner[0]}' as an item, so it seems to pair children "
            "with parents. Give it one row for each item, and one column for each level."
        )


def _check_coverage(names: pa.Array, items: pa.ChunkedArray, column: str, warn: Warn) -> None:
    outside = names.filter(pc.invert(pc.is_in(names, items.combine_chunks())))
    if len(outside) == len(names):
        raise InvalidError(
            f"No item of the baskets is in the taxonomy's column '{column}'. Name the taxonomy's "
            "columns in params.levels, from the top down to the items."
        )
    if len(outside):
        warn(f"These items are in no group: {listed(outside.to_pylist())}.")


def _ancestors(codes: Int32s, names: pa.Array) -> Int32s:
    levels = codes.shape[1]
    ancestors = np.full((len(names), levels - 1), -1, np.int32)
    for depth in range(1, levels):
        for above in range(depth):
            children, parents = codes[(codes[:, [depth, above]] >= 0).all(axis=1)][
                :, [depth, above]
            ].T
            ancestors[children, above] = parents
            if len(clashes := np.flatnonzero(ancestors[children, above] != parents)):
                child, parent = children[clashes[0]], parents[clashes[0]]
                raise InvalidError(
                    f"The taxonomy puts '{names[child]}' under both '{names[parent]}' and "
                    f"'{names[ancestors[child, above]]}'. Give it one parent or two names, and "
                    "check that params.levels runs from the top down."
                )
    # A row may leave out what another row says of its group.
    for above in range(levels - 2, 0, -1):
        inherited = ancestors[ancestors[:, above]]
        np.copyto(ancestors, inherited, where=(ancestors < 0) & (ancestors[:, [above]] >= 0))
    return ancestors


def _extended(baskets: Baskets, ancestors: Int32s) -> list[Block]:
    """A group counts once in a basket, however many of its items that holds."""
    ends = baskets.offsets.searchsorted(np.arange(BLOCK_ITEMS, len(baskets.items), BLOCK_ITEMS))
    blocks = []
    for start, stop in zip([0, *ends], [*ends, baskets.size], strict=True):
        offsets = baskets.offsets[start : stop + 1]
        items = baskets.items[offsets[0] : offsets[-1]]
        homes = np.repeat(np.arange(stop - start), np.diff(offsets))
        members = np.column_stack([items, ancestors[items]])
        blocks.append(distinct_block(homes[:, None], members, stop - start))
    return blocks
