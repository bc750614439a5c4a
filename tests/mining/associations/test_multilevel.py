from fractions import Fraction
from itertools import product
from math import prod

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.brute_rules import as_itemsets, as_rules, basket_lists, count_all, rules_of
from tests.support.mining import basket_table, mine, rows_of

LEVELS = ["top", "mid", "item"]
TAXONOMY = [("X", "p", "a"), ("X", "p", "b"), ("X", "q", "c"), ("Y", "a", "d"), ("Y", None, "e")]
# f and the filler are in no group, and the group mid=a shares its name with an item.
ABOVE = {item: [f"top={top}", *([f"mid={mid}"] if mid else [])] for top, mid, item in TAXONOMY}
ABOVE |= {f"mid={mid}": [f"top={top}"] for top, mid, _ in TAXONOMY if mid}


def depth(node):
    return LEVELS.index(node.split("=")[0]) if "=" in node else 2


def brute_force(baskets, counts_by_level, confidences, direction, cross_level):
    counts = count_all([{n for item in b for n in (item, *ABOVE.get(item, ()))} for b in baskets])

    def is_wanted(items):
        ancestors = {group for item in items for group in ABOVE.get(item, ())}
        examined = all(counts[frozenset([g])] >= counts_by_level[depth(g)] for g in ancestors)
        return (
            counts[items] >= counts_by_level[max(map(depth, items))]
            and not ancestors & items
            and (cross_level or len(set(map(depth, items))) == 1)
            and (direction == "bottom_up" or examined)
        )

    itemsets = {items: n for items, n in counts.items() if is_wanted(items)}
    rules = {}
    for items in itemsets:
        rules |= rules_of([items], counts, confidences[max(map(depth, items))])
    return itemsets, rules, counts


def found_in(baskets, **params):
    taxonomy = pa.table(list(map(list, zip(*TAXONOMY, strict=True))), LEVELS)
    params |= {"taxonomy": "t", "levels": LEVELS}
    tables = mine("multilevel", basket_table(baskets), params, datasets={"t": taxonomy}).tables
    for row in rows_of(tables["itemsets"]):
        assert row["level"] == LEVELS[max(map(depth, row["items"]))]
    return as_itemsets(rows_of(tables["itemsets"])), as_rules(rows_of(tables["rules"]))


def thrice(values):
    return st.lists(values, min_size=3, max_size=3)


baskets_with_a = basket_lists("abcdef").map(lambda baskets: [*baskets, {"a"}])


@given(
    baskets_with_a,
    thrice(st.integers(1, 8)),
    thrice(st.sampled_from([0.3, 0.6, 1])),
    st.sampled_from(["top_down", "bottom_up"]),
    st.booleans(),
)
def test_agrees_with_brute_force(baskets, counts, confidences, direction, cross_level):
    found = found_in(
        baskets,
        min_count=counts,
        min_confidence=dict(zip(LEVELS, confidences, strict=True)),
        direction=direction,
        cross_level=cross_level,
    )
    assert found == brute_force(baskets, counts, confidences, direction, cross_level)[:2]


@settings(max_examples=40)
@given(baskets_with_a, st.sampled_from(["a", "top=X"]))
def test_a_fixed_consequent_keeps_the_same_rules(baskets, item):
    _, rules, _ = brute_force(baskets, [2] * 3, [0.5] * 3, "bottom_up", True)
    expected = {rule: counts for rule, counts in rules.items() if rule[1] == {item}}
    assert found_in(baskets, min_count=2, consequent=item)[1] == expected


@settings(max_examples=40)
@given(baskets_with_a, st.sampled_from(["1", "1.1", "2"]))
def test_rules_that_their_ancestors_explain_are_removed(baskets, interest):
    _, rules, counts = brute_force(baskets, [2] * 3, [0.5] * 3, "bottom_up", True)

    def generalised(side):
        for general in product(*([item, *ABOVE.get(item, ())] for item in side)):
            if len(set(general)) == len(side):
                sizes = (prod(counts[frozenset([n])] for n in nodes) for nodes in (side, general))
                yield frozenset(general), Fraction(*sizes)

    def is_explained(rule):
        both, left, _ = rules[rule]
        for (x, x_share), (y, y_share) in product(*map(generalised, rule)):
            if (x, y) != rule and (x, y) in rules:
                count, antecedents, _ = rules[x, y]
                bar = Fraction(interest) * y_share * count
                if both < bar * x_share and Fraction(both, left) < bar / antecedents:
                    return True
        return False

    found = found_in(baskets, min_count=2, prune_explained=True, min_interest=float(interest))[1]
    assert found == {rule: counts for rule, counts in rules.items() if not is_explained(rule)}
