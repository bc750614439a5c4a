from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filone.errors import LimitError
from tests.support.brute_rules import as_itemsets, as_rules, basket_lists, count_all, rules_of
from tests.support.mining import basket_table, mine, rows_of

METHODS = ["eclat", "levelwise", "hash", "partition"]
confidences = st.sampled_from([0, 0.3, 0.5, 0.75, 1])
lengths = st.none() | st.integers(1, 5)


def found_in(baskets, **params):
    tables = mine("apriori", basket_table(baskets), params).tables
    rules = as_rules(rows_of(tables["rules"])) if "rules" in tables else None
    return as_itemsets(rows_of(tables["itemsets"])), rules


def condensed(frequent, kind):
    def is_covered(items):
        return any(
            items < other and (kind == "maximal" or count == frequent[items])
            for other, count in frequent.items()
        )

    return {items: n for items, n in frequent.items() if kind == "all" or not is_covered(items)}


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=150)
@given(basket_lists(), st.integers(1, 5), confidences, lengths, st.integers(1, 4))
def test_every_method_agrees_with_brute_force(
    method, baskets, min_count, confidence, longest, parts
):
    counts = count_all(baskets)
    frequent = {s: n for s, n in counts.items() if n >= min_count and len(s) <= (longest or 9)}
    extra = {"partitions": parts} if method == "partition" else {}
    found = found_in(
        baskets,
        min_count=min_count,
        min_confidence=confidence,
        max_length=longest,
        method=method,
        **extra,
    )
    assert found == (frequent, rules_of(frequent, counts, confidence))


@pytest.mark.parametrize("kind", ["closed", "maximal"])
@settings(max_examples=200)
@given(
    basket_lists(), st.integers(1, 5), lengths, st.booleans(), st.sampled_from(["auto", *METHODS])
)
def test_closed_and_maximal_itemsets_agree_with_brute_force(
    kind, baskets, min_count, longest, rules, method
):
    counts = count_all(baskets)
    frequent = {items: n for items, n in counts.items() if n >= min_count}
    expected = {s: n for s, n in condensed(frequent, kind).items() if len(s) <= (longest or 9)}
    found = found_in(
        baskets, min_count=min_count, itemsets=kind, max_length=longest, rules=rules, method=method
    )
    assert found == (expected, rules_of(expected, counts, 0.5) if rules else None)


@st.composite
def sides(draw, items):
    some = st.lists(st.sampled_from(items), max_size=2, unique=True)
    shortest = draw(st.sampled_from([1, 1, 1, 2]))
    side = {
        "only": draw(st.none() | st.lists(st.sampled_from(items), min_size=1, max_size=6)),
        "has": draw(some.map(lambda names: names[:1]) | some),
        "lacks": draw(some),
        "min_length": shortest,
        "max_length": draw(st.none() | st.integers(shortest, 3)),
    }
    return {name: side[name] for name in draw(st.sets(st.sampled_from(list(side)), max_size=3))}


def suits(items, side):
    return (
        items <= set(side.get("only") or items)
        and items >= set(side.get("has", ()))
        and not items & set(side.get("lacks", ()))
        and side.get("min_length", 1) <= len(items) <= (side.get("max_length") or 9)
    )


@settings(max_examples=500)
@given(
    basket_lists(), st.data(), st.sampled_from(METHODS), st.sampled_from([0, 1, 1.5]), st.booleans()
)
def test_constraints_agree_with_brute_force(baskets, data, method, min_lift, prune):
    present = sorted({item for basket in baskets for item in basket if len(item) == 1})
    left, right = data.draw(sides(present)), data.draw(sides(present))
    counts = count_all(baskets)
    every = rules_of([s for s, n in counts.items() if n >= 2], counts, 0.3)
    allowed = {
        (x, y): Fraction(both, xs)
        for (x, y), (both, xs, ys) in every.items()
        if suits(x, left) and suits(y, right) and Fraction(both * len(baskets), xs * ys) >= min_lift
    }
    expected = {
        (x, y): every[x, y]
        for (x, y), confidence in allowed.items()
        if not (
            prune and any(a < x and b == y and c >= confidence for (a, b), c in allowed.items())
        )
    }
    itemsets, rules = found_in(
        baskets,
        min_count=2,
        min_confidence=0.3,
        min_lift=min_lift,
        antecedent=left,
        consequent=right,
        prune_redundant=prune,
        method=method,
    )
    assert rules == expected
    assert all(counts[items] == count for items, count in itemsets.items())
    assert {x | y for x, y in rules} <= set(itemsets)


