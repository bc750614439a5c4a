import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from filone.plots import lettering
from filone.plots.chart import Chart
from filone.plots.painter import paint

RARE = "\U00030edd"  # a Chinese character that hardly any font has


@pytest.fixture
def install_font(tmp_path, monkeypatch):
    """One that draws that character as a triangle."""
    pen, font = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0)), pen.lineTo((500, 900)), pen.lineTo((1000, 0)), pen.closePath()
    font.setupGlyphOrder([".notdef", "rare"])
    font.setupCharacterMap({ord(RARE): "rare"})
    font.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "rare": pen.glyph()})
    font.setupHorizontalMetrics(dict.fromkeys([".notdef", "rare"], (1000, 0)))
    font.setupHorizontalHeader(ascent=900, descent=-100)
    font.setupNameTable({"familyName": "A Sans", "styleName": "Regular"})
    font.setupOS2(), font.setupPost()
    font.save(tmp_path / "rare.ttf")
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])

    def forget():
        lettering._installed.cache_clear()
        lettering._family_with.cache_clear()

    yield lambda: (monkeypatch.setattr(font_manager, "X11FontDirectories", [tmp_path]), forget())
    forget()


def test_a_png_takes_a_letter_that_our_font_lacks_from_any_installed_one(install_font):
    chart, plain = Chart(f"a {RARE}", "", 1), Chart("a b", "", 1)
    before = paint(chart, "png"), paint(plain, "png")
    install_font()
    assert lettering.families_for(chart.title) == [lettering.FONT, "A Sans"]
    assert paint(chart, "png") != before[0] and paint(plain, "png") == before[1]
