import csv
import gzip
import io
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filone.errors import InvalidError

CLEAN = "name,price,day,ok\nCafé,1234.5,2024-01-31,true\ntea,2.25,2024-02-03,false\nbun,,,true\n"
COLUMNS = {
    "name": ["Café", "tea", "bun"],
    "price": [1234.5, 2.25, None],
    "day": [date(2024, 1, 31), date(2024, 2, 3), None],
    "ok": [True, False, True],
}
GERMAN = "name;price;day;ok\nCafé;1.234,5;31.01.2024;WAHR\ntea;2,25;03.02.2024;FALSCH\nbun;;;WAHR\n"
FORMS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "german": GERMAN,
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",1234.5", ', "1,234.5"'),
    "aligned": CLEAN.replace(",,,", ",?,NA,").replace(",", "   "),
    "blank rows": CLEAN.replace("tea", "\n  \n,,,\ntea") + ",,,\n,\n\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "title": "Sales report,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2024-03-01\nBy,ann\n\n" + CLEAN,
    "comments": "# made by hand, twice\n" + CLEAN,
    "totals": CLEAN + "Total,1236.75,,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_forms_give_the_clean_result_and_the_reading_repeats_it(read, form):
    result = read(FORMS[form])
    assert result.columns == COLUMNS
    choices = result.reading.model_dump(exclude={"compression"})
    assert read(FORMS[form], **choices).columns == COLUMNS


@pytest.mark.parametrize("form", ["title", "export details", "comments", "totals"])
def test_rows_left_out_are_reported(read, form):
    assert read(FORMS[form]).warns("left out")


@pytest.mark.parametrize(
    ("text", "baskets"),
    [
        ("a,b\na,b\nc\n", ["a b", "a b", "c"]),
        ("007,NA\n7,NA\n", ["007 NA", "7 NA"]),
        ("a,b,\na,,\n", ["a b", "a"]),
        ("a,b,\nc,,\nd,e,f\n", ["a b", "c", "d e f"]),
        ("1,2,3\n4,,\n5,6,\n", ["1 2 3", "4", "5 6"]),
        ("a,b,b\na\nc\n", ["a b", "a", "c"]),
        ("a\nb\nc\n", ["a", "b", "c"]),
        ("a,b\nb,c\nc,d\n", ["a b", "b c", "c d"]),
        ("a  b \n\n a b\nc", ["a b", "a b", "c"]),
        ("1,2\n1,2\n3\n", ["1 2", "1 2", "3"]),
        ("1 3 5 \n1 4 5 \n2 3 5 \n", ["1 3 5", "1 4 5", "2 3 5"]),
        ("# note\n1 2 3\n2 3\n", ["1 2 3", "2 3"]),
        ("a; b\n;;\nb\n", ["a b", "b"]),
        ("Item 1,Item 2,Item 3\na,b,\nb,,\nc,a,b\n", ["a b", "b", "c a b"]),
        ("Items\na,b\nb,c\na,c\n", ["a b", "b c", "a c"]),
        ('"a,b"\n"b,c,a"\nc\n', ["a b", "b c a", "c"]),
        ("Shop report\n\n" + "a,b\nb\n" * 6, ["a b", "b"] * 6),
    ],
)
def test_baskets_are_recognised(read, text, baskets):
    assert read(text).baskets == [basket.split() for basket in baskets]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("1,1\n1,0\n", {"column_1": [1, 1], "column_2": [1, 0]}),
        ("1,2\n3,\n5,6\n", {"column_1": [1, 3, 5], "column_2": [2, None, 6]}),
        ("x\n1,5\n2,5\n", {"x": [1.5, 2.5]}),
        (
            "item,parent\ncola,drink\ntea,drink\n",
            {"item": ["cola", "tea"], "parent": ["drink"] * 2},
        ),
        ("land,2019,2020\nx,1.5,2\n", {"land": ["x"], "2019": [1.5], "2020": [2]}),
        (",a\n0,x\n1,x\n", {"column_1": [0, 1], "a": ["x", "x"]}),
        ("a,a,,a_2\n1,2,3,4\n", {"a": [1], "a_3": [2], "column_3": [3], "a_2": [4]}),
        ('a,b\n1,"x\ny"\n2,5" nail\n', {"a": [1, 2], "b": ["x\ny", '5" nail']}),
    ],
)
def test_tables_are_recognised(read, text, columns):
    assert read(text).columns == columns


