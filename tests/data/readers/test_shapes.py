"""The same purchases, in each shape that people keep them in, give the same itemsets."""

from collections import Counter

import numpy as np
import pytest

from tests.support.brute_rules import as_itemsets, count_all

GOODS = ["milk", "rye bread", "eggs", "tea", "jam", "soap", "rice", "beer", "figs", "salt"]
random = np.random.default_rng(0)
BASKETS = [random.choice(GOODS, random.integers(1, 5), replace=False).tolist() for _ in range(200)]


def lines(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def padded(word):
    return [basket + [word] * (4 - len(basket)) for basket in BASKETS]


def numbered(rows, step=1):
    return [[step * number, *row] for number, row in enumerate(rows, 1)]


def one_hot(yes, no):
    return [[yes if good in basket else no for good in GOODS] for basket in BASKETS]


ITEM_HEADER = ["Item 1", "Item 2", "Item 3", "Item 4"]
SHAPES = {
    "ragged": lines(BASKETS),
    **{
        f"padded with {word!r}": lines(padded(word))
        for word in ("", "nan", "NULL", "None", "NA", "-")
    },
    "under Item 1": lines([ITEM_HEADER, *padded("")]),
    "after an id": lines([["TID", *ITEM_HEADER], *numbered(padded(""))]),
    "after a count": lines(
        [["Item(s)", *ITEM_HEADER], *([len(list(filter(None, b))), *b] for b in padded(""))]
    ),
    "printed lists": "".join(f"{basket}\n" for basket in BASKETS),
    "lists in cells": lines([["TID", "Items"], *numbered([f'"{", ".join(b)}"'] for b in BASKETS)]),
    "printed lists in cells": lines([["id", "products"], *numbered([f'"{b}"'] for b in BASKETS)]),
    "invoice lines": lines(
        [
            ["InvoiceNo", "Description", "Quantity"],
            *([n, item, 1] for n, b in enumerate(BASKETS) for item in b),
        ]
    ),
    "one-hot": lines([GOODS, *one_hot(1, 0)]),
    "one-hot after a pandas index": lines([["", *GOODS], *numbered(one_hot(True, False), 3)]),
    "one-hot after an order number": lines([["Order", *GOODS], *numbered(one_hot("Y", "N"), 7)]),
    "quantities": lines([GOODS, *one_hot(3, 0)]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_with_no_options(service, shape):
    job = service.run(service.upload(SHAPES[shape]), "apriori", {"min_count": 1})
    assert Counter(as_itemsets(service.rows(job, "itemsets"))) == count_all(BASKETS)


def test_field_takes_the_baskets_from_a_wider_table(service):
    text = lines([["day", "Items", "total"], *([1, ";".join(b), 2.5] for b in BASKETS)])
    assert "field=Items" in service.upload(text)["warnings"][0]
    job = service.run(service.upload(text, field="Items"), "apriori", {"min_count": 1})
    assert Counter(as_itemsets(service.rows(job, "itemsets"))) == count_all(BASKETS)


def test_a_questionnaire_stays_a_table(service):
    answers = np.random.default_rng(0).integers(1, 6, (50, 4)).tolist()
    assert service.upload(lines([["id", *ITEM_HEADER], *numbered(answers)]))["kind"] == "table"


@pytest.mark.parametrize("params", [{}, {"partitions": 4}])
def test_a_date_can_name_the_transaction(service, params):
    days = service.upload("d,i\n2024-01-13,a\n2024-01-13,b\n2024-01-14,b\n")
    job = service.run(
        days, "apriori", params | {"min_count": 1}, input={"transaction": "d", "item": "i"}
    )
    assert (job["result"]["summary"]["baskets"], job["result"]["summary"]["itemsets"]) == (2, 3)


def test_where_lists_may_mix_integers_and_decimals(service):
    dataset = service.upload(f"n,s\n{2**60},a\n1,b\n{2**60 + 1},c\n")
    where = [{"column": "n", "op": "in", "value": [2**60, 2.5]}]
    job = service.run(
        dataset, "apriori", {"min_count": 1}, input={"columns": ["s"], "where": where}
    )
    assert [row["items"] for row in service.rows(job, "itemsets")] == [["s=a"]]


def test_a_measured_target_is_binned(service):
    dataset = service.upload(lines([["size", "price"], *([n % 2, n + 0.5] for n in range(40))]))
    roles = {"target": "price", "bins": {"count": 2}}
    job = service.run(dataset, "apriori", {"min_count": 20, "max_length": 1}, input=roles)
    items = {row["items"][0] for row in service.rows(job, "itemsets")}
    assert items == {"size", "price=[0.5,20.5)", "price=[20.5,39.5]"}
