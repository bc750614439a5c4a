"""Runs classifiers in this process, makes small tables for them, and reads rules as a user does."""

import json
import re
from datetime import date, datetime
from itertools import product

import pyarrow as pa
from hypothesis import strategies as st

from filone.data.input import Input
from filone.data.labelled import LABELLED
from filone.mining.catalogue import CATALOGUE
from filone.mining.classification.evaluation import Evaluation
from filone.mining.classification.job import classify
from filone.mining.context import Context
from filone.mining.memory import MemorySource
from filone.threads import Threads

TREE = CATALOGUE["decision_tree"]
NO_EVALUATION = {"method": "none"}

_STRANGERS = {pa.float64(): [0.15, -1e9], pa.string(): ["new"], pa.bool_(): [True, False]}
_THREADS = {count: Threads(count) for count in (1, 2, 3)}


def evaluate(classifier, table, evaluation, *, input=None, seed=0, threads=1, test=None, warn=None):
    """The target is `y`, and every other column is used."""
    columns = [name for name in table.column_names if name != "y"]
    spec = Input(columns=columns, target="y", **input or {})
    context = Context(seed=seed, threads=_THREADS[threads], warn=warn or (lambda _: None))
    source = MemorySource(LABELLED, table, spec, {"test": test})
    return classify(source, classifier, context, Evaluation(**evaluation))


def fit(table, *, evaluation=NO_EVALUATION, input=None, seed=0, threads=1, **params):
    options = {"input": input, "seed": seed, "threads": threads}
    return evaluate(TREE.params(**params), table, evaluation, **options)


def predict(result, table, entry=TREE):
    return entry.predictor(result.model.learned, result.tables)(table, 1).to_pylist()


@st.composite
def labelled_tables(draw, gaps=True, most_rows=40):
    """Few distinct values, so that ties, constant columns and contradictions are common."""
    rows = draw(st.integers(1, most_rows))

    def cells(values, kind, may_lack=gaps):
        pool = values[: draw(st.integers(1, len(values)))]
        pool += [None] * (may_lack and draw(st.booleans()))
        return pa.array(draw(st.lists(st.sampled_from(pool), min_size=rows, max_size=rows)), kind)

    kinds = [
        ([0.1, 0.2, -3.0, 7.5, 1e-300, 1e300, 0.30000000000000004, 0.3], pa.float64()),
        (["a", "b c", 'd"', "missing", "e, f", "g} AND h"], pa.string()),
        ([True, False], pa.bool_()),
    ]
    chosen = draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=3))
    columns = {f"x {number}": cells(*kind) for number, kind in enumerate(chosen)}
    return pa.table(columns | {"y": cells(["p", "q", "r", "s"], pa.string(), may_lack=False)})


def probes_for(table):
    """Up to 100 rows that mix the table's values, gaps and values that it lacks."""
    features = table.drop_columns("y")
    choices = [dict.fromkeys([*c.to_pylist(), None, *_STRANGERS[c.type]]) for c in features.columns]
    rows = [dict(zip(features.column_names, row, strict=True)) for row in product(*choices)]
    return pa.Table.from_pylist(rows[:: len(rows) // 100 + 1], features.schema)


def meets(row, condition):
    """By an entry of a rule's `conditions`."""
    value = row[condition["column"]]
    if value is None:
        return condition["missing"]
    if condition["in"] is not None:
        return spelled(value) in condition["in"]
    if condition["not_in"] is not None:
        return spelled(value) not in condition["not_in"]
    above, at_most = condition["above"], condition["at_most"]
    inside = (above is None or value > above) and (at_most is None or value <= at_most)
    return inside != condition.get("outside", False)


def spelled(value):
    return str(value).lower() if isinstance(value, bool) else value


_WORD = r'"(?:[^"\\]|\\.)*"|[\w.+\-/%:]+'
_TOKEN = re.compile(rf"[\[(][^ ,]+,[^ )]+\)|{_WORD}|<=|!=|[<>=]")


def first_rule_met(texts, row, training=None):
    """With `training`, as in a tree: a kind of value that it never showed meets every condition."""
    for text in texts:
        if covers(text, row, training):
            return text, _unquoted(_TOKEN.findall(text)[-1])
    raise AssertionError(f"no rule covers {row}")


def covers(text, row, training=None):
    parts = " \0 ".join(_TOKEN.findall(text)[1:-4]).split(" \0 AND \0 ")
    return all(_holds(part.split(" \0 "), row, training) for part in parts)


def _unquoted(token):
    return json.loads(token) if token.startswith('"') else token


def _holds(tokens, row, training):
    if tokens == ["always"]:
        return True
    if tokens[3:4] == ["or"] and tokens[4] != "missing":
        return _holds(tokens[:3], row, training) or _holds(tokens[4:], row, training)
    or_missing = tokens[-2:] == ["or", "missing"]
    tokens = tokens[:-2] if or_missing else tokens
    low, tokens = (tokens[0], tokens[2:]) if tokens[1] == "<" else (None, tokens)
    name, operator, *operands = tokens
    value, seen = row[_unquoted(name)], training and training[_unquoted(name)]
    if seen and (value is None or isinstance(value, str | bool)) and value not in seen:
        return True
    if value is None or operator == "is":
        return (value is None) == ((or_missing and value is None) or operands == ["missing"])
    if operator in ("<=", ">"):
        read = float
        if isinstance(value, date):
            read, value = datetime.fromisoformat, datetime.fromisoformat(value.isoformat())
        above_low = low is None or value > read(low)
        return above_low and (value <= read(operands[0])) == (operator == "<=")
    listed = operands[1:] if operator == "not" else operands
    if isinstance(value, str | bool):
        found = spelled(value) in map(_unquoted, listed)
    else:
        bounds = [map(float, interval[1:-1].split(",")) for interval in listed]
        found = any(start <= value < stop for start, stop in bounds)
    return found == (operator in ("=", "in"))
