from hypothesis import given
from hypothesis import strategies as st

from filone.mining.associations.codecs import recommender
from tests.support.brute_rules import basket_lists
from tests.support.mining import basket_table, mine, rows_of


@given(
    basket_lists(),
    st.lists(st.sets(st.sampled_from("abcdefgx")), min_size=1, max_size=4),
    st.integers(1, 5),
    st.sampled_from([1, 2]),
    st.sampled_from([0, 70]),
)
def test_each_item_comes_with_its_best_rule(baskets, new, top, shortest, others):
    params = {"min_count": 2, "min_confidence": 0.2, "consequent": {"min_length": shortest}}
    result = mine("apriori", basket_table(baskets + [{f"y{n}"} for n in range(others)] * 3), params)
    rules = rows_of(result.tables["rules"])
    answers = recommender(result.model.learned, result.tables)(basket_table(new), top).to_pylist()

    for basket, answer in zip(new, answers, strict=True):
        best = {}
        for rule in rules:
            for item in (
                set(rule["consequent"]) - basket if set(rule["antecedent"]) <= basket else ()
            ):
                best[item] = max(best.get(item, (0, 0)), (rule["confidence"], rule["lift"]))
        scores = [(each["confidence"], each["lift"]) for each in answer["items"]]
        assert scores == sorted(best.values(), reverse=True)[:top]
        assert len({each["item"] for each in answer["items"]}) == len(scores)
        for each, score in zip(answer["items"], scores, strict=True):
            assert best[each["item"]] == score
            assert set(each["rule"]["antecedent"]) <= basket
            assert each["item"] in each["rule"]["consequent"]
