"""Tables with one item a row, such as invoice lines."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from filone.arrays import Int32s, Ints
from filone.data.dataset import Profile
from filone.data.input import Input
from filone.data.items import as_text
from filone.data.selection import Warn, choose_rows, encoded

_ODD = 0x5851F42D4C957F2D  # a multiplier that mixes well
_TRANSACTION = re.compile(
    r"(?i)(transaction|order|invoice|receipt|basket|bill|ticket)[ _]?(id|no|nr|number)?|tid"
)
_ITEM = re.compile(
    r"(?i)(item|product|article|stock)s?[ _]?(id|name|code|description)?|sku|description"
)


class Grouped(NamedTuple):
    """Baskets in order of first appearance, each with its distinct items."""

    transactions: pa.Array
    lengths: Ints
    codes: Int32s
    names: pa.Array


def guess_lines(profile: Profile) -> tuple[str, str] | None:
    """The transaction and item columns, if their names and repeats leave no doubt."""
    repeating = [c.name for c in profile.columns if 1 < c.distinct < profile.rows - c.missing]
    transactions = list(filter(_TRANSACTION.fullmatch, repeating))
    items = [name for name in repeating if _ITEM.fullmatch(name)]
    return (transactions[0], items[-1]) if len(transactions) == 1 and items else None


def group_lines(table: pa.Table, spec: Input, warn: Warn) -> Grouped:
    assert spec.transaction is not None and spec.item is not None
    table = choose_rows(table, spec, [spec.transaction, spec.item], warn).table
    if unplaced := table[spec.transaction].null_count:
        warn(f"Left out {unplaced:,} rows that name no transaction.")
    transactions, basket = encoded(table[spec.transaction])
    names, item = encoded(table[spec.item])
    return Grouped(transactions, *distinct_block(basket, item, len(transactions)), as_text(names))


def distinct_block(homes: Int32s | Ints, items: Int32s, baskets: int) -> tuple[Ints, Int32s]:
    """From each occurrence's basket and item, −1 for none, to lengths and distinct items."""
    pairs = (homes.astype(np.int64) << 32 | items)[(homes >= 0) & (items >= 0)]
    pairs.sort()
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return np.bincount(pairs >> 32, minlength=baskets), pairs.astype(np.int32)


def hashed(transactions: pa.Array) -> Ints:
    """A number for each that is the same on every machine, so that workers can split by it."""
    if pa.types.is_integer(transactions.type):
        return _scrambled(transactions.fill_null(0).to_numpy() * np.int64(_ODD))
    text = as_text(transactions).fill_null("")
    offsets = np.frombuffer(text.buffers()[1], np.int32, len(text) + 1, 4 * text.offset)
    letters = np.frombuffer(text.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]
    places = np.arange(offsets[0], offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))
    weights = np.cumprod(np.full(64, _ODD))
    sums = np.concatenate([[0], np.cumsum(letters * weights[places % 64])])
    return _scrambled(np.diff(sums[offsets - offsets[0]]))


def _scrambled(products: Ints) -> Ints:
    """The high bits, which depend on all the others."""
    return products >> 40
