"""Programs' operators, interpreter, losses and simplifier, each against plain Python."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from filone.data.features import Feature
from filone.mining.evolution.programs import breeding, losses, nodes, tuning
from filone.mining.evolution.programs.expression import Expression, constant, flattened, parsed
from filone.mining.evolution.programs.focus import Focus
from filone.mining.evolution.programs.growing import Grammar
from filone.mining.evolution.programs.interpreter import Registers, evaluate
from filone.mining.evolution.programs.judge import ERROR_WORTH, ERRORS, LOG_LOSS, SLOT_ERRORS, Judge
from filone.mining.evolution.programs.newton import STRIP, Newton, add_curvature, solve
from filone.mining.evolution.programs.rows import sample, search_rows
from filone.mining.evolution.programs.search import Habits, Programs, programs_of
from filone.mining.evolution.programs.seeding import climb, first_rung
from filone.mining.evolution.programs.simplify import simplified, uncentred
from filone.mining.evolution.programs.tiles import TILE, tiled
from filone.mining.evolution.programs.wording import Writer
from filone.threads import Threads
from tests.support.formulas import Reader

ROWS, CLASSES = 150, 3  # more than a tile
RANDOM = np.random.default_rng(0)
# Quarters, which float32 holds exactly, and which often tie. The last column is a category.
VALUES = np.vstack([RANDOM.integers(-8, 9, (3, ROWS)) / 4, RANDOM.integers(3, size=ROWS)])
LABELS = RANDOM.integers(CLASSES, size=ROWS).astype(np.int32)
BOUNDS = np.array([[-np.inf, 0.5], [0.5, 1.5], [1.5, np.inf]])
SIGNS = np.array([[-np.inf, 0], [0, np.inf]])
TILES = tiled(VALUES, np.float64)

roots = st.sampled_from([nodes.NUMBER, nodes.CLASS, nodes.ACTION])
seeds = st.integers(0, 2**32)


def rows_from(values, labels, bounds):
    return search_rows(tiled(values, np.float32), labels, np.ones(len(labels)), bounds)


def grammar_of(root, rows, max_depth=17):
    columns = np.arange(4)
    drawn = rows.columns, np.arange(rows.number)
    return Grammar(root, max_depth, *drawn, columns, columns == 3, np.ones(4), np.arange(CLASSES))


def species(root, max_size=40, max_depth=17, measure=ERRORS):
    judge = Judge(rows_from(VALUES, LABELS, BOUNDS), root, measure, CLASSES, 0.0)
    grammar = grammar_of(root, judge.rows, max_depth)
    habits = Habits(max_size, min(6, max_depth), 0.8, 0.0)
    return Programs(judge, grammar, habits, first_rung(max_size)[:0], Threads())


def lineage(kind, seed, count=12, generations=6):
    random = np.random.default_rng(seed)
    families = [kind.create(count, random)]
    for _ in range(generations):
        mothers, fathers = random.integers(count, size=count), random.integers(-1, count, count)
        families.append(kind.breed(families[-1], mothers, fathers, random))
    return families


def some_programs(root, seed):
    return [nodes.trimmed(program) for program in programs_of(lineage(species(root), seed)[-1])]


def depth_if_well_typed(program, kind, at=0):
    returns, *takes = nodes.SIGNATURES[program[at]["op"]]
    assert returns == kind
    end, depth = at + 1, 0
    for taken in takes:
        depth = max(depth, 1 + depth_if_well_typed(program, taken, end))
        end += program[end]["span"]
    assert end - at == program[at]["span"]
    return depth


def plainly(records, row):
    op, _, index, weight, offset = next(records)
    a, b, c, *_ = [plainly(records, row) for _ in nodes.SIGNATURES[op][1:]] + [None] * 3
    return {
        nodes.CONSTANT: lambda: weight,
        nodes.COLUMN: lambda: weight * (row[index] - offset),
        nodes.FLAG: lambda: weight if row[index] == offset else 0.0,
        nodes.IS: lambda: row[index] == offset,
        nodes.LABEL: lambda: index,
        nodes.ADD_TO: lambda: [(index, weight)],
        nodes.ADD: lambda: a + b,
        nodes.BLOCK: lambda: a + b,
        nodes.SUBTRACT: lambda: a - b,
        nodes.MULTIPLY: lambda: a * b,
        nodes.DIVIDE: lambda: a / b if b else 0.0,
        nodes.AT_MOST: lambda: a <= b,
        nodes.AT_LEAST: lambda: a >= b,
        nodes.EQUAL: lambda: a == b,
        nodes.BETWEEN: lambda: b <= a <= c,
    }.get(op, lambda: b if a else c)()


def plain_outputs(program):
    answers = [plainly(iter(program.tolist()), row) for row in VALUES.T.tolist()]
    if not isinstance(answers[0], list):
        return np.array([answers], float)
    return np.array(
        [[sum(v for k, v in a if k == label) for a in answers] for label in range(CLASSES)]
    )


def outputs(program, tiles=TILES):
    is_action = nodes.RETURNS[program[0]["op"]] == nodes.ACTION
    return evaluate(program, tiles, ROWS, CLASSES if is_action else 1)


@given(roots, seeds, st.integers(1, 60), st.integers(1, 8))
def test_every_offspring_is_legal(root, seed, max_size, max_depth):
    for family in lineage(species(root, max_size, max_depth), seed):
        for program in map(nodes.trimmed, programs_of(family)):
            assert depth_if_well_typed(program, root) <= max_depth
            assert len(program) <= max_size
            reads = program[np.isin(program["op"], [nodes.COLUMN, nodes.FLAG, nodes.IS])]
            assert ((reads["op"] == nodes.COLUMN) == (reads["index"] != 3)).all()


def test_every_operation_is_bred():
    roots = (nodes.NUMBER, nodes.CLASS, nodes.ACTION)
    bred = [p["op"] for root in roots for seed in range(5) for p in some_programs(root, seed)]
    assert set(np.concatenate(bred)) == set(nodes.SIGNATURES)


@settings(max_examples=12)
@given(roots, seeds)
def test_the_interpreter_equals_a_recursive_evaluator(root, seed):
    for program in some_programs(root, seed):
        np.testing.assert_array_equal(outputs(program), plain_outputs(program))


@settings(max_examples=40)
@given(roots, seeds)
def test_simplifying_keeps_the_meaning_and_adds_no_node(root, seed):
    # Off the thresholds, where the last digit would decide.
    jitter = np.random.default_rng(seed).normal(size=VALUES.shape) * [[0.1], [0.1], [0.1], [0]]
    tiles = tiled(VALUES + jitter, np.float64)
    for program in some_programs(root, seed):
        short = flattened(uncentred(simplified(parsed(program)), np.ones(4, bool)))
        assert len(short) <= len(program)
        depth_if_well_typed(short, root)
        np.testing.assert_allclose(outputs(short, tiles), outputs(program, tiles), 1e-6, 1e-9)


def column(index, weight=1.0, offset=0.0):
    return Expression(nodes.COLUMN, (), index, weight, offset)


def call(op, *parts):
    return Expression(op, parts)


FEATURES = [Feature(name=name, type="number") for name in ("a", "b-c", "2d")]
WRITER = Writer([*FEATURES, Feature(name="e", type="category", labels=["p", "q r", "is"])], [])


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (call(nodes.SUBTRACT, column(0, 2, 1), column(0, 2, 4)), "6"),
        (
            call(nodes.ADD, column(1), call(nodes.ADD, column(0, 2), column(1, -3))),
            '2 * a - 2 * "b-c"',
        ),
        (call(nodes.MULTIPLY, column(0, 2), column(2, 3, -1)), '6 * a * ("2d" + 1)'),
        (
            call(nodes.ADD, column(0, 6), call(nodes.MULTIPLY, column(0, 2), column(1, 1, 3))),
            '2 * a * "b-c"',
        ),
        (call(nodes.DIVIDE, column(0), constant(0)), "0"),
        (call(nodes.IF, call(nodes.AT_MOST, column(0), column(0)), column(0), column(1)), "a"),
        (
            call(
                nodes.IF, call(nodes.AT_MOST, column(0, -2, 1), constant(4)), column(0), constant(1)
            ),
            "if(a >= -1, a, 1)",
        ),
    ],
)
def test_simplified_text(expression, text):
    assert WRITER.text(simplified(expression)) == text


@settings(max_examples=20)
@given(seeds)
def test_text_computes_to_the_last_digit_what_the_interpreter_does(seed):
    rows = [
        {"a": a, "b-c": b, "2d": d, "e": ["p", "q r", "is"][int(e)]} for a, b, d, e in VALUES.T[:10]
    ]
    for program in some_programs(nodes.NUMBER, seed):
        short = flattened(simplified(parsed(program)))
        text = WRITER.text(parsed(short))
        assert [Reader(text, row, {}).whole() for row in rows] == outputs(short)[0, :10].tolist()


def in_eighths(family):
    """So that float32 computes most programs exactly."""
    programs_of(family)["weight"] = (programs_of(family)["weight"] * 8).round() / 8
    programs = list(map(nodes.trimmed, programs_of(family)))
    return [(n, outputs(p)) for n, p in enumerate(programs) if nodes.DIVIDE not in p["op"]]


def direct_errors(answers):
    if len(answers) > 1:
        return (answers.argmax(axis=0) != LABELS).sum()
    return ((answers[0] < BOUNDS[LABELS, 0]) | (answers[0] >= BOUNDS[LABELS, 1])).sum()


def direct_slot_errors(answers):
    slots, half = np.floor(answers[0] + 0.5).clip(-250, 250), ROWS // 2
    filled = sorted(set(slots[:half]))
    owners = {slot: np.bincount(LABELS[:half][slots[:half] == slot]).argmax() for slot in filled}
    said = [owners[min(filled, key=lambda near: abs(near - slot))] for slot in slots[half:]]
    return 2 * (said != LABELS[half:]).sum() + np.count_nonzero(np.diff(list(owners.values())))


@pytest.mark.parametrize(
    ("root", "measure", "direct"),
    [
        (nodes.NUMBER, ERRORS, direct_errors),
        (nodes.CLASS, ERRORS, direct_errors),
        (nodes.ACTION, ERRORS, direct_errors),
        (nodes.NUMBER, SLOT_ERRORS, direct_slot_errors),
    ],
)
def test_errors_equal_a_direct_count(root, measure, direct):
    kind = species(root, max_size=15, measure=measure)
    family = lineage(kind, 0, count=100)[-1]
    numbers, answers = zip(*in_eighths(family), strict=True)
    counted = -kind.score(family).fitness[list(numbers)] * ROWS / ERROR_WORTH
    assert counted == pytest.approx(list(map(direct, answers)))


def test_the_log_loss_is_within_a_fiftieth_of_the_true_one():
    family = lineage(species(nodes.NUMBER, max_size=15), 0, count=100)[-1]
    rows, registers = (
        rows_from(VALUES, LABELS, BOUNDS),
        Registers.of(15, 1, np.float32),
    )
    for number, (answer,) in in_eighths(family):
        miss = np.maximum(BOUNDS[LABELS, 0] - answer, answer - BOUNDS[LABELS, 1])
        true = np.logaddexp(0, miss).mean()
        assert losses.log_loss(
            programs_of(family)[number], rows._replace(doubt=0.0, caution=0.0), registers
        ) / ROWS == pytest.approx(true, abs=0.02)


@pytest.mark.parametrize(("root", "measure"), [(nodes.NUMBER, LOG_LOSS), (nodes.CLASS, ERRORS)])
def test_tuning_never_makes_a_program_worse(root, measure):
    programs = programs_of(lineage(species(root), 1, count=200)[-1])
    judge = Judge(rows_from(VALUES, LABELS, BOUNDS), root, measure, CLASSES, 1.0)
    before, after = judge.costs(programs), judge.costs(programs, 2)
    assert (after <= before).all() and (after < before).mean() > 0.7
    assert judge.costs(programs) == pytest.approx(after)


@pytest.mark.parametrize("count", [1, 5, 16, 39])
def test_a_newton_step_equals_numpys(count):
    random, newton = np.random.default_rng(count), Newton.of(count, 1)
    newton.slopes[:], newton.step[:] = random.normal(size=newton.slopes.shape), 1.0
    used = newton.slopes[:count, : STRIP - 1].reshape(count, (STRIP - 1) * TILE).astype(float)
    expected = np.linalg.solve(used @ used.T, np.ones(count))
    add_curvature(newton.slopes, count, STRIP - 1, newton.curvature)
    assert solve(newton.curvature, newton.step, count) == pytest.approx(expected.sum() / 2, 1e-3)
    assert newton.step[:count] == pytest.approx(expected, 1e-3)


def test_tuned_evidence_finds_each_classs_log_odds():
    additions = [Expression(nodes.ADD_TO, (), label, 0.5) for label in range(CLASSES)]
    programs = flattened(call(nodes.BLOCK, *additions))[None]
    labels = np.repeat(np.arange(CLASSES, dtype=np.int32), [1000, 3000, 6000])
    rows = rows_from(np.zeros((1, len(labels))), labels, np.zeros((CLASSES, 2)))
    Judge(rows, nodes.ACTION, LOG_LOSS, CLASSES, 0.0).costs(programs, 4)
    shares = np.array([0.1, 0.3, 0.6])
    assert programs["weight"][0, -CLASSES:] == pytest.approx(np.log(shares / (1 - shares)), abs=0.1)


@pytest.mark.parametrize(
    ("shape", "terms"),
    [
        (lambda x, y: call(nodes.SUBTRACT, x, y), lambda x, y: (x, -y)),
        (lambda x, y: call(nodes.MULTIPLY, x, y), lambda x, y: (x * y, x, y)),
        (lambda x, y: call(nodes.DIVIDE, x, call(nodes.ADD, y, y)), lambda x, y: (x / y, 1 / y)),
        (
            lambda x, y: call(nodes.IF, call(nodes.AT_MOST, column(0), constant(0)), x, y),
            lambda x, y: (x * (x <= 0), y * (x > 0)),
        ),
    ],
)
def test_tuning_finds_what_logistic_regression_does(shape, terms):
    random = np.random.default_rng(0)
    values = np.array([random.normal(size=2000), random.uniform(0.5, 2, 2000)])
    design = np.transpose(terms(*values))
    labels = (design.sum(axis=1) - 0.5 > random.logistic(size=2000)).astype(np.int32)
    program = flattened(call(nodes.ADD, shape(column(0, 0.1), column(1, 0.3)), constant(1)))
    rows = rows_from(values, labels, SIGNS)
    room = Registers.of(len(program), 1, np.float32), Newton.of(len(program), 1)
    tuning.tune(program, rows, *room, 20)
    theirs = LogisticRegression(C=100).fit(design, labels).decision_function(design)
    ours = evaluate(program, tiled(values, np.float64), 2000)[0]
    assert np.abs(ours - theirs).mean() < 0.05


def test_shortenings_drop_each_part_in_turn():
    program = flattened(call(nodes.ADD, column(0), call(nodes.MULTIPLY, column(0, 2), constant(3))))
    texts = [WRITER.text(parsed(shorter)) for shorter in breeding.shortenings(program, 10)]
    assert texts == ["a", "2 * a * (3)", "a + 2 * a", "a + 3"]


def test_empty_slots_copy_the_nearest():
    labels = np.array([-1, 2, -1, -1, -1, 0, -1, -1, 1, -1])
    losses.fill_slots(labels)
    assert labels.tolist() == [2, 2, 2, 2, 0, 0, 0, 1, 1, 1]


@given(st.lists(st.integers(0, 60), min_size=1, max_size=5).filter(any), st.integers(5, 200))
def test_a_sample_thins_only_the_commonest_classes(counts, most):
    labels = np.repeat(np.arange(len(counts)), counts).astype(np.int32)
    rows, weights = sample(labels, most, np.random.default_rng(0))
    assert len(set(rows)) == len(rows) and min(most - 4, len(labels)) <= len(rows) <= most
    assert np.bincount(labels[rows], weights, len(counts)) == pytest.approx(counts)
    taken = np.bincount(labels[rows], minlength=len(counts))
    assert (taken == np.minimum(counts, taken.max())).all()


def planted_sum(rows):
    random = np.random.default_rng(0)
    values = np.vstack([random.normal(size=(3, rows)), random.integers(3, size=rows)])
    odds = 2 * values[0] * values[1] + 3 * (values[3] == 1) - 4
    labels = (odds > random.logistic(size=rows)).astype(np.int32)
    return (
        values,
        labels,
        odds,
        Judge(rows_from(values, labels, SIGNS), nodes.NUMBER, LOG_LOSS, 2, 1.0),
    )


def test_seeds_find_a_planted_sum_and_no_more():
    values, _, odds, judge = planted_sum(5000)
    grammar, random = grammar_of(nodes.NUMBER, judge.rows), np.random.default_rng(0)
    best = nodes.trimmed(climb(first_rung(50), 50, judge, grammar, random)[0])
    assert nodes.columns_read(best).tolist() == [0, 1, 3] and len(best) < 15
    assert np.abs(evaluate(best, tiled(values, np.float64), 5000)[0] - odds).mean() < 0.3


@settings(max_examples=20)
@given(seeds, st.integers(1, 20), st.integers(1, 4))
def test_every_seed_is_legal(seed, max_size, max_depth):
    judge = planted_sum(ROWS)[-1]._replace(price=0.0)
    grammar, random = grammar_of(nodes.NUMBER, judge.rows, max_depth), np.random.default_rng(seed)
    for program in climb(first_rung(max_size), max_size, judge, grammar, random):
        assert depth_if_well_typed(nodes.trimmed(program), nodes.NUMBER) <= max_depth


def test_a_focused_sample_favours_hard_rows_and_stands_for_all():
    _, labels, odds, judge = planted_sum(20_000)
    program = flattened(
        call(
            nodes.ADD,
            call(nodes.MULTIPLY, column(0, 2), column(1)),
            Expression(nodes.FLAG, (), 3, 3, 1),
            constant(-4),
        )
    )
    is_missed, estimates = (odds > 0) != labels, []
    for random in map(np.random.default_rng, range(40)):
        focus = Focus.of(judge, labels, labels, np.ones(20_000), SIGNS, random).led_by(program)
        rows, weights = focus.chosen(500)
        assert len(rows) == 500 and set(rows) < set(focus.chosen(2000)[0])
        assert is_missed[rows].mean() > 2 * is_missed.mean()
        estimates.append([weights.sum(), weights @ labels[rows], weights @ is_missed[rows]])
    assert np.mean(estimates, 0) == pytest.approx([20_000, labels.sum(), is_missed.sum()], 0.04)
