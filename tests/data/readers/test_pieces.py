"""What a file is read as never depends on where its pieces and blocks end."""

import json
import re
from io import BytesIO

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from filone.data.readers import (
    arff,
    json_columns,
    json_outline,
    json_rows,
    plain,
    sheet,
    stored,
    table,
    text,
)
from filone.errors import InvalidError

VALUES = [
    *(None, True, 7, -3, 2.0, 2.725, 0.5, 1e-7, 1e15, 1e17, 10**15, 2**53 + 1, 2**64),
    *(float("nan"), float("inf"), "", "a", "NA", "US", "007", "1,5", "1,234", "2.725", 'é"\n'),
    *([], ["a", "b"], [1, 2], [1, 2.5], [2.725, "1,5"], [None], [[1]], [{"x": 1}], [{"y": 2.5}]),
    *({}, {"x": 1}, {"y": "a", "x": 2.5}, {"x": {"z": None}}),
]
CELLS = [
    *("", "NA", "US", "-", "7", " 7", "007", "00.5", " 00.5", "2.725", "0.5", '"1,5"', '"a,b"'),
    *("a", "b", "\u2003a", '"b\nc"', "true", "2024-01-31", "01/02/2024", "31/01/2024", "?", "1 2"),
]


def runs_of(values, longest=6):
    """A few values, each several times over, so that pieces differ in what they hold."""
    runs = st.lists(st.tuples(values, st.integers(1, longest)), min_size=1, max_size=4)
    return runs.map(lambda runs: [value for value, count in runs for _ in range(count)])


def outcome(read, content, size, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "SAMPLE_ROWS", 4)
        if size:
            for module in (plain, json_outline, json_rows):
                patch.setattr(module, "PIECE_BYTES", size)
            for module in (arff, json_columns, sheet, stored):
                patch.setattr(module, "BLOCK_CELLS", size // 8)
            patch.setattr(plain, "COLUMN_BYTES", 0)
            patch.setattr(text.line_blocks, "__defaults__", (size,))
        try:
            return read(content, **options)
        except InvalidError as error:
            return str(error)


def assert_same_in_any_pieces(read, content, sizes=(16, 70), **options):
    whole = outcome(read, content, None, **options)
    for size in sizes:
        assert outcome(read, content, size, **options) == whole
    return whole


def as_json(rows, lines):
    return "\n".join(map(json.dumps, rows)) if lines else json.dumps(rows)


@settings(max_examples=40)
@given(runs_of(st.sampled_from(VALUES), 3), st.booleans(), st.sampled_from([None, "table"]))
@example([1, 1, 2.0, 2.0], True, None)
@example([{"x": 1}, {"x": 1}, 7, 7], True, None)
@example(["a", "a", ["b"], ["b"], ["b"]], True, None)
@example([[{"x": 1}], [{"y": 2.5}], [1, 2.5], [1]], True, "table")
def test_json_records(read, values, lines, kind):
    rows = [{"a": value, "n": n} for n, value in enumerate(values)]
    assert_same_in_any_pieces(read, as_json(rows, lines), kind=kind)


@settings(max_examples=15)
@given(runs_of(st.lists(st.sampled_from(VALUES[:26]), min_size=2, max_size=2)), st.booleans())
def test_json_arrays(read, rows, lines):
    assert_same_in_any_pieces(read, as_json([["p", "q"], *rows], lines))


@pytest.mark.parametrize(
    ("content", "place"),
    [
        ("[" + '{"é": 1}, ' * 9 + '{"a": }]', "Line 1 .* column 98"),
        ('{"a": 1}\n' * 9 + '{"a": 1,\n"b": 2}\n', "Line 10 .* column 8"),
    ],
)
def test_a_fault_in_json_is_found_in_one_place(read, content, place):
    assert re.match(place, assert_same_in_any_pieces(read, content))


def test_json_keys_keep_their_order(read):
    many = {f"k{n * 7 % 40}": n for n in range(40)}
    rows = [{"a": {"x": 1}, "b": 1}, {"c": 1, "a": {"y": 1}}, many]
    found = assert_same_in_any_pieces(read, as_json(rows, lines=True))
    assert list(found.columns) == ["a.x", "a.y", "b", "c", *many]


@pytest.mark.parametrize("form", ["records", "lines", "arrays"])
@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ([2.725, 3.125, 4.5, "1,5", "1.000"], {}, [2.725, 3.125, 4.5, 1.5, 1000]),
        ([2.725, 3.125, "1,234"], {"decimal": "comma"}, [2.725, 3.125, 1.234]),
        ([2.725, 3.125, "1,234"], {"decimal": "point"}, [2.725, 3.125, 1234]),
        ([2.725, -9.5, "1,5"], {"missing": ["-9.5"]}, [2.725, None, 1.5]),
        ([2.725, "1,5", "x", "y", "z"], {}, ["2.725", "1,5", "x", "y", "z"]),
    ],
)
def test_a_json_number_keeps_its_value_among_texts(read, form, cells, options, expected):
    rows = [{"a": cell, "n": n} for n, cell in enumerate(cells)]
    if form == "arrays":
        rows = [["a", "n"], *(list(row.values()) for row in rows)]
    content = as_json(rows, form == "lines")
    found = assert_same_in_any_pieces(read, content, kind="table", **options)
    assert found.columns["a"] == expected
    assert found.reading.missing == options.get("missing", [])


@settings(max_examples=40)
@given(
    runs_of(st.tuples(st.sampled_from(CELLS), st.sampled_from(CELLS))),
    st.sampled_from(["csv", "spaced", "baskets", "arff"]),
)
@example([("7", "a")] * 6 + [("a", "7")] * 6, "csv")
@example([("0.5", "a")] * 9 + [(" 00.5", "a")] * 9, "csv")
@example([("\u2003a", "b")] * 6 + [('"a,b"', "b")], "baskets")
def test_lines_of_text(read, rows, form):
    head, delimiter, options = {
        "csv": ("p,q\n", ",", {"format": "csv", "header": True, "delimiter": "comma"}),
        "spaced": ("p q\n", " ", {"format": "csv", "header": True, "delimiter": "space"}),
        "baskets": ("", ",", {"format": "baskets", "delimiter": "comma"}),
        "arff": ("@relation r\n@attribute p string\n@attribute q date\n@data\n", ",", {}),
    }[form]
    lines = "".join(delimiter.join(row) + "\n" for row in rows)
    assert_same_in_any_pieces(read, head + lines, (16, 160), **options)


def test_arff_has_one_delimiter(read):
    head = "@relation r\n@attribute p real\n@attribute q real\n@data\n"
    assert "Line 9 " in assert_same_in_any_pieces(read, head + "1,2\n" * 4 + "1 2\n" * 8)


def test_lists_in_cells_are_told_from_the_same_rows(read):
    lines = "".join(f"{n},milk\n" for n in range(30)) + '30,"tea,milk"\n31,"milk,tea"\n' * 20
    found = assert_same_in_any_pieces(read, "TID,Items\n" + lines, (160,))
    assert found.baskets[29:31] == [["milk"], ["tea", "milk"]]


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_bytes_are_text_in_every_row_or_in_none(read, form):
    rows, file = pa.table({"raw": [b"a"] * 8 + [b"\xff"], "text": [b"a"] * 9}), BytesIO()
    with (pq.ParquetWriter if form == "parquet" else pa.ipc.new_file)(file, rows.schema) as writer:
        writer.write_table(rows)
    found = assert_same_in_any_pieces(read, file.getvalue())
    assert found.columns == {"raw": ["61"] * 8 + ["ff"], "text": ["a"] * 9}
