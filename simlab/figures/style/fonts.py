"""Finds fonts that can draw a figure's text."""

import os
import string
import tempfile
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.font_manager import FontEntry, FontProperties, fontManager
from matplotlib.ft2font import FT2Font

from simlab.errors import InputError, suggest
from simlab.figures.style.subsets import write_subset

DEFAULT = "DejaVu Sans"
"""It ships with matplotlib, so figures look alike everywhere. It has Greek and Cyrillic."""

# Latin; accents, Greek and Cyrillic; punctuation, superscripts, arrows and mathematics.
_COMMON = (range(0x20, 0x180), range(0x300, 0x460), range(0x2010, 0x2270))
_DEFAULT_SUBSET = f"{DEFAULT} Core"
# What ticks, panel letters and shortened names may add to a figure's text as it is laid out.
LATE = string.printable + "−×…⁻⁰¹²³⁴⁵⁶⁷⁸⁹"

type Face = tuple[Any, Any]
"""A weight and a style, such as bold and italic."""

_registered: set[str] = set()

# Tried first for characters that a style's font lacks: ours, then Windows, macOS and Linux.
_PREFERRED = (
    DEFAULT,
    "Microsoft YaHei",
    "SimHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "Arial Unicode MS",
    "WenQuanYi Micro Hei",
    "Noto Sans SC",
    "Noto Sans CJK SC",
)
# Journals ask for fonts that Linux lacks.
_FREE_TWINS = {
    **dict.fromkeys(("arial", "helvetica"), "Liberation Sans"),
    **dict.fromkeys(("times", "times new roman"), "Liberation Serif"),
}


@cache
def add(path: Path) -> str:
    """Make a font file usable, and return a family name that stands for that file alone."""
    if not path.is_file():
        raise InputError(f"There is no font file {path}. Check its path.")
    try:
        FT2Font(str(path))
    except OSError, RuntimeError:
        raise InputError(
            f"Cannot read {path} as a font. Name a TrueType or OpenType file."
        ) from None
    family = f"{path.stem} {zlib.crc32(path.read_bytes()):08x}"
    _register(FontEntry(fname=str(path), name=family, size="scalable"))
    return family


@cache
def default_subset() -> str:
    """A family with the default font's common characters, and none of its ligatures.

    Embedding it in a PDF takes a seventh of the time, since there is much less to sift through.
    """
    source = Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    common = "".join(chr(code) for block in _COMMON for code in block)
    path = _subset(str(source), 0, common, shaping=False)
    _register(FontEntry(fname=path, name=_DEFAULT_SUBSET, size="scalable"))
    # Bold and italic are rare, so they stay whole.
    for face in list(fontManager.ttflist):
        if Path(face.fname).match(f"{source.parent.name}/{source.stem}-*.ttf"):
            _register(replace(face, name=_DEFAULT_SUBSET))
    return _DEFAULT_SUBSET


def embeddable(families: Sequence[str], text: str, faces: frozenset[Face]) -> list[str]:
    """The families, each preceded by a subset that PDF and EPS can hold as TrueType."""
    # EPS tells fonts apart by name, and the subset has the default's.
    if _DEFAULT_SUBSET in families and lacking(text, [_DEFAULT_SUBSET]) != lacking(text, [DEFAULT]):
        families = [family for family in families if family != _DEFAULT_SUBSET]
    chosen, wanted = [], lacking(text + LATE, [])
    for family in families:
        left = lacking(wanted, [family])
        if left != wanted and family != _DEFAULT_SUBSET:
            chosen.append(_subset_family(family, "".join(sorted(wanted - left)), faces))
        chosen.append(family)
        wanted = left
    return chosen


@cache
def _subset_family(family: str, characters: str, faces: frozenset[Face]) -> str:
    # An SVG names its families, so the name must not depend on what was drawn before.
    name = f"{family} {zlib.crc32(f'{characters}{sorted(map(str, faces))}'.encode()):08x}"
    for weight, style in faces:
        found = font_manager.findfont(FontProperties(family=[family], style=style, weight=weight))
        path = _subset(str(found), getattr(found, "face_index", 0), characters, shaping=True)
        _register(FontEntry(fname=path, name=name, style=style, weight=weight, size="scalable"))
    return name