def test_format_settles_what_is_ambiguous(read):
    text = "red,small\nblue,large\nred,large\n" * 5
    with pytest.raises(InvalidError, match=r"format=csv.*format=baskets"):
        read(text)
    assert read(text, format="baskets").baskets[1] == ["blue", "large"]
    assert read(text, format="csv").columns["column_2"][:2] == ["small", "large"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n1,2,3\n\n4,5\n6,7,8\n", "Line 4 .* column 3 is absent"),
        ("a,b\n1,2\n3,4,5\n", "Line 3 .* column 3 is extra"),
        ("name,colour\nann,red\nbob\ncy,red\n", "Line 3 "),
        ("1,2,3\n4,5,6\n7,8\n9,10,11\n", "Line 3 "),
        ("x y\n1.5 2\n3\n4.5 1\n", "Line 3 "),
        ('a,b\n1,"x\ny"\n2\n3,z\n', "Line 4 "),
        ('a,b\n1,"x\n2,y\n3,z\n', "Line 2 opens a quote"),
        ("a,b1,23,4", "--data-binary"),
        ("", "no rows"),
        ("a,b\n1,2\n".encode("utf-16-le"), "encoding=utf-16-le"),
        ("имя,цена\nмолоко,1\nхлеб,2\n".encode("cp1251"), "encoding=cp1251"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InvalidError, match=message):
        read(text)


def test_an_encoding_that_shows_late(read):
    text = "n,name\n" + "1,plain\n" * 100_000 + "2,café\n"
    assert read(text.encode("cp1252")).columns["name"][-1] == "café"


def test_overrides(read):
    text = "x\na:b\nc:d\ne:f\n(2 rows)\n"
    assert read(text, delimiter=":", skip_rows=1, skip_footer=1, header=False).columns == {
        "column_1": ["a", "c", "e"],
        "column_2": ["b", "d", "f"],
    }


WORDS = st.text('abé ,;"|', min_size=1, max_size=6).filter(lambda word: word == word.strip())


def written(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


@given(st.lists(st.lists(WORDS, min_size=1), min_size=1), st.sampled_from(",;|\t "))
def test_baskets_survive_a_csv_writer(read, baskets, delimiter):
    text = written(baskets, delimiter=delimiter)
    result = read(text, format="baskets", delimiter=delimiter, header=False, skip_rows=0)
    assert result.baskets == [list(dict.fromkeys(basket)) for basket in baskets]


@given(st.lists(st.tuples(st.integers(-(2**63), 2**63 - 1), WORDS), min_size=1), st.booleans())
def test_tables_survive_a_csv_writer(read, rows, quote_all):
    text = written([("n", "word"), *rows], quoting=int(quote_all))
    assert list(zip(*read(text, delimiter=",").columns.values(), strict=True)) == rows


def plain_text(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


def test_public_basket_files(read, shared):
    for path in [*shared.glob("baskets/*.dat*"), shared / "baskets/groceries.csv"]:
        lines = plain_text(path).splitlines()
        result = read(path.read_bytes())
        delimiter = "," if path.suffix == ".csv" else None
        expected = [[item.strip() for item in line.split(delimiter)] for line in lines[-500:]]
        assert result.profile.rows == len(lines), path
        assert result.table["items"][-500:].to_pylist() == expected, path


def test_public_tables(read, shared):
    for path in [*shared.glob("[ptf]*/*.csv*"), shared / "baskets/groceries-taxonomy.csv"]:
        lines = plain_text(path).splitlines()
        header, *rows = csv.reader(lines[:200], delimiter=";" if ";" in lines[0] else ",")
        result = read(path.read_bytes())
        assert (result.table.column_names, result.profile.rows) == (header, len(lines) - 1), path
        for row, record in zip(rows, result.table[:199].to_pylist(), strict=True):
            for text, value in zip(row, record.values(), strict=True):
                if type(value) in (int, float):
                    assert value == float(text), path
                else:
                    assert str("?" if value is None else value).lower() == text.strip().lower(), (
                        path
                    )


def test_a_public_table_with_no_header(read, shared):
    columns = read((shared / "formats/adult-head.data").read_bytes()).columns
    assert (columns["column_1"][0], columns["column_2"][0]) == (39, "State-gov")
    assert len(columns["column_15"]) == 1000