@given(basket_lists(), st.integers(1, 40), confidences)
def test_top_k_keeps_the_rules_of_highest_support(baskets, k, confidence):
    counts = count_all(baskets)
    every = rules_of(counts, counts, confidence)
    _, rules = found_in(baskets, top_k=k, min_confidence=confidence)
    assert rules.items() <= every.items()
    assert sorted(n for n, *_ in rules.values()) == sorted(n for n, *_ in every.values())[-k:]


@given(basket_lists(), st.integers(1, 40), st.sampled_from(["all", "closed"]))
def test_top_k_itemsets(baskets, k, kind):
    itemsets, _ = found_in(baskets, top_k=k, rules=False, itemsets=kind)
    assert sorted(itemsets.values()) == sorted(condensed(count_all(baskets), kind).values())[-k:]


def random_baskets(size, items, mean_length, skew):
    random = np.random.default_rng(1)
    weights = 1 / np.arange(1, items + 1) ** skew
    draws = random.choice(items, (size, 2 * mean_length), p=weights / weights.sum())
    return [[f"i{n}" for n in row[: random.integers(1, 2 * mean_length)]] for row in draws]


@pytest.mark.parametrize(("items", "skew", "min_count"), [(60, 0, 4), (400, 1, 5), (3000, 1.2, 3)])
def test_methods_and_thread_counts_give_the_same_rows_on_larger_data(items, skew, min_count):
    baskets = random_baskets(12_000, items, 4, skew)
    frequent = {s: n for s, n in count_all(baskets).items() if n >= min_count}
    table = basket_table(baskets)
    runs = [
        rows_of(mine("apriori", table, params, threads=threads).tables["itemsets"])
        for method, threads in [*zip(METHODS, (1, 2, 3, 2), strict=True), ("eclat", 3)]
        for params in [{"min_count": min_count, "method": method, "rules": False}]
    ]
    assert as_itemsets(runs[0]) == frequent
    assert all(run == runs[0] for run in runs)

    for kind in ("closed", "maximal"):
        covered = {
            items - {item}
            for items, count in frequent.items()
            for item in items
            if kind == "maximal" or frequent.get(items - {item}) == count
        }
        found, _ = found_in(baskets, min_count=min_count, itemsets=kind, rules=False)
        assert found == {items: n for items, n in frequent.items() if items not in covered}


def test_a_closed_itemset_may_be_longer_than_any_search_could_list():
    long = [f"i{n}" for n in range(300)]
    itemsets, _ = found_in([long, long, long[:100]], min_count=2, itemsets="closed", rules=False)
    assert itemsets == {frozenset(long): 2, frozenset(long[:100]): 3}


@given(basket_lists(), st.integers(1, 4))
def test_levelwise_passes_are_those_of_join_and_prune(baskets, min_count):
    params = {"min_count": min_count, "method": "levelwise"}
    passes = rows_of(mine("apriori", basket_table(baskets), params).tables["passes"])
    frequent = {items for items, n in count_all(baskets).items() if n >= min_count}
    for row in passes:
        length = row["length"]
        assert row["frequent"] == sum(len(items) == length for items in frequent)
        if length > 2:
            shorter = {items for items in frequent if len(items) == length - 1}
            unions = {a | b for a, b in combinations(shorter, 2) if len(a | b) == length}
            survivors = [u for u in unions if all(u - {item} in shorter for item in u)]
            assert row["candidates"] - row["pruned"] == len(survivors)


def test_hashing_counts_fewer_pairs_and_trims_the_baskets():
    table = basket_table(random_baskets(6000, 400, 4, 1))
    plain, hashed = (
        rows_of(mine("apriori", table, {"min_count": 12, "method": method}).tables["passes"])
        for method in ("levelwise", "hash")
    )
    assert (plain[1]["pruned"], plain[1]["candidates"]) == (0, hashed[1]["candidates"])
    assert hashed[1]["pruned"] > hashed[1]["candidates"] / 2
    assert hashed[2]["baskets"] < plain[2]["baskets"] == 6000
    assert hashed[2]["occurrences"] < plain[2]["occurrences"]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_stops_at_the_limit(method):
    with pytest.raises(LimitError, match=r"limits\.result_rows"):
        found_in([[f"i{n}" for n in range(40)]] * 2, min_count=2, method=method)
