"""Cuts a font down to some characters, as TrueType with named glyphs.

matplotlib embeds such a font quickly and correctly. Given a whole one, it spends seconds on a
Chinese EPS, and loses the text if the outlines are PostScript or the glyphs have no names.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fontTools import subset
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen

_NEEDED = {"GlyphOrder", "head", "hhea", "hmtx", "maxp", "name", "OS/2", "post", "cmap", "kern"}
_OUTLINES = {"glyf", "loca", "CFF ", "CFF2"}
_SHAPING = {"GDEF", "GPOS", "GSUB"}


def write_subset(
    source: str, face: int, characters: Iterable[str], target: Path, *, shaping: bool
) -> None:
    """`face` counts within a .ttc file. `shaping` keeps ligatures and the forms of Arabic."""
    options = subset.Options(
        font_number=face, glyph_names=True, legacy_kern=True, hinting=False, notdef_outline=True
    )
    with subset.load_font(source, options) as font:
        for tag in set(font.keys()) - _NEEDED - _OUTLINES - (_SHAPING if shaping else set()):
            del font[tag]
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(characters))
        subsetter.subset(font)
        builder = FontBuilder(font=font)
        if "glyf" not in font:
            _make_quadratic(builder)
        builder.setupPost(italicAngle=font["post"].italicAngle)
        font.save(target)


def _make_quadratic(builder: Any) -> None:
    """Replace PostScript's cubic curves by TrueType's, to a thousandth of the font's size."""
    font, glyphs = builder.font, {}
    for name, outline in font.getGlyphSet().items():
        pen = TTGlyphPen(None)
        outline.draw(Cu2QuPen(pen, font["head"].unitsPerEm / 1000, reverse_direction=True))
        glyphs[name] = pen.glyph()
    for tag in _OUTLINES & set(font.keys()):
        del font[tag]
    font.sfntVersion, builder.isTTF = "\0\1\0\0", True
    builder.setupGlyf(glyphs)
    builder.setupMaxp()
    # TrueType places a glyph by its side bearing, which PostScript outlines need not state.
    advances = font["hmtx"].metrics
    builder.setupHorizontalMetrics(
        {name: (advances[name][0], glyph.xMin) for name, glyph in glyphs.items()}
    )
