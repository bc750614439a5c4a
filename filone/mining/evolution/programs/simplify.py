"""Algebra that leaves a program's meaning as it is, up to rounding, and never adds a node."""

import operator
from collections.abc import Callable

from filone.arrays import Bools
from filone.mining.evolution.programs import nodes
from filone.mining.evolution.programs.expression import Expression, constant

TRUTHS: dict[int, Callable[..., bool]] = {
    nodes.AT_MOST: operator.le,
    nodes.AT_LEAST: operator.ge,
    nodes.EQUAL: operator.eq,
    nodes.BETWEEN: lambda value, low, high: low <= value <= high,
}
_MIRRORS = {nodes.AT_MOST: nodes.AT_LEAST, nodes.AT_LEAST: nodes.AT_MOST, nodes.EQUAL: nodes.EQUAL}
_TERMS = (nodes.COLUMN, nodes.FLAG)
_ZERO = constant(0)


def simplified(expression: Expression) -> Expression:
    op, parts = expression.op, tuple(map(simplified, expression.parts))
    if op in _TERMS and not expression.weight:
        return _ZERO
    if op in TRUTHS and all(part.op == nodes.CONSTANT for part in parts):
        # A truth is a constant only on its way up to the IF that it decides.
        return constant(TRUTHS[op](*(part.weight for part in parts)))
    return _RULES[op](op, *parts) if parts else expression


def scaled(number: Expression, factor: float) -> Expression:
    if not number.parts:
        weight = number.weight * factor
        return number._replace(weight=weight) if weight else _ZERO
    places = {nodes.ADD: range(len(number.parts)), nodes.IF: (1, 2)}.get(number.op, (0,))
    parts = (scaled(part, factor) if n in places else part for n, part in enumerate(number.parts))
    return number._replace(parts=tuple(parts))


def uncentred(expression: Expression, is_near_zero: Bools) -> Expression:
    """Moves columns' offsets into a constant that is already beside them.

    Not so for a column far from zero, which would then take many digits.
    """
    op, parts = expression.op, tuple(uncentred(part, is_near_zero) for part in expression.parts)
    if op == nodes.ADD and parts[-1].op == nodes.CONSTANT:
        terms, shift = _without_offsets(parts[:-1], is_near_zero)
        last = constant(parts[-1].weight + shift)
        return _gathered(op, [*terms] + [last] * (last != _ZERO))
    if op in _MIRRORS and parts[0].op == nodes.ADD and parts[1].op == nodes.CONSTANT:
        terms, shift = _without_offsets(parts[0].parts, is_near_zero)
        parts = (Expression(nodes.ADD, terms), constant(parts[1].weight - shift))
    return expression._replace(parts=parts)


def _without_offsets(
    terms: tuple[Expression, ...], is_near_zero: Bools
) -> tuple[tuple[Expression, ...], float]:
    moved = [term for term in terms if term.op == nodes.COLUMN and is_near_zero[term.source]]
    kept = tuple(term._replace(offset=0.0) if term in moved else term for term in terms)
    return kept, -sum(term.weight * term.offset for term in moved)


def _spread(op: int, parts: tuple[Expression, ...]) -> list[Expression]:
    return [each for part in parts for each in (part.parts if part.op == op else (part,))]


def _gathered(op: int, parts: list[Expression]) -> Expression:
    return Expression(op, tuple(parts)) if len(parts) > 1 else parts[0]


def _sum(op: int, *parts: Expression) -> Expression:
    """One term for each column or category, then whatever else, then the constant."""
    parts = (parts[0], scaled(parts[1], -1)) if op == nodes.SUBTRACT else parts
    terms: dict[tuple[int, float], Expression] = {}
    others, shift = [], 0.0
    for part in _spread(nodes.ADD, parts):
        key = part.source, part.offset if part.op == nodes.FLAG else -1
        if part.op == nodes.CONSTANT:
            shift += part.weight
        elif part.op not in _TERMS:
            others.append(part)
        elif (twin := terms.pop(key, None)) is None:
            terms[key] = part
        elif weight := twin.weight + part.weight:
            offset = twin.offset + (part.offset - twin.offset) * (part.weight / weight)
            terms[key] = twin._replace(weight=weight, offset=offset)
        else:
            shift += twin.weight * (part.offset - twin.offset)
    for place, other in enumerate(others):
        if other.op == nodes.MULTIPLY and all(part.op == nodes.COLUMN for part in other.parts):
            others[place], rest = _absorbing(other, terms)
            shift += rest
    addends = [terms[key] for key in sorted(terms)] + others
    if len(addends) == 1 and (term := addends[0]).op == nodes.COLUMN:
        return term._replace(offset=term.offset - shift / term.weight)
    return _gathered(nodes.ADD, addends + [constant(shift)] * (bool(shift) or not addends))


