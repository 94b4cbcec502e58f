"""Colours, markers and line widths that follow the style."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_hex, to_rgb

from simlab.figures.text.measure import font_size

MOST_VECTOR_POINTS = 5000
"""More points than this go into a PDF, SVG or EPS as one picture, which keeps it small."""

_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "*")
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))


def colour(index: int) -> str:
    """The style's colour for a series. Vary the marker or line style too, for greyscale.

    Parameters
    ----------
    index : int
        The series' number, from 0. The list repeats when it runs out.

    Returns
    -------
    str
        As "#rrggbb".
    """
    colours = mpl.rcParams["axes.prop_cycle"].by_key().get("color", [ink()])
    return to_hex(colours[index % len(colours)])


def marker(index: int) -> str:
    """The marker for a series.

    Parameters
    ----------
    index : int
        The series' number, from 0. The list repeats when it runs out.

    Returns
    -------
    str
        A matplotlib marker.
    """
    return _MARKERS[index % len(_MARKERS)]


def line_style(index: int) -> Any:
    """The dashes for a series.

    Parameters
    ----------
    index : int
        The series' number, from 0. The list repeats when it runs out.

    Returns
    -------
    str or tuple
        A matplotlib line style.
    """
    return _DASHES[index % len(_DASHES)]


def dots(count: int) -> dict[str, Any]:
    """The look of unjoined markers, which shrink as they grow many.

    Parameters
    ----------
    count : int
        The points in the panel. Above `MOST_VECTOR_POINTS` they are saved as one picture.

    Returns
    -------
    dict
        Keywords for `axes.plot`.
    """
    share = float(np.clip((50 / max(count, 1)) ** 0.3, 0.2, 1))
    return {
        "linestyle": "none",
        "markersize": share * mpl.rcParams["lines.markersize"],
        "markeredgewidth": share * mpl.rcParams["lines.markeredgewidth"],
        "rasterized": count > MOST_VECTOR_POINTS,
    }


def guide(*, dashed: bool = False) -> dict[str, Any]:
    """The look of a reference line, which lies behind the data.

    Parameters
    ----------
    dashed : bool
        For a limit or a nominal value, as against zero or the diagonal.

    Returns
    -------
    dict
        Keywords for `axes.axhline`, `axvline`, `axline` or `plot`.
    """
    return {
        "color": ink(0.6 if dashed else 0.45),
        "linewidth": scaled(0.8 if dashed else 0.6),
        "linestyle": "--" if dashed else "-",
        "zorder": 1,
    }


def scaled(points: float) -> float:
    """A line width or marker size in proportion to the style's text.

    Parameters
    ----------
    points : float
        The size that suits 8-point text.

    Returns
    -------
    float
        In points.
    """
    return points * font_size() / 8


def ink(strength: float = 1.0) -> str:
    """The colour of text, or a weaker grey for reference lines and points in the background.

    Parameters
    ----------
    strength : float
        From 0, the paper, to 1, the text.

    Returns
    -------
    str
        As "#rrggbb".
    """
    return tint(mpl.rcParams["text.color"], strength)


def tint(base: str, strength: float = 0.3) -> str:
    """A paler colour for bands and bars. Unlike transparency, it survives in EPS.

    Parameters
    ----------
    base : str
        Any matplotlib colour.
    strength : float
        From 0, the paper, to 1, `base`.

    Returns
    -------
    str
        As "#rrggbb".

    Examples
    --------
    >>> tint("black", 0.2)
    '#cccccc'
    """
    face = mpl.rcParams["axes.facecolor"]
    paper = np.array(to_rgb("white" if face == "none" else face))
    return to_hex(tuple(paper + strength * (np.array(to_rgb(base)) - paper)))


def shades(count: int) -> list[str]:
    """Colours from dark to light, for series that have an order.

    Parameters
    ----------
    count : int
        The number of series.

    Returns
    -------
    list of str
        Each as "#rrggbb".
    """
    colours = mpl.colormaps[mpl.rcParams["image.cmap"]]
    if sum(colours(0.0)) > sum(colours(1.0)):
        colours = colours.reversed()
    lightest = 0.65 if is_grey() else 0.85
    return [to_hex(colours(at)) for at in np.linspace(0, lightest, count)]


def is_grey() -> bool:
    return len(set(mpl.colormaps[mpl.rcParams["image.cmap"]](0.3)[:3])) == 1
