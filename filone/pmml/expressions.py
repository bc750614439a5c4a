"""Our ways of preparing a column, as PMML expressions."""

from collections.abc import Mapping

from filone.data.bins import Intervals
from filone.data.flags import TRUTHS
from filone.pmml.xml import element, escaped


def reference(name: str) -> str:
    return element("FieldRef", field=name)


def constant(value: str | float) -> str:
    data_type = "string" if isinstance(value, str) else "double"
    return element("Constant", escaped(value), dataType=data_type)


def call(function: str, *arguments: str) -> str:
    return element("Apply", *arguments, function=function)


def truth(condition: str) -> str:
    return call("if", condition, constant("true"), constant("false"))


def is_known(column: str) -> str:
    return call("isNotMissing", reference(column))


def truth_of(column: str, condition: str) -> str:
    """Missing where the column is."""
    return call("if", is_known(column), truth(condition))


def is_nonzero(column: str) -> str:
    return call("notEqual", reference(column), constant(0.0))


def scaled(column: str, offset: float, unit: float) -> str:
    return call("/", call("-", reference(column), constant(offset)), constant(unit))


def time_digits(column: str) -> str:
    """An ISO date or time as 20241231235959.999. Not every scorer can compare PMML's own dates."""
    digits = call("replace", reference(column), constant(r"(\d+)\D*"), constant("$1"))
    padded = call("concat", digits, constant("0" * 9))
    pointed = call("replace", padded, constant("^(.{14})(.{3}).*"), constant("$1.$2"))
    return call("if", is_known(column), pointed)


def is_yes(column: str) -> str:
    """Booleans are declared as text, since a scorer may take a missing boolean for false."""
    words = [constant(word) for word, is_true in TRUTHS.items() if is_true]
    return call("isIn", call("lowercase", reference(column)), *words)


def binned(column: str, intervals: Intervals) -> str:
    """The end intervals are open, as they are in a prediction."""
    if not intervals.cuts:
        return discretized(column, {}, "", otherwise=intervals.labels[0])
    ends = zip([None, *intervals.cuts], [*intervals.cuts, None], strict=True)
    return discretized(column, dict(zip(intervals.labels, ends, strict=True)), "closedOpen")


def discretized(
    column: str,
    ends: Mapping[str, tuple[float | None, float | None]],
    closure: str,
    otherwise: str | None = None,
) -> str:
    bins = (
        element(
            "DiscretizeBin",
            element("Interval", closure=closure, leftMargin=low, rightMargin=high),
            binValue=label,
        )
        for label, (low, high) in ends.items()
    )
    return element("Discretize", *bins, field=column, dataType="string", defaultValue=otherwise)
