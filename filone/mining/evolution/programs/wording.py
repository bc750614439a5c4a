"""Programs as text which, read with the usual precedence, computes in the very same order."""

import json
import re
from collections.abc import Iterator
from datetime import date, timedelta

from filone.data.features import Feature
from filone.mining.classification.wording import quoted
from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.expression import Expression

SYMBOLS = {
    nodes.ADD: "+",
    nodes.SUBTRACT: "-",
    nodes.MULTIPLY: "*",
    nodes.DIVIDE: "/",
    nodes.AT_MOST: "<=",
    nodes.AT_LEAST: ">=",
    nodes.EQUAL: "=",
    nodes.BETWEEN: "between",
    nodes.BLOCK: "block",
    **dict.fromkeys((nodes.IF, nodes.IF_CLASS, nodes.IF_ACTION), "if"),
}

_NAME = re.compile(r"[^\W\d]\w*")
_RESERVED = {"add", "between", "block", "days", "inf", "nan", "output"}
_EPOCH = date(1970, 1, 1)
_DATED = range((date.min - _EPOCH).days, (date.max - _EPOCH).days + 1)


def number(value: float) -> str:
    """The fewest digits that read back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


class Writer:
    def __init__(self, features: list[Feature], classes: list[str]) -> None:
        self._features, self._classes = features, classes

    def text(self, expression: Expression) -> str:
        op, parts = expression.op, expression.parts
        if not parts:
            return self._terminal(expression)
        if op == nodes.ADD:
            first, *rest = (self._operand(part, part.op == nodes.ADD) for part in parts)
            return first + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in rest)
        if op in (nodes.MULTIPLY, nodes.DIVIDE):
            left, right = parts
            is_single = right.op == nodes.IF or (not right.parts and right.weight == 1)
            return (
                f"{self._operand(left, left.op == nodes.ADD)} {SYMBOLS[op]} "
                f"{self._operand(right, not is_single)}"
            )
        texts = list(map(self.text, parts))
        if nodes.RETURNS[op] == nodes.BOOLEAN and parts[0][2:] == (parts[0].source, 1, 0):
            for place, part in enumerate(parts):
                if part.op == nodes.CONSTANT and parts[0].op == nodes.COLUMN:
                    texts[place] = self.value(parts[0].source, part.weight)
        if op in (nodes.AT_MOST, nodes.AT_LEAST, nodes.EQUAL):
            return f" {SYMBOLS[op]} ".join(texts)
        return f"{SYMBOLS[op]}({', '.join(texts)})"

    def paths(self, choice: Expression, tests: tuple[str, ...] = ()) -> Iterator[str]:
        """What leads to each class terminal, in prefix order."""
        if not choice.parts:
            yield " AND ".join(tests) or "always"
            return
        test, then, otherwise = choice.parts
        yield from self.paths(then, (*tests, self.text(test)))
        yield from self.paths(otherwise, (*tests, f"NOT ({self.text(test)})"))

    def value(self, column: int, value: float) -> str:
        """One that the column may take."""
        feature = self._features[column]
        if feature.labels is not None:
            label = feature.labels[int(value)]
            return label if feature.type == "number" else quoted(label)
        if feature.type == "date" and value.is_integer() and int(value) in _DATED:
            return f"days({_EPOCH + timedelta(value)})"
        return number(value)

    def _operand(self, expression: Expression, is_enclosed: bool) -> str:
        return f"({self.text(expression)})" if is_enclosed else self.text(expression)

    def _terminal(self, terminal: Expression) -> str:
        op, _, source, weight, offset = terminal
        if op == nodes.CONSTANT:
            return number(weight)
        if op in (nodes.LABEL, nodes.ADD_TO):
            label = quoted(self._classes[source])
            return label if op == nodes.LABEL else f"add({label}, {number(weight)})"
        feature = self._features[source]
        text = _name(feature.name)
        if op != nodes.COLUMN:
            text += f" {'in' if feature.type == 'number' else 'is'} {self.value(source, offset)}"
            text = f"[{text}]" if op == nodes.FLAG else text
        else:
            text = f"days({text})" if feature.type == "date" else text
            if offset:
                shift = self.value(source, offset)
                text = f"({text} + {shift[1:]})" if shift[0] == "-" else f"({text} - {shift})"
        return text if weight == 1 else f"{number(weight)} * {text}"


def _name(name: str) -> str:
    """Stricter than in a rule, since a hyphen or a leading digit would be read as arithmetic."""
    is_plain = _NAME.fullmatch(name) and name.lower() not in _RESERVED
    return quoted(name) if is_plain else json.dumps(name, ensure_ascii=False)
