"""The quick way through a long CSV file must give what the general way gives."""

from contextlib import contextmanager

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filone.data.readers import delimited, plain, table
from filone.data.readers.text import whole
from filone.errors import InvalidError

ODD_CELLS = [
    *("", " ", "NA", "-", ".", "007", " 07", "\t07", "00.5", "-07", "+1", "1.0", "5.", "1e3", "1e"),
    *(
        "nan",
        "inf",
        "1e999",
        "9007199254740993",
        "9223372036854775808",
        "1_0",
        "0x1",
        "1 ",
        "1 000",
    ),
    *(
        "TRUE",
        "tRuE",
        " true",
        "t",
        "1",
        "x^",
        "é",
        "\ufeff1",
        "\0",
        "#",
        '"1"',
        '"a,b"',
        '"',
        "1,2",
    ),
    *("\r", "\n", "\n\n", "1\r2", "\r\r"),
]


@contextmanager
def every_file_long():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "LONG_BYTES", 0)
        patch.setattr(plain, "BLOCK_BYTES", 640)
        patch.setattr(plain, "COLUMN_BYTES", 0)
        yield


def outcome(read, text):
    try:
        return read(text, format="csv", header=True, delimiter="comma")
    except InvalidError as error:
        return str(error)


def assert_same_either_way(read, columns, changes, end="\n"):
    rows = [[str(n * 7), f"{n}.25", ["true", "False"][n % 2], f"at 0{n % 3}:00"] for n in range(60)]
    for row, column, cell in changes:
        rows[row][column] = cell
    lines = [[row[column] for column in columns] for row in [list("abcd"), *rows]]
    text = "".join(",".join(filter(lambda cell: cell is not None, line)) + end for line in lines)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "SAMPLE_ROWS", 3)  # so that odd cells come as a surprise
        expected = outcome(read, text)
        with every_file_long():
            assert outcome(read, text) == expected


@pytest.mark.parametrize("cell", [*ODD_CELLS, None])
def test_an_odd_cell_in_any_column(read, cell):
    for column in range(4):
        assert_same_either_way(read, range(4), [(50, column, cell)])


@settings(max_examples=30)
@given(
    st.lists(st.integers(0, 3), min_size=1, max_size=4, unique=True),
    st.lists(st.tuples(st.integers(0, 59), st.integers(0, 3), st.sampled_from(ODD_CELLS))),
    st.sampled_from(["\n", "\r\n", "\r", ",\n"]),
)
def test_odd_cells_anywhere(read, columns, changes, end):
    assert_same_either_way(read, columns, changes, end)


def test_rows_of_nothing_but_gaps(read):
    gaps = [(row, column, "") for row in (10, 20) for column in range(4)]
    assert_same_either_way(read, range(4), [*gaps, (20, 3, "NA")])


def test_plain_lines_take_the_quick_way_until_one_is_not(tmp_path):
    path = tmp_path / "rows"
    path.write_text("1,2.5,true,09:00\r\n" * 100 + '1,2.5,true,"x"\r\n')
    types = [pa.int64(), pa.float64(), pa.bool_(), pa.string()]
    with every_file_long():
        blocks = list(plain.plain_blocks(whole(path), ",", types))
    assert [len(block) for block in blocks] == [35, 35]
    assert list(blocks[1].to_pylist()[0].values()) == [1, 2.5, True, "09:00"]


@pytest.mark.parametrize("columns", [[0], [3], [0, 3]])
def test_whole_pieces_of_blank_lines_keep_the_line_numbers(read, columns):
    blanks = (30, columns[0], "\n" * 1500)
    assert_same_either_way(read, columns, [blanks])
    assert_same_either_way(read, columns, [blanks, (58, columns[0], "1,2")])
