"""Itemsets and rules straight from their definitions, in exact arithmetic."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

from hypothesis import strategies as st


def subsets(items):
    items = sorted(items)
    return [frozenset(c) for size in range(1, len(items) + 1) for c in combinations(items, size)]


def count_all(baskets):
    return Counter(subset for basket in baskets for subset in subsets(set(basket)))


def rules_of(itemsets, counts, min_confidence):
    """(antecedent, consequent) to the counts of both together and of each."""
    return {
        (left, whole - left): (counts[whole], counts[left], counts[whole - left])
        for whole in itemsets
        for left in subsets(whole)[:-1]
        if Fraction(counts[whole], counts[left]) >= Fraction(str(min_confidence))
    }


def as_itemsets(rows):
    found = {frozenset(row["items"]): row["count"] for row in rows}
    assert len(found) == len(rows)
    return found


def as_rules(rows):
    found = {
        (frozenset(row["antecedent"]), frozenset(row["consequent"])): (
            row["count"],
            row["antecedent_count"],
            row["consequent_count"],
        )
        for row in rows
    }
    assert len(found) == len(rows)
    return found


@st.composite
def basket_lists(draw, items="abcdefg"):
    """Repeats make perfect extensions; filler makes items rare enough for the sparse code."""
    kinds = draw(st.lists(st.sets(st.sampled_from(items), min_size=1), min_size=1, max_size=12))
    baskets = [kind for kind in kinds for _ in range(draw(st.integers(1, 3)))]
    filler = draw(st.sampled_from([0, 0, 30, 700]))
    return draw(st.permutations(baskets)) + [{f"z{n % 40}"} for n in range(filler)]
