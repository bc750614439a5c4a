import gzip
import io
import json
import zipfile
from datetime import UTC, date, datetime, time
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from filone.data.readers import json_outline, json_pieces, json_rows
from filone.data.readers.options import ReadLimits
from filone.errors import InvalidError, TooLargeError

TABLE = pa.table({"n": [1, None, 3], "x": [0.5, 1.5e-12, None], "word": ["007", "é", "a, b"]})
ROWS = [TABLE.column_names, *(list(row.values()) for row in TABLE.to_pylist())]
CSV = 'n,x,word\n1,0.5,007\n,1.5e-12,é\n3,,"a, b"\n'.encode()
ARFF_HEADER = "% note\n@RELATION r\n@attribute n integer\n@attribute 'x' real\n@attribute word "
SMALL = ReadLimits(bytes=100_000, columns=50)


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def zipped(members):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return saved(write)


def parquet(table):
    return saved(lambda file: pq.write_table(table, file))


def arrow(table, new_writer):
    def write(file):
        with new_writer(file, table.schema) as writer:
            writer.write(table)

    return saved(write)


FILES = {
    "csv": CSV,
    "gzip": gzip.compress(CSV, mtime=0),
    "zstd": pa.compress(CSV, "zstd", asbytes=True),
    "zip": zipped({"data/a.csv": CSV, "__MACOSX/data/._a.csv": "x"}),
    "parquet": parquet(TABLE),
    "arrow file": arrow(TABLE, pa.ipc.new_file),
    "arrow stream": arrow(TABLE, pa.ipc.new_stream),
    "excel": workbook(Data=[["Sales report"], [], *ROWS]),
    "json": json.dumps(TABLE.to_pylist(), indent=1).encode(),
    "json with NaN": json.dumps(TABLE.to_pylist()).replace("null", "NaN").encode(),
    "json envelope": json.dumps({"tags": ["x"], "result": {"rows": TABLE.to_pylist()}}).encode(),
    "json arrays": json.dumps(ROWS).encode(),
    "json split": json.dumps({"columns": ROWS[0], "data": ROWS[1:]}).encode(),
    "jsonl": "\r\n".join(map(json.dumps, TABLE.to_pylist())).encode("utf-16"),
    "arff": f"{ARFF_HEADER}string\n@data\n1,.5,007\n?, 1.5e-12, é % note\n3,?,'a, b'".encode(),
    "sparse arff": (
        f"{ARFF_HEADER}{{007,é,'a, b'}}\n@data\n"
        "{0 1,1 .5}\n{0 ?, 1 1.5e-12, 2 é}\n{0 3,1 ?,2 'a, b'}\n"
    ).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_table(read, name):
    result = read(FILES[name])
    assert result.table == TABLE
    assert read(FILES[name], **result.reading.model_dump(exclude={"compression"})).table == TABLE


@pytest.mark.parametrize(
    "content",
    [
        '[["a", "b", "a"], [" b"]]',
        '["a", "b"]\n["b"]\n',
        '{"id": 1, "items": ["a", "b"]}\n{"id": 2, "items": ["b", null]}',
        parquet(pa.table({"basket": [["a", "b"], None, ["b"]]})),
        workbook(Data=[["a", "b"], [], ["b"]]),
        "@CONVERTED_FROM_TEXT\n@ITEM=1=a\n1 2\n@ITEM=2=b\n2",
    ],
    ids=["json", "jsonl", "records", "parquet", "excel", "spmf"],
)
def test_every_format_gives_the_same_baskets(read, content):
    for options in ({}, {"format": "baskets"}):
        result = read(content, **options)
        assert result.baskets == [["a", "b"], ["b"]]
        assert result.table["items"].type == pa.list_(pa.string())


def test_stored_types_become_the_nearest_of_ours(read):
    stored = {
        "small": pa.array([1], pa.int8()),
        "huge": pa.array([2**64 - 1], pa.uint64()),
        "money": [Decimal("1.250")],
        "infinite": [float("inf")],
        "label": pa.array(["12"]).dictionary_encode(),
        "at": pa.array([datetime(2024, 1, 2, 3, tzinfo=UTC)], pa.timestamp("ns", "UTC")),
        "place": [{"city": "NA"}],
        "tags": [["a"]],
        "bytes": [b"\xff"],
    }
    result = read(parquet(pa.table(stored)), kind="table")
    assert list(result.table.to_pylist()[0].items()) == [
        ("small", 1),
        ("huge", str(2**64 - 1)),
        ("money", 1.25),
        ("infinite", None),
        ("label", "12"),
        ("at", datetime(2024, 1, 2, 3)),
        ("place.city", "NA"),
        ("tags", '["a"]'),
        ("bytes", "ff"),
    ]
    assert result.warns("infinite")
    assert read(FILES["parquet"], type=["n:category"]).columns["n"] == ["1", None, "3"]


def test_sheets(read):
    cells = [date(2024, 1, 2), datetime(2024, 1, 2, 3, 4), time(9, 30), True, 1.234]
    content = workbook(
        First=ROWS, Second=[list("abcde"), cells, ["Total", None, None, None, 1.234]]
    )
    assert read(content).warns("Second")
    for sheet in ("Second", "3"):
        (row,) = read(content, sheet=sheet).table.to_pylist()
        assert list(row.values()) == [*cells[:2], "09:30:00", *cells[3:]]
    with pytest.raises(InvalidError, match="Did you mean 'Second'"):
        read(content, sheet="secnd")


@given(st.lists(st.text('a\\"[]{},:é', min_size=1), min_size=1), st.integers(2, 80), st.booleans())
@settings(max_examples=50)
def test_json_is_cut_only_between_records(read, words, block, nested):
    records = [{"n": n, "inner": {"word": word}} for n, word in enumerate(words)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_outline, "PIECE_BYTES", block)
        result = read(json.dumps({"rows": records} if nested else records))
    assert result.columns == {"n": list(range(len(words))), "inner.word": words}


def test_json_keys_and_types_that_show_late(read, monkeypatch):
    monkeypatch.setattr(json_outline, "PIECE_BYTES", 8)
    result = read('[{"a": 1}, {"a": 2}, {"a": 2.5, "b": "x"}]')
    assert result.columns == {"a": [1, 2, 2.5], "b": [None, None, "x"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"a": 1},\n{"a": }]', "Line 2 is not valid JSON"),
        ('{"a": 1}\n\n{"a": 2', "Line 3 is not valid JSON"),
        ('// note\n[{"a": 1}]', "JSON"),
        ('{"a": [{"x": 1}], "b": [{"x": 2}]}', "field="),
        ('{"a": {"0": 1}, "b": {"0": 2}}', "orient"),
        ('[{"a": 1}, [2]]', "not all records or all lists"),
        ('[{"a": {"b": {"c": 1}}}, {"a": {"b": ""}}]', "'a.b' holds an object in only some"),
        (f"{ARFF_HEADER}string\n@data\n1,2,a\n1,2\n", "Line 8 "),
        (f"{ARFF_HEADER}string\n@data\n1,2,a\n1,b,c\n", "Line 8, column 'x'"),
        (f"{ARFF_HEADER}string\n@data\n{{3 1}}\n", "Line 7 "),
        ("@ITEM=1=a\n1 -1 2 -1 -2\n", "sequence"),
        (zipped({"a": "1", "b": "2"}), "2 files"),
        (FILES["gzip"][:-9], "cut short"),
        (FILES["zstd"][:-3], "cut short"),
        (b"%PDF-1.4", "PDF"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InvalidError, match=message):
        read(content)


TOO_LARGE = {
    "gzip": (gzip.compress(b"1\n" * 100_000), "FILONE_MAX_UPLOAD_MB"),
    "zip": (zipped({"a": "1\n" * 100_000}), "FILONE_MAX_UPLOAD_MB"),
    "parquet": (parquet(pa.table({"a": ["x" * 1000] * 1000})), "FILONE_MAX_UPLOAD_MB"),
    "far cell": (workbook(Data=[[1], *[[]] * 500, {"Z": 1}]), "FILONE_MAX_UPLOAD_MB"),
    "sparse": (f"{ARFF_HEADER}string\n@data\n" + "{}\n" * 10_000, "FILONE_MAX_UPLOAD_MB"),
    "columns": (("1.5," * 60 + "\n") * 2, "FILONE_MAX_COLUMNS"),
    "keys": (json.dumps([{f"k{i}": 1} for i in range(60)]), "FILONE_MAX_COLUMNS"),
    "nesting": ("[" * 10_000, "levels deep"),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_limits(read, name):
    content, message = TOO_LARGE[name]
    with pytest.raises(TooLargeError, match=message):
        read(content, limits=SMALL)


@given(st.sampled_from(sorted(FILES)), st.integers(0), st.integers(0, 4), st.binary(max_size=4))
@settings(max_examples=400)
def test_damage_is_refused_or_read_but_never_crashes(read, name, position, lost, gained):
    content = FILES[name]
    position %= len(content)
    try:
        read(content[:position] + gained + content[position + lost :], limits=SMALL)
    except (InvalidError, TooLargeError):
        return


def test_public_arff_and_spmf(read, shared):
    def public(name):
        return read((shared / "formats" / name).read_bytes())

    labor = public("labor.arff")
    assert labor.table.shape == (57, 17)
    assert [cells[1] for cells in labor.columns.values()][:7] == [
        *(2, 4.5, 5.8, None, None, 35, "ret_allw")
    ]
    assert "none" in labor.columns["pension"]
    assert public("weather.numeric.arff").columns["windy"][:2] == [False, True]

    corel = public("Corel5k-test-sparse.arff")
    ones = [index for index, cells in enumerate(corel.columns.values()) if cells[1] == "1"]
    assert corel.table.shape == (500, 873)
    assert ones == [75, 113, 143, 329, 379, 498, 501, 502, 504, 505]

    assert public("contextPasquierWithNames.txt").baskets[0] == ["apple", "tomato", "milk"]
    named = public("spmf-example.txt").baskets
    assert (len(named), named[0][0]) == (9, "height=average")


def test_a_sheets_error_cells_are_missing_and_reported(read):
    found = read(workbook(Data=[[], ["a", "b"], [1, 2.5], [2, "#DIV/0!"], ["#N/A", 4]]))
    assert found.columns == {"a": [1, 2, None], "b": [2.5, None, 4]}
    assert found.warns("2 cell(s) with an error") and found.warns("from row 4 on")


ODD_VALUES = ["1", "2.5", "1e999", "NaN", "9223372036854775808", "true", "null", '"x"', '"1"']
ODD_VALUES += ['"2024-01-31"', r'"\udc00"', "[1]", '{"k": 1}', '1, "new": 2', '1, "n": 2', "1,"]
ODD_VALUES += ["01", "0x1", "+1", ".5", "1.", "1 2", "falsy", "nul", '"a" "b"', '"\\q"', "1}]}"]


@pytest.mark.parametrize("value", ODD_VALUES)
def test_json_after_its_first_piece_is_read_as_the_first_is(read, monkeypatch, value):
    def outcome(text):
        try:
            return read(text)
        except InvalidError as error:
            return str(error)

    monkeypatch.setattr(json_outline, "PIECE_BYTES", 200)
    usual = {"n": "1", "x": "0.5", "word": '"a"', "flag": "false", "inner": '{"k": 0.5}'}
    for key in usual:
        rows = [usual] * 8 + [usual | {key: value}]
        records = (", ".join(f'"{name}": {cell}' for name, cell in row.items()) for row in rows)
        text = "[{" + "},\n{".join(records) + "}]"
        with monkeypatch.context() as patch:
            patch.setattr(json_pieces, "_typed", lambda *_: None)
            expected = outcome(text)
        assert outcome(text) == expected


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        (json.dumps(dict.fromkeys(range(60), 1)), "FILONE_MAX_COLUMNS"),
        ('{"a":' * 50_000 + "1" + "}" * 50_000, "32 levels"),
    ],
    ids=["wide", "deep"],
)
def test_the_limits_hold_for_a_late_json_line(read, monkeypatch, line, limit):
    for module in (json_outline, json_rows):
        monkeypatch.setattr(module, "PIECE_BYTES", 4000)
    with pytest.raises(TooLargeError, match=limit):
        read('{"a": 1}\n' * 2000 + line, ReadLimits(bytes=1 << 20, columns=50))


