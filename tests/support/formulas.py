"""Reads `gp_classifier`'s printed model as its manual says to, sharing no code with it."""

import json
import re
from datetime import date, datetime, timedelta

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|(?<= in )[\[(][^ ,]+,[^ )]+\)|[()\[\],]|[^\s()\[\],]+')
_NUMBER = re.compile(r"-?(\d.*|inf|nan)")
_COMPARISONS = {
    "<": float.__lt__,
    "<=": float.__le__,
    ">=": float.__ge__,
    "=": float.__eq__,
}


def follow(formula, fills, row):
    """The text of the first rule that the row meets, and its class."""
    lines, output = formula.split("\n"), None
    if lines[0].startswith("output = "):
        output = Reader(lines.pop(0).removeprefix("output = "), row, fills).whole()
    if isinstance(output, list):
        evidence = {Reader(line, row, fills).conclusion(): 0.0 for line in lines}
        for label, amount in output:
            evidence[label] += amount
        output = max(evidence, key=evidence.get)
    for line in lines:
        reader = Reader(line, row, fills, output)
        if reader.take() == "OTHERWISE" or reader.conjunction():
            return line, reader.conclusion()
    raise AssertionError(f"no rule covers {row}")


def unquoted(token):
    return json.loads(token) if token.startswith('"') else token


def days(moment):
    elapsed = datetime.fromisoformat(moment.isoformat()) - datetime(1970, 1, 1)
    return float(elapsed // timedelta(microseconds=1)) / 86_400_000_000


class Reader:
    def __init__(self, text, row, fills, output=None):
        self.tokens, self.row, self.fills, self.output = _TOKEN.findall(text), row, fills, output

    def take(self, *expected):
        token = self.tokens.pop(0)
        assert not expected or token in expected, (token, expected)
        return token

    def skips(self, *tokens):
        return self.take() if self.tokens and self.tokens[0] in tokens else None

    def whole(self):
        value = self.comparison()
        assert not self.tokens
        return value

    def conclusion(self):
        return unquoted(self.tokens[-1])

    def conjunction(self):
        truths = []
        while not truths or self.take("AND", "THEN") == "AND":
            is_negated = bool(self.skips("NOT"))
            truths.append(self.comparison() != is_negated)
        return all(truths)

    def comparison(self):
        if self.tokens[1:2] in (["is"], ["in"], ["favours"]):
            return self.membership(*(self.take() for _ in range(3)))
        left, truths = self.sum(), []
        while sign := self.skips(*_COMPARISONS):
            right = self.sum()
            truths.append(_COMPARISONS[sign](left, right))
            left = right
        return all(truths) if truths else left

    def membership(self, name, relation, label):
        if relation == "favours":
            return self.output == unquoted(label)
        value = self.row[unquoted(name)]
        if value is None:
            return self.fills[unquoted(name)] == label
        if relation == "in":
            low, high = map(float, label[1:-1].split(","))
            return low <= value < high
        return (json.dumps(value) if isinstance(value, bool) else value) == unquoted(label)

    def sum(self):
        value = self.product()
        while sign := self.skips("+", "-"):
            value = value + self.product() if sign == "+" else value - self.product()
        return value

    def product(self):
        value = self.atom()
        while sign := self.skips("*", "/"):
            other = self.atom()
            value = value * other if sign == "*" else value / other if other else 0.0
        return value

    def atom(self):
        token = self.take()
        if token in ("(", "["):
            value = self.comparison()
            self.take(")" if token == "(" else "]")
            return value if token == "(" else float(value)
        if self.skips("("):
            value = self.call(token)
            self.take(")")
            return value
        if token in ("always", "output"):
            return token == "always" or self.output
        return float(token) if _NUMBER.fullmatch(token) else self.cell(unquoted(token))

    def cell(self, name):
        value = self.row[name]
        if value is None:
            return Reader(self.fills[name], {}, {}).whole()
        return days(value) if isinstance(value, date) else float(value)

    def call(self, name):
        if name == "days":
            token = self.take()
            return (
                days(date.fromisoformat(token))
                if token[0].isdigit()
                else self.cell(unquoted(token))
            )
        if name == "add":
            label, _ = unquoted(self.take()), self.take(",")
            return [(label, float(self.take()))]
        arguments = [self.comparison()]
        while self.skips(","):
            arguments.append(self.comparison())
        if name == "if":
            return arguments[1] if arguments[0] else arguments[2]
        if name == "between":
            return arguments[1] <= arguments[0] <= arguments[2]
        assert name == "block"
        return [addition for additions in arguments for addition in additions]
