"""The items of rules, as tests on a scorer's fields.

An item of a table is written twice. In an antecedent it holds if its column has that value. In a
consequent it holds if its column has any value, so that a scorer suggests only what a row lacks.
"""

from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from filone.data.items import ItemRecipe
from filone.errors import ConflictError
from filone.pmml import expressions as say
from filone.pmml.document import Fields

Item = dict[str, Any]  # the attributes of the element


class _Test(NamedTuple):
    field: str
    value: str
    column: str | None  # whose having any value makes the item needless


def mined_items(names: list[str], learned: dict[str, Any], fields: Fields) -> list[Item]:
    if any(learned.get("groups", {}).values()):
        raise ConflictError("A PMML scorer would not add a basket's groups to it, as we do.")
    if not learned["preparation"]:
        fields.column("transaction", "string", usage="group")
        fields.column("item", "string", usage="active")
        return [{"value": name} for name in names]
    recipe = ItemRecipe(**learned["preparation"])
    for column, kind in recipe.inputs.items():
        fields.column(column, "double" if kind == "number" else "string")
    return _both_ways(names, _cell_tests(names, recipe, fields), fields)


def interval_items(names: list[str], learned: dict[str, Any], fields: Fields) -> list[Item]:
    """`gar`'s intervals overlap, so each is a field of its own."""
    inputs = learned["columns"]
    numeric = {item["column"] for item in learned["items"] if "interval" in item}
    for column in inputs:
        fields.column(column, "double" if column in numeric else "string")

    def test(name: str, column: str, interval: tuple[float, float] | None = None) -> _Test | None:
        value = name.removeprefix(f"{column}=")
        if column not in inputs:
            return None
        if interval is None:
            return _Test(column, value, column)
        within = say.discretized(column, {value: interval}, "closedClosed")
        return _Test(fields.derive(f"in({column},{value})", "string", within), value, column)

    tests = [test(name, **item) for name, item in zip(names, learned["items"], strict=True)]
    return _both_ways(names, tests, fields)


def _cell_tests(names: list[str], recipe: ItemRecipe, fields: Fields) -> list[_Test | None]:
    flags, columns = set(recipe.flags), set(recipe.columns)
    cells = [(name, "true") if name in flags else _cell(name, columns) for name in names]

    @cache
    def field(column: str) -> str:
        is_number = recipe.inputs[column] == "number"
        if column in flags:
            is_set = say.is_nonzero(column) if is_number else say.is_yes(column)
            return fields.derive(f"has({column})", "string", say.truth_of(column, is_set))
        if intervals := recipe.intervals.get(column):
            return fields.derive(f"bin({column})", "string", say.binned(column, intervals))
        if not is_number:
            return column
        points = {value: (float(value), float(value)) for home, value in cells if home == column}
        as_text = say.discretized(column, points, "closedClosed")
        return fields.derive(f"text({column})", "string", as_text)

    return [
        _Test(field(column), value, None if column in flags else column)
        if column in recipe.inputs
        else None
        for column, value in cells
    ]


def _cell(item: str, columns: Collection[str]) -> tuple[str, str]:
    """The column and the value, either of which may hold an equals sign."""
    cut = max(place for place, sign in enumerate(item) if sign == "=" and item[:place] in columns)
    return item[:cut], item[cut + 1 :]


def _both_ways(names: list[str], tests: list[_Test | None], fields: Fields) -> list[Item]:
    """All items as antecedents, then all as consequents. The target's have no test."""

    @cache
    def filled(column: str | None) -> str:
        is_filled = say.constant("false") if column is None else say.truth(say.is_known(column))
        return fields.derive(f"filled({column or 'target'})", "string", is_filled)

    antecedents, consequents = [], []
    for name, test in zip(names, tests, strict=True):
        field, value, column = test or _Test(filled(None), "true", None)
        shown = {"value": name if field == column else value, "mappedValue": name}
        antecedents.append(shown | {"field": field, "category": value})
        held = field if column is None else filled(column)
        consequents.append({"value": name, "field": held, "category": "true"})
    return antecedents + consequents
