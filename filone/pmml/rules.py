"""Association rules as an AssociationModel, best first, with no Python object for any rule."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any

import polars as pl

from filone.errors import ConflictError
from filone.mining.context import Parcel
from filone.pmml.document import Content, Fields
from filone.pmml.items import Item
from filone.pmml.xml import element
from filone.tables.table import Table

MOST_RULES = 2_000_000  # they are sorted in memory
RANKS = 10  # rules that the output gives for a basket
LINES_AT_ONCE = 20_000

_SIDES = ("antecedent", "consequent")
_MEASURES = ("support", "confidence", "lift", "leverage")


def association_model(
    write_items: Callable[[list[str], dict[str, Any], Fields], list[Item]],
    learned: Parcel,
    tables: Mapping[str, Table],
    fields: Fields,
) -> Content:
    table = tables["rules"]
    assert table.vocabulary is not None
    if len(table) > MOST_RULES:
        raise ConflictError(
            f"It has {len(table):,} rules, and at most {MOST_RULES:,} are exported. Mine fewer, "
            "with top_k or higher thresholds."
        )
    items = write_items(table.vocabulary.to_pylist(), learned.fields, fields)
    # Where consequents have items of their own, those come last.
    consequents = pl.col("consequent") + (len(items) - len(table.vocabulary))
    rules = _best_first(table).with_columns(consequents)
    itemsets, rules = _with_numbered_itemsets(rules)
    used = itemsets["items"].explode().unique().sort().drop_nulls()
    for rank in range(1, RANKS + 1):
        chosen = {"algorithm": "exclusiveRecommendation", "rankBasis": "confidence", "rank": rank}
        fields.output(f"consequent({rank})", "string", feature="consequent", **chosen)
    attributes = {
        "functionName": "associationRules",
        "numberOfTransactions": int(table.layout.constants["baskets"]),
        "minimumSupport": rules["support"].min() or 0,
        "minimumConfidence": rules["confidence"].min() or 0,
        "numberOfItems": len(used),
        "numberOfItemsets": len(itemsets),
        "numberOfRules": len(rules),
    }
    elements = chain(
        (element("Item", id=number, **items[number]) for number in used),
        _lines(itemsets, _itemset_element()),
        _lines(rules, _rule_element()),
    )
    return Content("AssociationModel", attributes, elements)


def _best_first(table: Table) -> pl.DataFrame:
    """The order in which we recommend. A scorer ranks by confidence, and keeps ties in order."""
    columns = (*_SIDES, "count", *_MEASURES)
    rules = pl.concat(
        pl.DataFrame({name: table.column(chunk, name) for name in columns})
        for chunk in table.chunks()
    ).cast(dict.fromkeys(_SIDES, pl.List(pl.Int32)))
    merits = [-pl.col(name).cast(pl.Float64) for name in ("confidence", "lift", "count")]
    return rules.sort(*merits, *(pl.col(side).list.len() for side in _SIDES), maintain_order=True)


def _with_numbered_itemsets(rules: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The distinct sides, and the rules with those sides' ids in their place."""
    sides = pl.concat([rules[side].alias("items") for side in _SIDES]).to_frame().with_row_index()
    sides = sides.with_columns(id=pl.col("index").first().over("items"))
    ids = {"antecedent": sides["id"][: len(rules)], "consequent": sides["id"][len(rules) :]}
    return sides.filter(pl.col("id") == pl.col("index")), rules.with_columns(**ids)


def _itemset_element() -> pl.Expr:
    numbers = pl.col("items").cast(pl.List(pl.String)).list.join('"/><ItemRef itemRef="')
    return pl.format('<Itemset id="{}"><ItemRef itemRef="{}"/></Itemset>', "id", numbers)


def _rule_element() -> pl.Expr:
    columns = (*_SIDES, *_MEASURES)
    attributes = " ".join(f'{name}="{{}}"' for name in columns)
    return pl.format(f"<AssociationRule {attributes}/>", *columns)


def _lines(frame: pl.DataFrame, line: pl.Expr) -> Iterator[str]:
    return (part.select(line.str.join("\n")).item() for part in frame.iter_slices(LINES_AT_ONCE))