@cache
def _subset(source: str, face: int, characters: str, *, shaping: bool) -> str:
    # PDF lists fonts in the order of their paths, which must not be left to chance.
    key = zlib.crc32(f"{source} {face} {characters} {shaping}".encode())
    path = Path(_scratch().name, f"{key:08x}.ttf")
    write_subset(source, face, characters, path, shaping=shaping)
    return str(path)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """matplotlib reads fonts only from files. Each process has its own, until it ends."""
    parent = os.environ.get("SIMLAB_SCRATCH")  # A worker is killed, so its pool cleans up for it.
    return tempfile.TemporaryDirectory("", "simlab-fonts-", parent, ignore_cleanup_errors=True)


def _register(face: FontEntry) -> None:
    fontManager.ttflist.append(face)
    _registered.add(face.name)


def installed(wanted: Sequence[str]) -> list[str]:
    """The exact names of those wanted families that are installed. None at all is an error."""
    if wanted[0].casefold() not in _families():
        _add_new_system_fonts()
    families = _families()
    if found := [families[name.casefold()] for name in wanted if name.casefold() in families]:
        return found
    hint = suggest(wanted[0], sorted(families.values()))
    if twin := _FREE_TWINS.get(wanted[0].casefold()):
        hint = f"'{twin}' has the same widths (on Debian and Ubuntu, install fonts-liberation)."
    raise InputError(
        f"The font '{wanted[0]}' is not installed. {hint} "
        "--font takes an installed family, or a .ttf, .otf or .ttc file."
    )


def lacking(text: Iterable[str], families: Iterable[str]) -> set[str]:
    """The characters that none of the families can draw."""
    missing = {char for char in text if unicodedata.category(char) != "Cc"}
    for family in families:
        if missing:
            font = _font(family)
            missing = {char for char in missing if not font.get_char_index(ord(char))}
    return missing


def fallbacks(missing: set[str]) -> list[str]:
    """Installed families that between them draw as many of the characters as can be drawn."""
    _add_new_system_fonts()
    families = set(_families().values())
    faces = [font for font in fontManager.ttflist if (font.weight, font.style) == (400, "normal")]
    regular = families & {font.name for font in faces}
    chosen = []
    for family in [*(name for name in _PREFERRED if name in families), *sorted(regular)]:
        if missing and (left := lacking(missing, [family])) != missing:
            chosen.append(family)
            missing = left
    return chosen


def advice(missing: set[str]) -> str:
    """What to do about characters that no installed font has."""
    sample = sorted(missing)[:8]
    script = unicodedata.name(sample[0], "this").split()[0]
    if script in ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "FULLWIDTH", "IDEOGRAPHIC"):
        font = "WenQuanYi Micro Hei (on Debian and Ubuntu, fonts-wqy-microhei) or Noto Sans CJK"
    else:
        font = "the Noto font for their script (on Debian and Ubuntu, fonts-noto-core)"
    return (
        f"No installed font has the characters {' '.join(sample)}, so they are drawn as boxes. "
        f"Install {font}, or name a font file with --font, and run `simlab figures` again."
    )


def _font(family: str) -> FT2Font:
    return font_manager.get_font(font_manager.findfont(FontProperties(family=[family])))


def _families() -> dict[str, str]:
    # A "last resort" font claims every character, and draws a box for each.
    names = {font.name for font in fontManager.ttflist} - _registered
    return {
        name.casefold(): name for name in names if "lastresort" not in name.lower().replace(" ", "")
    }


@cache
def _add_new_system_fonts() -> None:
    """matplotlib lists the system's fonts once, and never sees those installed afterwards."""
    known = {font.fname for font in fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - known):
        try:
            fontManager.addfont(path)
        except OSError, RuntimeError:
            continue  # Bitmap and damaged fonts, which matplotlib's own listing also passes over.
