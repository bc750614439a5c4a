import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from filone.tables.query import parse_query
from filone.tables.scan import page, stream
from filone.tables.table import Layout, Table

SCHEMA = pa.schema(
    {"n": pa.int64(), "x": pa.float64(), "s": pa.string(), "l": pa.list_(pa.string())}
)
rows = st.fixed_dictionaries(
    {
        "n": st.integers(-3, 3) | st.just(-(2**63)),
        "x": st.none() | st.sampled_from([-1.5, 0, 2.5, float("inf")]),
        "s": st.sampled_from("abc"),
        "l": st.lists(st.sampled_from("pq"), unique=True),
    }
)
FILTERS = {
    ("n.gte", "-0.5"): lambda row: row["n"] >= 0,
    ("x.ne", "0"): lambda row: row["x"] not in (None, 0),
    ("s", "a"): lambda row: row["s"] == "a",
    ("l.has", "p"): lambda row: "p" in row["l"],
    ("l.lacks", "q"): lambda row: "q" not in row["l"],
    ("l.length.lt", "2"): lambda row: len(row["l"]) < 2,
}


@settings(max_examples=300)
@given(
    st.lists(st.lists(rows, min_size=1, max_size=9), min_size=1, max_size=5),
    st.lists(st.sampled_from(["n", "-n", "x", "-x", "s", "-s"]), max_size=2),
    st.lists(st.sampled_from(list(FILTERS)), max_size=2),
    st.integers(0, 12),
    st.integers(1, 12),
)
def test_pages_and_streams_agree_with_plain_python(chunks, sort, filters, offset, limit):
    batches = [pa.RecordBatch.from_pylist(chunk, SCHEMA) for chunk in chunks]
    table = Table(Layout(sizes=list(map(len, chunks)), columns=SCHEMA.names), batches.__getitem__)
    expected = [row for chunk in chunks for row in chunk if all(FILTERS[f](row) for f in filters)]
    for key in reversed(sort):
        name = key.lstrip("-")
        known = sorted(
            (r for r in expected if r[name] is not None),
            key=lambda r: r[name],
            reverse=key[0] == "-",
        )
        expected = known + [row for row in expected if row[name] is None]

    query = parse_query(table, ",".join(sort), filters)
    found, total = page(table, query, offset, limit)
    assert (found.to_pylist(), total) == (expected[offset : offset + limit], len(expected))
    for most in (limit, None):
        streamed = pa.concat_batches(list(stream(table, query, offset, most)))
        assert streamed.to_pylist() == expected[offset:][:most]


def test_a_sorted_page_reaches_into_undefined_measures():
    table = Table.of(pa.table({"n": range(5), "x": [2.0, *[float("nan")] * 3, 1.0]}))
    assert page(table, parse_query(table, "x"), 0, 3).rows["n"].to_pylist() == [4, 0, 1]