@pytest.mark.parametrize("form", ["[{}]", "{}"])
def test_uniform_json_has_its_types_inferred_once(read, monkeypatch, form):
    inferred, propose = [], json_pieces._proposed_type
    monkeypatch.setattr(json_pieces, "_proposed_type", lambda *a: inferred.append(1) or propose(*a))
    rows = (f'{{"n": {n}, "word": "{"w" * 99}"}}' for n in range(25_000))
    assert read(form.format(",\n".join(rows))).columns["n"] == list(range(25_000))
    assert len(inferred) == 1


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("true 7 false", ["true", "7", "false"]),
        ("1.5 9007199254740993", ["1.5", "9007199254740993"]),
        ("18446744073709551615 null", ["18446744073709551615", None]),
        (r'"cut\ud83d" "\ud83d\ude00"', ["cut\ufffd", "😀"]),
        ('"x" "y" ["z"]', ["x", "y", '["z"]']),
        ('"x" NaN "y"', ["x", None, "y"]),
        ("1.5 NaN 2", [1.5, None, 2]),
    ],
)
@pytest.mark.parametrize("piece_bytes", [16, 1000])
def test_no_json_value_is_bent_to_its_neighbours_type(
    read, monkeypatch, values, expected, piece_bytes
):
    monkeypatch.setattr("filone.data.readers.json_rows.PIECE_BYTES", piece_bytes)
    text = "".join(f'{{"n": {n}, "a": {value}}}\n' for n, value in enumerate(values.split()))
    assert read(text).columns["a"] == expected


