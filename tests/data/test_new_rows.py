import pyarrow as pa

from filone.data.new_rows import table_of_baskets, table_of_rows
from filone.data.readers.text import tidy


def test_text_is_tidied_as_an_upload_of_it_would_be():
    texts = [" New\xa0York ", "\ufeffcafe\u0301\u200b", "5\u202fkg", "\u2003wide"]
    stored = ["New York", "café", "5 kg", "\u2003wide"]
    assert tidy(pa.array(texts)).to_pylist() == stored
    rows = table_of_rows([{"word": text} for text in texts], {"word": "category"})
    assert rows["word"].to_pylist() == stored
    assert table_of_baskets([texts])["items"].to_pylist() == [stored]
