from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filone.errors import InvalidError


@pytest.fixture(scope="session")
def column(read):
    """Reads cells as column x of a table."""

    def column(cells, delimiter=",", **options):
        lines = [f"n{delimiter}x", *(f'1{delimiter}"{cell}"' for cell in cells)]
        return read("\n".join(lines), **options)

    return column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "2.0", "1e3", "+4", "?", "NA"], [1, 2, 1000, 4, None, None]),
        (["1,234.5", "1,000", "−2"], [1234.5, 1000.0, -2.0]),
        (["1 234,5", "1.000"], [1234.5, 1000.0]),
        (["1,234,567", "1'000"], [1234567, 1000]),
        (["007", "7"], ["007", "7"]),
        (["0x1F", "0x20"], ["0x1F", "0x20"]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["TRUE", "false", ""], [True, False, None]),
        (["yes", "no"], ["yes", "no"]),
        (["None", "mild", "-", "N/A"], ["None", "mild", "-", None]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["1/31/24", "2/1/24"], [date(2024, 1, 31), date(2024, 2, 1)]),
        (["31-Jan-2024", "March 3, 2024"], [date(2024, 1, 31), date(2024, 3, 3)]),
        (["13/1/2024 1:05 PM"], [datetime(2024, 1, 13, 13, 5)]),
    ],
)
def test_spellings(column, cells, values):
    result = column(cells)
    assert repr(result.columns["x"]) == repr(values)
    assert not result.warnings


@pytest.mark.parametrize(
    ("cells", "values", "warning"),
    [
        (["inf", "1.5", "NaN"], [None, 1.5, None], "infinite"),
        (["#DIV/0!", "1"], [None, 1], "#DIV/0!"),
        (["$5", "$1,200.50"], [5, 1200.5], "'$'"),
        (["5 kg", "6 kg"], None, "type=x:number"),
        (["1" * 20, "1"], None, "lose digits"),
        (["9007199254740993", "1.5"], None, "lose digits"),
        (["2", "2", "4", "4", "more", "more"], None, "'more'"),
        (["536365", "536366", "C536379"], None, "'C536379'"),
        (["01/02/2024", "03/04/2024"], None, "date_order=dmy"),
        (["13/02/2024", "02/13/2024"], None, "some the month"),
        (["US", "NA", "DE"], None, "missing=NA"),
        (["red", "NA"], ["red", None], "'NA'"),
        (["2024-01-01T10:00:00+02:00"], [datetime(2024, 1, 1, 8)], "UTC"),
    ],
)
def test_doubtful_readings_are_reported(column, cells, values, warning):
    result = column(cells)
    assert result.columns["x"] == (values or cells)
    assert result.warns(warning)


def test_spreadsheet_day_numbers_are_reported(read):
    assert read("date,n\n45302,1\n45303,2\n").warns("day numbers")


@pytest.mark.parametrize(
    ("cells", "delimiter", "message", "cure", "values"),
    [
        (["5", "1,234"], ",", "Line 3, column 'x'.*decimal=", {"decimal": "point"}, [5, 1234]),
        (["1.234", "5"], ";", "Line 2, column 'x'.*decimal=", {"decimal": "comma"}, [1234, 5]),
        (["1.5", "2", "oops"], ",", "Line 4.*missing=oops", {"missing": ["oops"]}, [1.5, 2, None]),
        (["1.5", "2,5"], ";", "Line 3.*x:category", {"type": ["x:category"]}, ["1.5", "2,5"]),
        (["2024-02-30"], ",", "Line 2.*not a date", {"type": ["x:category"]}, ["2024-02-30"]),
    ],
)
def test_a_refusal_names_its_cure(column, cells, delimiter, message, cure, values):
    with pytest.raises(InvalidError, match=message):
        column(cells, delimiter)
    assert column(cells, delimiter, **cure).columns["x"] == values


@pytest.mark.parametrize(
    ("cells", "options", "values"),
    [
        (["007", "5 kg"], {"type": ["x:number"]}, [7, 5]),
        (["yes", "N", "1"], {"type": ["x:boolean"]}, [True, False, True]),
        (["01/02/2024"], {"date_order": "dmy"}, [date(2024, 2, 1)]),
        (["-999", "1", "?"], {"missing": ["-999"]}, [None, 1, None]),
        (["NA", "red"], {"missing": [""]}, ["NA", "red"]),
    ],
)
def test_overrides(column, cells, options, values):
    assert column(cells, **options).columns["x"] == values


def test_a_misspelt_column_gets_a_suggestion(read):
    with pytest.raises(InvalidError, match="Did you mean 'price'"):
        read("price\n1\n", type=["prize:number"])


@pytest.mark.parametrize(
    ("early", "late", "values"),
    [
        ("1", "2.5", [1.0, 2.5]),
        ("1.50", "007", ["1.50", "007"]),
        ("", "3", [None, 3]),
        ("1.000", "2,5", [1000.0, 2.5]),
        ("true", "maybe", ["true", "maybe"]),
        ("01/02/2024", "01/13/2024", [date(2024, 1, 2), date(2024, 1, 13)]),
        ("2024-01-02", "2024-01-02 10:30", [datetime(2024, 1, 2), datetime(2024, 1, 2, 10, 30)]),
    ],
)
def test_a_type_that_shows_only_in_a_later_block(read, early, late, values):
    text = "note;x\n" + f"{'z' * 100};{early}\n" * 50_000 + f"z;{late}\n"
    cells = read(text).table["x"]
    assert repr([cells[0].as_py(), cells[-1].as_py()]) == repr(values)


def test_a_late_stray_word_is_found(read):
    with pytest.raises(InvalidError, match="Line 50002, column 'x': 'oops'"):
        read("note,x\n" + f"{'z' * 100},1\n" * 50_000 + "z,oops\n")


@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1),
    st.sampled_from([".,", ",.", ", ", ".'"]),
)
def test_grouped_numbers(column, cents, marks):
    swap = str.maketrans(".,", marks)
    cells = [f"{amount / 100:,.2f}".translate(swap) for amount in cents]
    assert column(cells, ";").columns["x"] == [amount / 100 for amount in cents]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_floats_keep_every_digit(column, values):
    assert column(map(repr, values)).columns["x"] == values


@given(
    st.lists(st.dates(date(1900, 1, 1), date(2100, 1, 1))),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y"]),
)
def test_dates(column, days, form):
    days = [*days, date(2024, 1, 31)]
    assert column(day.strftime(form) for day in days).columns["x"] == days


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["(1,200.50)", "(0.25)", "3"], [-1200.5, -0.25, 3]),
        (["1.200,50-", "0,25-", "3"], [-1200.5, -0.25, 3]),
        (["(1,2)", "(3,4)", "(1,4)"], ["(1,2)", "(3,4)", "(1,4)"]),
        (["1-", "2-", "3-"], ["1-", "2-", "3-"]),
    ],
)
def test_negatives_as_accounts_write_them(read, cells, values):
    text = "n;sum\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))
    assert read(text).columns["sum"] == values


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.0", "2.0", "3"], [1, 2, 3]),
        (["1.0", "2", "2.5"], [1.0, 2.0, 2.5]),
        (["1", "2", "03"], ["1", "2", "03"]),
        (["1", "2", '"3\n4"', '"5\n6"'], ["1", "2", "3\n4", "5\n6"]),
        (["1.234", "2.5"], [1.234, 2.5]),
    ],
)
def test_one_plain_number_does_not_speak_for_unlike_ones(read, cells, values):
    text = "n;value\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))
    assert list(map(repr, read(text).columns["value"])) == list(map(repr, values))