def test_json_pieces_that_lack_an_object_or_a_list(read, monkeypatch):
    monkeypatch.setattr("filone.data.readers.json_rows.PIECE_BYTES", 16)
    found = read('{"n": 1, "a": null}\n{"n": 2, "a": {"b": 3}}\n')
    assert found.columns == {"n": [1, 2], "a.b": [None, 3]}
    found = read('{"n": 1, "items": null}\n{"n": 2, "other": 5}\n{"n": 3, "items": ["a"]}\n')
    assert found.baskets == [["a"]] and found.warns("2 basket(s) with no items")


def test_a_lone_value_among_json_lists_is_a_basket(read):
    text = '[{"items": [1.5, 9007199254740993]}, {"items": "b"}, {"items": ["c", NaN]}]'
    assert read(text).baskets == [["1.5", "9007199254740993"], ["b"], ["c"]]


def test_a_json_key_that_is_also_a_path_is_refused(read):
    with pytest.raises(InvalidError, match="both a key and a path"):
        read('[{"a.b": 1, "a": {"b": 2}}, {"a.b": 3}]')


def sheet_of(**columns):
    return workbook(Data=[list(columns), *zip(*columns.values(), strict=True)])


@pytest.mark.parametrize(
    ("columns", "point", "comma"),
    [
        ({"a": [1.5, "2.725", 3.125]}, [1.5, 2.725, 3.125], [1.5, 2725, 3.125]),
        ({"a": [1.5, "2,725", 3.125]}, [1.5, 2725, 3.125], [1.5, 2.725, 3.125]),
        ({"a": [1, "2.725", "3.000"]}, [1, 2.725, 3], [1, 2725, 3000]),
    ],
)
def test_a_sheets_stored_numbers_do_not_settle_its_texts(read, columns, point, comma):
    content = sheet_of(**columns, b=[0.5, 1.234, 2])
    with pytest.raises(InvalidError, match="Set decimal=point"):
        read(content)
    assert read(content, decimal="point").columns == {"a": point, "b": [0.5, 1.234, 2]}
    assert read(content, decimal="comma").columns == {"a": comma, "b": [0.5, 1.234, 2]}


