"""Measures text, and fits it to a width. Lengths are in points."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile

import matplotlib as mpl
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

LINE = 1.25
"""The height of a line of text, in font sizes."""

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# A line may break after a space, hyphen, slash or underscore, and after any Chinese character.
_WORD = re.compile(r"[^\s\-/_\u2e80-\u9fff]*(?:[\-/_\u2e80-\u9fff]\s*|\s+|$)")


def font_size(size: float | str = "medium") -> float:
    """A size of text under the current style.

    Parameters
    ----------
    size : float or str
        In points, or relative to the style's, such as "small".

    Returns
    -------
    float
        In points.
    """
    return FontProperties(size=size).get_size_in_points()


def width(text: str, size: float) -> float:
    """The width of the widest line. It ignores kerning, which changes it by a percent or two."""
    families = tuple(mpl.rcParams["font.family"])
    return size * max(sum(_advance(char, families) for char in line) for line in text.split("\n"))


@lru_cache(maxsize=20_000)
def _advance(char: str, families: tuple[str, ...]) -> float:
    font = FontProperties(family=list(families), size=1)
    # Between two bars, so that spaces and side bearings count.
    framed, frame = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in (f"|{char}|", "||")
    )
    return float(framed - frame)


def shortened(text: str, room: float, size: float) -> str:
    """One line that fits. It loses its middle, since names tend to differ at their ends."""
    text = " ".join(text.split())
    if width(text, size) <= room:
        return text
    for kept in range(min(len(text) - 1, int(room / size * 4)), 1, -1):
        short = f"{text[: (kept + 1) // 2].rstrip()}…{text[-(kept // 2) :].lstrip()}"
        if width(short, size) <= room:
            return short
    return f"{text[:1]}…"


def words(text: str) -> list[str]:
    """The pieces between which a line may break."""
    return _WORD.findall(" ".join(text.split()))


def wrapped(text: str, room: float, size: float, *, lines: int = 3) -> str:
    """The text broken into at most `lines` lines that fit."""
    if width(text, size) <= room:
        return text
    if 1 < len(paragraphs := text.split("\n")) <= lines:
        return "\n".join(wrapped(each, room, size, lines=lines - 1) for each in paragraphs)
    rows = [""]
    for word in words(text):
        if rows[-1] and len(rows) < lines and width((rows[-1] + word).rstrip(), size) > room:
            rows.append("")
        rows[-1] += word
    return "\n".join(shortened(row, room, size) for row in rows if row)


def told_apart(names: Sequence[str], fit: Callable[[str], str]) -> list[str]:
    """Each name as `fit` shortens it. Names that would then look alike show where they differ."""
    alike = defaultdict(set)
    for name in names:
        alike[fit(name)].add(name)
    shown: dict[str, str] = {}
    for short, group in alike.items():
        if len(group) == 1 or "…" not in short:
            shown |= dict.fromkeys(group, short)
            continue
        pieces = {name: words(name) for name in group}
        head = _shared_start(pieces.values())
        tail = _shared_start(each[head:][::-1] for each in pieces.values())
        for name, each in pieces.items():
            middle = "".join(each[head : len(each) - tail]).strip()
            shown[name] = fit(f"{'…' if head else ''}{middle}{'…' if tail else ''}")
    return [shown[name] for name in names]


def _shared_start(lists: Iterable[list[str]]) -> int:
    """How many pieces all the lists begin with."""
    return len(list(takewhile(lambda pieces: len(set(pieces)) == 1, zip(*lists, strict=False))))


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(_SUPERSCRIPTS)


def scientific(value: float, digits: int = 3) -> str:
    """As 2.5×10⁻⁶."""
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    factor = f"{float(mantissa):g}×".removeprefix("1×").replace("-1×", "-")
    return factor.replace("-", "−") + power_of_ten(int(exponent))


def number(value: float, digits: int = 3) -> str:
    """A number as a figure prints it, with a true minus sign and a power of ten.

    Parameters
    ----------
    value : float
        The number.
    digits : int
        Significant digits.

    Returns
    -------
    str

    Examples
    --------
    >>> number(-2.5e-7)
    '−2.5×10⁻⁷'
    """
    plain = f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e6 else f"{value:z.{digits}g}"
    return scientific(value, digits) if "e" in plain else plain.replace("-", "−")