def _absorbing(
    product: Expression, terms: dict[tuple[int, float], Expression]
) -> tuple[Expression, float]:
    """Takes in the terms of its two columns, as a(x − p) + (x − p)y is (x − p)(y + a).

    Returns the constant that is left over, too.
    """
    factors, rest = list(product.parts), 0.0
    weight = factors[0].weight * factors[1].weight
    for own, other in ((0, 1), (1, 0)):
        key = factors[own].source, -1
        if key in terms and 1e-12 < abs(weight) < 1e12:
            term = terms.pop(key)
            offset = factors[other].offset - term.weight / weight
            factors[other] = factors[other]._replace(offset=offset)
            rest += term.weight * (factors[own].offset - term.offset)
    return product._replace(parts=tuple(factors)), rest


def _product(op: int, left: Expression, right: Expression) -> Expression:
    """Or a quotient. Its weights are gathered at the front."""
    if op == nodes.MULTIPLY and left.op == nodes.CONSTANT:
        left, right = right, left
    if _ZERO in (left, right):
        return _ZERO
    if right.parts:
        return Expression(op, (left, right))
    factor = right.weight if op == nodes.MULTIPLY else 1 / right.weight
    if right.op == nodes.CONSTANT:
        return scaled(left, factor)
    if not 1e-12 < abs(factor) < 1e12:  # the weights of such units could not be multiplied
        return Expression(op, (left, right))
    return Expression(op, (scaled(left, factor), right._replace(weight=1.0)))


def _comparison(op: int, left: Expression, right: Expression) -> Expression:
    gap = _sum(nodes.SUBTRACT, left, right)
    if gap.op == nodes.CONSTANT:
        return constant(TRUTHS[op](gap.weight, 0))
    if gap.op == nodes.COLUMN:
        sides = gap._replace(weight=1.0, offset=0.0), constant(gap.offset)
        return Expression(op if gap.weight > 0 else _MIRRORS[op], sides)
    if gap.op == nodes.ADD and gap.parts[-1].op == nodes.CONSTANT:
        *terms, shift = gap.parts
        return Expression(op, (_gathered(nodes.ADD, terms), scaled(shift, -1)))
    return Expression(op, (left, right))


def _between(op: int, value: Expression, low: Expression, high: Expression) -> Expression:
    if value.op != nodes.COLUMN or not low.op == high.op == nodes.CONSTANT:
        return Expression(op, (value, low, high))
    if low.weight > high.weight:
        return _ZERO
    ends = sorted(value.offset + end.weight / value.weight for end in (low, high))
    return Expression(op, (value._replace(weight=1.0, offset=0.0), *map(constant, ends)))


def _choice(op: int, test: Expression, then: Expression, otherwise: Expression) -> Expression:
    if test.op == nodes.CONSTANT or then == otherwise:
        return then if test.weight else otherwise
    return Expression(op, (test, then, otherwise))


def _block(op: int, *parts: Expression) -> Expression:
    actions, added = _spread(op, parts), dict[int, float]()
    for action in actions:
        if action.op == nodes.ADD_TO:
            added[action.source] = added.get(action.source, 0) + action.weight
    merged = [Expression(nodes.ADD_TO, (), *addition) for addition in sorted(added.items())]
    return _gathered(op, merged + [action for action in actions if action.parts])


_RULES: dict[int, Callable[..., Expression]] = {
    **dict.fromkeys((nodes.ADD, nodes.SUBTRACT), _sum),
    **dict.fromkeys((nodes.MULTIPLY, nodes.DIVIDE), _product),
    **dict.fromkeys(_MIRRORS, _comparison),
    **dict.fromkeys((nodes.IF, nodes.IF_CLASS, nodes.IF_ACTION), _choice),
    nodes.BETWEEN: _between,
    nodes.BLOCK: _block,
}