def test_a_sheets_texts_settle_each_other_and_leave_its_numbers_alone(read):
    content = sheet_of(a=["1,5", 2.725, "2.725"], b=["1.200", "3", 4], c=[1.125, 2.375, 3.625])
    expected = {"a": [1.5, 2.725, 2725], "b": [1200, 3, 4], "c": [1.125, 2.375, 3.625]}
    assert read(content).columns == expected


@pytest.mark.parametrize("options", [{}, {"decimal": "comma"}])
def test_a_json_number_is_never_taken_for_thousands(read, options):
    found = read('[{"a": 2.725}, {"a": "1,5"}, {"a": 3.125}]', **options)
    assert found.columns == {"a": [2.725, 1.5, 3.125]}


def test_json_numbers_do_not_settle_a_text(read):
    with pytest.raises(InvalidError, match="Record 2, column 'a': '1,234' could have a decimal"):
        read('[{"a": 1.5}, {"a": "1,234"}]')


def test_accounts_negatives_with_a_currency_or_with_no_positives(read):
    found = read("a,b,c\n($1.50),$ (2.50),(0.05)\n($3.00),$ (4.25),(0.10)\n$2.00,$ 1.00,(0.20)\n")
    assert found.columns == {"a": [-1.5, -3, 2], "b": [-2.5, -4.25, 1], "c": [-0.05, -0.1, -0.2]}
    assert found.warns("Column 'c' has all its numbers in brackets")
