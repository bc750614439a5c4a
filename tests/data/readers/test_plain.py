"""The quick way through a long CSV file must give what the general way gives."""

from contextlib import contextmanager
from datetime import date

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filone.data.readers import plain, table
from filone.data.readers.intake import PlainTypes
from filone.data.readers.text import whole
from filone.errors import InvalidError

ODD_CELLS = [
    *("", " ", "NA", "-", ".", "007", " 07", "\t07", "00.5", "-07", "+1", "1.0", "5.", "1e3", "1e"),
    *("nan", "inf", "1e999", "9007199254740993", "9223372036854775808", "1_0", "1 ", "1 000"),
    *("0x1", "-0x1", "0X1", "TRUE", "tRuE", " true", "t", "1", "x^", "é", "\ufeff1", "\0", "#"),
    *('"1"', '"07"', '""', '"a,b"', '"', '"1\n"', '"a\n\nb"', '5"', "1,2", "?", " ?", "'a'", "%"),
    *("\r", "\n", "\n\n", "1\r2", "\r\r", "0000-01-01", "2023-02-29", "2024-1-5", " 2024-01-05"),
]
WIDTH = 5
TYPES = [pa.int64(), pa.float64(), pa.bool_(), pa.date32(), pa.string()]
ARFF_TYPES = ["integer", "real", "{true,false}", "date", "string"]


@contextmanager
def pieces_of(size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain, "PIECE_BYTES", size)
        patch.setattr(plain, "COLUMN_BYTES", 0)
        yield


@contextmanager
def no_pieces():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain, "_parsed", lambda *_: None)
        yield


def outcome(read, text, **options):
    try:
        return read(text, **options)
    except InvalidError as error:
        return str(error)


def assert_same_either_way(read, columns, changes, end="\n", form="csv"):
    rows = [
        [
            str(n * 7),
            f"{n}.25",
            ["true", "False"][n % 2],
            f"2024-01-{n % 9 + 11}",
            f"at 0{n % 3}:00",
        ]
        for n in range(80)
    ]
    for row, column, cell in changes:
        rows[row][column] = cell
    lines = [[row[column] for column in columns] for row in [list("abcde"), *rows]]
    lines = [",".join(filter(lambda cell: cell is not None, line)) + end for line in lines]
    options = {"format": "csv", "header": True, "delimiter": "comma"}
    if form == "arff":
        attributes = "".join(f"@attribute c{n} {ARFF_TYPES[n]}\n" for n in columns)
        lines[0], options = f"@relation r\n{attributes}@data\n", {}
    elif form == "semicolons":
        lines = [line.translate(str.maketrans(",.", ";,")) for line in lines]
        options["delimiter"] = "semicolon"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(table, "SAMPLE_CELLS", 0)  # so that odd cells come as a surprise
        with no_pieces():
            expected = outcome(read, "".join(lines), **options)
        with pieces_of(800):
            assert outcome(read, "".join(lines), **options) == expected


@pytest.mark.parametrize("cell", [*ODD_CELLS, None])
def test_an_odd_cell_in_any_column(read, cell):
    for column in range(WIDTH):
        assert_same_either_way(read, range(WIDTH), [(50, column, cell)])


@settings(max_examples=60)
@given(
    st.lists(st.integers(0, WIDTH - 1), min_size=1, unique=True),
    st.lists(
        st.tuples(st.integers(3, 79), st.integers(0, WIDTH - 1), st.sampled_from(ODD_CELLS)),
        max_size=3,
    ),
    st.sampled_from(["\n", "\r\n", "\r", ",\n"]),
    st.sampled_from(["csv", "semicolons", "arff"]),
)
def test_odd_cells_anywhere(read, columns, changes, end, form):
    assert_same_either_way(read, columns, changes, end, form)


@pytest.mark.parametrize("cell", ["?", " ?", "'a,b'", "a % b", ""])
def test_what_only_arff_means(read, cell):
    for column in (1, 4):
        assert_same_either_way(read, range(WIDTH), [(50, column, cell)], form="arff")


@pytest.mark.parametrize("column", [0, 4])
def test_a_piece_that_ends_inside_quotes(read, column):
    like_rows = '"' + "1,2.5,true,2024-01-11,x\n" * 80 + '1"'
    assert_same_either_way(read, range(WIDTH), [(30, column, like_rows)])


def test_a_code_after_a_quoted_delimiter(read):
    assert_same_either_way(read, [0, 4], [(77, 4, '"a,b"'), (78, 0, "007")])
    assert_same_either_way(read, range(WIDTH), [(50, 4, '"a,b,c,d,e"'), (51, 0, "007")])


def test_rows_of_nothing_but_gaps(read):
    gaps = [(row, column, "") for row in (10, 20) for column in range(WIDTH)]
    assert_same_either_way(read, range(WIDTH), [*gaps, (20, 3, "NA")])


def test_only_a_piece_with_an_odd_cell_comes_as_text(tmp_path):
    path, line = tmp_path / "rows", '1,2.5,true,2024-01-31,"09:00"\r\n'
    path.write_text(line * 25 + line.replace("2.5", "NA") + line * 25)
    with pieces_of(640):
        dialect = plain.Dialect(",", "", lambda *_: True)
        blocks = list(plain.plain_blocks(whole(path), dialect, WIDTH, PlainTypes(TYPES)))
    assert [block.schema.types for block in blocks] == [TYPES, [pa.string()] * WIDTH, TYPES]
    assert list(blocks[2].to_pylist()[0].values()) == [1, 2.5, True, date(2024, 1, 31), "09:00"]


@pytest.mark.parametrize("columns", [[0], [4], [0, 4]])
def test_whole_pieces_of_blank_lines_keep_the_line_numbers(read, columns):
    blanks = (30, columns[0], "\n" * 2500)
    assert_same_either_way(read, columns, [blanks])
    assert_same_either_way(read, columns, [blanks, (58, columns[0], "1,2")])
    assert_same_either_way(read, columns, [(79, columns[-1], "1" + "\n" * 2500)])
