"""The items of rules that were mined from a table, as tests on its columns.

Each item is written twice. In an antecedent it holds if its column has that value. In a consequent
it holds if its column has any value, so that a scorer suggests only what a row lacks, as we do.
"""

from functools import cache
from typing import Any

from filone.data.items import ItemRecipe
from filone.pmml.document import (
    Fields,
    binned,
    call,
    constant,
    discretized,
    is_yes,
    reference,
    truth,
    unless_missing,
)

Item = dict[str, Any]  # the attributes of the element


def table_items(names: list[str], recipe: ItemRecipe, fields: Fields) -> list[Item]:
    """All of `names` as antecedents, and then as consequents."""
    flags, columns = set(recipe.flags), set(recipe.columns)
    for column, kind in recipe.inputs.items():
        fields.column(column, "double" if kind == "number" else "string")
    cells = [(name, "true") if name in flags else _cell(name, columns) for name in names]

    @cache
    def valued(column: str) -> str:
        if column in flags:
            is_quantity = recipe.inputs[column] == "number"
            is_set = call("notEqual", reference(column), constant(0.0))
            has = unless_missing(column, truth(is_set if is_quantity else is_yes(column)))
            return fields.derive(f"has({column})", "string", has)
        if column not in recipe.inputs:
            return filled(column)
        if intervals := recipe.intervals.get(column):
            return fields.derive(f"bin({column})", "string", binned(column, intervals))
        if recipe.inputs[column] != "number":
            return column
        points = {value: (float(value), float(value)) for home, value in cells if home == column}
        return fields.derive(
            f"text({column})", "string", discretized(column, points, "closedClosed")
        )

    @cache
    def filled(column: str) -> str:
        if column in flags:
            return valued(column)
        is_filled = truth(call("isNotMissing", reference(column)))
        expression = is_filled if column in recipe.inputs else constant("false")  # the target
        return fields.derive(f"filled({column})", "string", expression)

    named = list(zip(names, cells, strict=True))
    return [
        {"value": f"{valued(column)}={value}", "field": valued(column), "category": value}
        | {"mappedValue": name}
        for name, (column, value) in named
    ] + [
        {"value": name, "field": filled(column), "category": "true"} for name, (column, _) in named
    ]


def _cell(item: str, columns: set[str]) -> tuple[str, str]:
    """The column and the value, either of which may hold an equals sign."""
    cut = max(place for place, sign in enumerate(item) if sign == "=" and item[:place] in columns)
    return item[:cut], item[cut + 1 :]
