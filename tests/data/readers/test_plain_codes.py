"""The quick way scans for codes such as 007 a stretch of bytes at a time."""

import pytest

from filone.data.readers import plain
from tests.data.readers.test_plain import WIDTH, assert_same_either_way


@pytest.mark.parametrize("stretch", [1, 2, 3])
def test_a_code_is_seen_across_the_end_of_a_stretch(read, monkeypatch, stretch):
    monkeypatch.setattr(plain, "SCAN_BYTES", stretch)
    assert_same_either_way(read, range(WIDTH), [(50, 0, "007")])
