import re
import zlib

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.statisticsPen import StatisticsPen
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

from simlab import InputError
from simlab.figures import FigureOptions, Plot, canvas, check_options
from simlab.figures.render import render
from simlab.figures.style import fonts
from simlab.figures.style.subsets import write_subset

TRUETYPE = b"\0\1\0\0"
UNASSIGNED = "\u0378"  # Unicode has no such character, so no installed font can have it.


def naming(name):
    def draw():
        figure, (axes,) = canvas.new_figure()
        canvas.categories(axes, [name])
        return figure

    return Plot("names", "", draw)


def write_font(path, *, glyph_names=True):
    """A font whose one character is a triangle."""
    truetype = path.suffix == ".ttf"
    glyphs = {}
    for name in (".notdef", "triangle"):
        pen = TTGlyphPen(None) if truetype else T2CharStringPen(600, None)
        pen.moveTo((0, 0))
        pen.lineTo((300, 600))
        pen.lineTo((600, 0))
        pen.closePath()
        glyphs[name] = pen.glyph() if truetype else pen.getCharString()
    font = FontBuilder(1000, isTTF=truetype)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord(UNASSIGNED): "triangle"})
    if truetype:
        font.setupGlyf(glyphs)
    else:
        font.setupCFF("Triangle", {}, glyphs, {})
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (600, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Triangle", "styleName": "Regular", "psName": "Triangle"})
    font.setupOS2(sTypoAscender=800, sTypoDescender=-200, usWinAscent=800, usWinDescent=200)
    font.setupPost(keepGlyphNames=glyph_names)
    font.save(path)
    return str(path)


def all_truetype(eps):
    return eps.count(b"/FontType 42 def") == eps.count(b"/FontName /") > 0


def test_chinese_comes_from_a_system_font():
    if not fonts.fallbacks(set("品种")):
        pytest.skip("no Chinese font is installed")
    options = FigureOptions(formats="png", dpi=72)
    first, second = (render(naming(name), options) for name in ("品种", "产量"))
    assert first.warnings == second.warnings == ()
    assert first.preview != second.preview  # Empty boxes would look alike.


def test_with_no_chinese_font_the_warning_says_which_to_install(monkeypatch):
    monkeypatch.setattr(fonts, "_families", lambda: {"dejavu sans": "DejaVu Sans"})
    (warning,) = render(naming("品种"), FigureOptions(formats="png", dpi=72)).warnings
    assert "品 种" in warning
    assert "fonts-wqy-microhei" in warning


def test_a_font_file_supplies_what_no_installed_font_has(tmp_path):
    font = write_font(tmp_path / "my font-1.ttf")
    with_file = render(naming(UNASSIGNED), FigureOptions(font=font, dpi=72))
    without = render(naming(UNASSIGNED), FigureOptions(formats="png", dpi=72))
    assert with_file.warnings == ()
    assert b"Triangle" in with_file.files["pdf"]
    assert "No installed font" in without.warnings[0]


def test_postscript_outlines_are_embedded_as_truetype(tmp_path):
    options = FigureOptions(font=write_font(tmp_path / "a.otf"), formats="pdf,eps")
    embedded = render(naming(UNASSIGNED), options)
    assert embedded.warnings == ()
    assert b"Triangle" in embedded.files["pdf"]
    assert b"/Type3" not in embedded.files["pdf"]
    streams = re.findall(rb"stream\n(.*?)endstream", embedded.files["pdf"], re.DOTALL)
    assert {zlib.decompress(stream)[:4] for stream in streams} & {b"OTTO", TRUETYPE} == {TRUETYPE}
    assert all_truetype(embedded.files["eps"])


def test_a_subset_keeps_the_shape_and_width_of_postscript_outlines(tmp_path):
    write_subset(write_font(tmp_path / "a.otf"), 0, UNASSIGNED, tmp_path / "a.ttf", shaping=True)
    with TTFont(tmp_path / "a.ttf") as font:
        glyph, pen = font.getGlyphSet()["triangle"], StatisticsPen()
        glyph.draw(pen)
    assert (glyph.width, abs(pen.area), pen.meanX, pen.meanY) == pytest.approx(
        (600, 600 * 600 / 2, 300, 200)
    )


def test_common_text_embeds_one_font_and_rarer_text_is_still_drawn():
    common, rare = (
        render(naming(name), FigureOptions(dpi=72)) for name in ("fit λ₁ Ж ≤ 10⁻³", "ệ ⊕")
    )
    assert common.files["pdf"].count(b"/FontFile2") == 1
    assert common.warnings == rare.warnings == ()


@pytest.mark.parametrize("name", ["λ₁ Ж", "ệ ⊕", "a\u200bb\u200dc", UNASSIGNED])
def test_eps_defines_each_font_once_and_every_glyph_that_it_shows(tmp_path, name):
    font = write_font(tmp_path / "nameless.ttf", glyph_names=False) if name == UNASSIGNED else None
    eps = render(naming(name), FigureOptions(font=font, formats="eps")).files["eps"]
    defined = re.findall(rb"/FontName /(\S+)", eps)
    assert 0 < len(defined) == len(set(defined))
    assert all_truetype(eps)
    shown = set(re.findall(rb"/(\S+) glyphshow", eps))
    assert len(shown) > 5
    assert shown <= set(re.findall(rb"/([^\s{/]+)(?: \d+ def|\{)", eps))


@pytest.mark.parametrize(
    ("font", "face"), [(None, b"DejaVuSans-Bold"), ("DejaVu Serif", b"DejaVuSerif-Bold")]
)
def test_a_style_can_ask_for_bold(tmp_path, font, face):
    (tmp_path / "bold.mplstyle").write_text("font.weight: bold", encoding="utf-8")
    options = FigureOptions(style=str(tmp_path / "bold.mplstyle"), font=font, dpi=72)
    assert face in render(naming("a"), options).files["pdf"]


def test_a_family_is_found_in_any_letter_case():
    rendered = render(naming("a"), FigureOptions(font="dejavu serif", dpi=72))
    assert b"DejaVuSerif" in rendered.files["pdf"]


def test_a_font_that_cannot_be_used_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.ttf").write_text("not a font", encoding="utf-8")
    for font, message in [
        ("DejaVu Serf", "Did you mean 'DejaVu Serif'"),
        ("absent.ttf", "There is no font file"),
        ("text.ttf", "Name a TrueType or OpenType file"),
    ]:
        with pytest.raises(InputError, match=message):
            check_options(FigureOptions(font=font))


def test_a_missing_arial_points_to_its_free_twin(monkeypatch):
    monkeypatch.setattr(fonts, "_families", lambda: {"dejavu sans": "DejaVu Sans"})
    with pytest.raises(InputError, match="Liberation Sans"):
        check_options(FigureOptions(font="Arial"))
