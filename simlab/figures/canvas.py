"""What plot functions build on: a sized figure, the style's colours, and common parts."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colorbar import Colorbar
from matplotlib.colors import CenteredNorm, ListedColormap, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.legend import Legend
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from simlab.figures.style.styles import max_height
from simlab.figures.text import measure as text
from simlab.figures.text.labels import CellValues, PointLabels
from simlab.figures.text.measure import font_size, number
from simlab.figures.text.ticks import CategoryFormatter, CategoryLocator

__all__ = [
    "MOST_VECTOR_POINTS",
    "categories",
    "colour",
    "colour_bar",
    "dots",
    "font_size",
    "guide",
    "heat_map",
    "ink",
    "label_points",
    "legend",
    "line_style",
    "marker",
    "new_figure",
    "number",
    "scaled",
    "shades",
    "tint",
    "whole_numbers",
]

MOST_VECTOR_POINTS = 5000
"""More points than this go into a PDF, SVG or EPS as one picture, which keeps it small."""

_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<", ">", "*")
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
_NARROWEST_PANEL = 18  # In font sizes, axis labels included.
_UNNAMED = re.compile(r"_(child\d+|container\d+|nolegend_|line\d+)|")


def new_figure(
    rows: int = 1,
    columns: int = 1,
    *,
    aspect: float | None = None,
    projection: str | Sequence[str | None] | None = None,
    panels: int | None = None,
    lines: int = 0,
    share_x: bool = False,
    share_y: bool = False,
) -> tuple[Figure, list[Any]]:
    """A figure as wide as the style, and its panels. They are lettered when it is saved.

    Parameters
    ----------
    rows, columns : int
        The grid of panels. Where the style is too narrow for `columns`, they flow into more rows.
    aspect : float, optional
        A panel's height over its width.
    projection : str or sequence of str, optional
        A matplotlib projection such as "3d", for all panels or for each.
    panels : int, optional
        The number of panels, in place of `rows`. The last row may be short.
    lines : int
        Rows of text that each panel must be tall enough for, as in a bar chart of names.
    share_x, share_y : bool
        Whether all panels have the same limits on that axis.

    Returns
    -------
    figure : Figure
    panels : list of Axes
        In reading order.

    Examples
    --------
    >>> figure, (left, right) = new_figure(1, 2)
    >>> _ = left.plot([1, 2, 3], color=colour(0), marker=marker(0), label="Control")
    >>> [entry.get_text() for entry in legend(figure).get_texts()]
    ['Control']
    """
    width, height = mpl.rcParams["figure.figsize"]
    em = font_size() / 72
    count = panels or rows * columns
    # Many panels go two abreast even in a narrow column, or they would not fit on a page.
    narrowest = _NARROWEST_PANEL if count <= 5 else 0.75 * _NARROWEST_PANEL
    fitting = max(1, min(columns, count, int(width / em / narrowest)))
    rows = math.ceil(count / fitting)
    columns = math.ceil(count / rows) if fitting < columns else fitting
    if aspect is None:
        aspect = height / width if columns == 1 else 0.85
    # Labels take the same room at any width, so a small panel needs more than its share.
    panel_height = max(aspect * width / columns, min(19, 7 + 20 * aspect) * em)
    panel_height = min(panel_height, max(max_height.get() / rows, 10 * em))
    if lines:
        page = max(max_height.get() / rows, panel_height)
        panel_height = min(max(panel_height, (1.45 * lines + 6) * em), page)

    figure = Figure(figsize=(width, rows * panel_height), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    kinds = (
        [projection] * count if projection is None or isinstance(projection, str) else projection
    )
    axes: list[Any] = []
    for index, kind in enumerate(kinds):
        first = axes[0] if axes else None
        shared = {"sharex": first if share_x else None, "sharey": first if share_y else None}
        axes.append(figure.add_subplot(grid[index], projection=kind, **shared))
    return figure, axes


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
    lightest = 0.65 if _is_grey() else 0.85
    return [to_hex(colours(at)) for at in np.linspace(0, lightest, count)]


def legend(
    figure: Figure,
    handles: Sequence[Any] | None = None,
    labels: Sequence[str] | None = None,
    *,
    title: str | None = None,
) -> Legend:
    """One legend under the panels, where it covers no data, in as many columns as fit.

    Parameters
    ----------
    figure : Figure
        From `new_figure`.
    handles : sequence of artists, optional
        By default, everything that was drawn with a `label`, each label once.
    labels : sequence of str, optional
        By default, the handles' own.
    title : str, optional
        A heading over the entries.

    Returns
    -------
    Legend
    """
    if handles is None:
        named: dict[str, Artist] = {}
        panels: list[Any] = figure.axes
        for axes in panels:
            for artist in [*axes.lines, *axes.collections, *axes.patches, *axes.containers]:
                if not _UNNAMED.fullmatch(name := str(artist.get_label() or "")):
                    named.setdefault(name, artist)
        handles = list(named.values())
    size = font_size(mpl.rcParams["legend.fontsize"])
    room = figure.get_figwidth() * 72 - size
    key = size * (mpl.rcParams["legend.handlelength"] + mpl.rcParams["legend.handletextpad"])
    gap = size * mpl.rcParams["legend.columnspacing"]
    given = [handle.get_label() for handle in handles] if labels is None else labels
    names = [text.wrapped(str(name), room - key - gap, size) for name in given]
    widths = np.array([text.width(name, size) + key + gap for name in names])
    for rows in range(1, max(len(names), 1) + 1):
        columns = max(1, math.ceil(len(names) / rows))
        if sum(part.max(initial=0) for part in np.array_split(widths, columns)) <= room + gap:
            break
    # The names go in afterwards, because matplotlib drops one that starts with an underscore.
    box = figure.legend(
        handles, ["x"] * len(names), loc="outside lower center", ncols=columns, title=title
    )
    for entry, name in zip(box.get_texts(), names, strict=True):
        entry.set_text(name)
    return box


def categories(axes: Axes, names: Iterable[object], *, axis: Literal["x", "y"] = "y") -> None:
    """Name the positions 0, 1, 2... of an axis; from the top down, if it is the vertical one.

    Long names are shortened, names that would collide are turned, and where there are too many
    to read, only every so many is shown.

    Parameters
    ----------
    axes : Axes
        The panel.
    names : iterable
        One for each position.
    axis : {"x", "y"}
        The axis to name.
    """
    listed = [str(name) for name in names]
    target = axes.xaxis if axis == "x" else axes.yaxis
    target.set_major_locator(CategoryLocator(len(listed)))
    target.set_major_formatter(CategoryFormatter(listed))
    axes.tick_params(axis=axis, length=0)
    end = max(len(listed), 1) - 0.5
    if axis == "x":
        axes.set_xlim(-0.5, end)
    else:
        axes.set_ylim(end, -0.5)


def whole_numbers(axis: Axis) -> None:
    """Tick an axis of counts or ranks at round whole numbers only.

    Parameters
    ----------
    axis : Axis
        Such as `axes.xaxis`.
    """
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def label_points(
    axes: Axes, x: ArrayLike, y: ArrayLike, labels: Iterable[object], *, color: str | None = None
) -> None:
    """Name points, clear of each other, of the legend and, where possible, of the data.

    Places are chosen when the figure is drawn, so later changes to limits and layout are safe.

    Parameters
    ----------
    axes : Axes
        The panel.
    x, y : array_like, shape (n,)
        The points, in data units.
    labels : iterable, length n
        The most important first. Those that find no room are left out, with a warning.
    color : str, optional
        By default, that of text.
    """
    points = np.column_stack([np.asarray(x, dtype=float), np.asarray(y, dtype=float)])
    existing = [artist for artist in axes.artists if isinstance(artist, PointLabels)]
    layer = existing[0] if existing else PointLabels()
    if not existing:
        axes.add_artist(layer)
    layer.add(points, [str(label) for label in labels], color or ink())


def heat_map(
    axes: Axes,
    values: ArrayLike,
    columns: Iterable[object],
    rows: Iterable[object],
    *,
    label: str | None = "",
    limits: tuple[float, float] | None = None,
    centre: float | None = None,
    digits: int | None = 2,
) -> AxesImage:
    """An array as coloured cells, the first row at the top.

    Parameters
    ----------
    axes : Axes
        The panel.
    values : array_like, shape (rows, columns)
        NaN is left blank.
    columns, rows : iterable
        Their names.
    label : str or None
        Names the colour bar. None leaves the bar out.
    limits : (float, float), optional
        The values at the ends of the colour scale.
    centre : float, optional
        Asks for colours that diverge from this value.
    digits : int or None
        Cells show their values to this many digits, if all of them fit. None shows none.

    Returns
    -------
    AxesImage
    """
    cells = np.ma.masked_invalid(np.asarray(values, dtype=float))
    image = axes.imshow(cells, aspect="auto", interpolation="none")
    if centre is not None:
        image.set_norm(CenteredNorm(centre, float(np.abs(cells - centre).filled(0).max()) or 1))
    if _is_grey():
        # Short of white, which is how a blank cell looks.
        image.set_cmap(ListedColormap(mpl.colormaps["Greys"](np.linspace(0.15, 0.9, 128))))
    elif centre is not None:
        image.set_cmap("RdBu_r")
    if limits:
        image.set_clim(*limits)
    categories(axes, columns, axis="x")
    categories(axes, rows, axis="y")
    axes.spines[:].set_visible(True)
    axes.grid(False)
    if digits is not None:
        axes.add_artist(CellValues(image, digits))
    if label is not None:
        colour_bar(image, [axes], label)
    return image


def colour_bar(coloured: Any, panels: Sequence[Axes], label: str) -> Colorbar:
    """The key to an image's or a scatter plot's colours.

    Parameters
    ----------
    coloured : ScalarMappable
        What `heat_map`, `imshow` or `scatter` returned.
    panels : sequence of Axes
        The panels that it stands beside. Their images take its scale.
    label : str
        What the colours stand for.

    Returns
    -------
    Colorbar
    """
    rows = {panel.get_position().y0 for panel in panels}
    for panel in panels:
        for image in panel.images:
            image.set_norm(coloured.norm)
    figure: Any = panels[0].figure
    shape = {"pad": 0.02, "aspect": 20 * len(rows)}
    bar: Colorbar = figure.colorbar(coloured, ax=panels, label=label, **shape)
    return bar


def _is_grey() -> bool:
    return len(set(mpl.colormaps[mpl.rcParams["image.cmap"]](0.3)[:3])) == 1
