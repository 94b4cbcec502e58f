"""Names on a figure: its legend, the ticks of an axis, and labels beside points."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from simlab.figures.canvas.looks import ink
from simlab.figures.text import measure as text
from simlab.figures.text.labels import PointLabels
from simlab.figures.text.measure import font_size
from simlab.figures.text.ticks import CategoryFormatter, CategoryLocator

_UNNAMED = re.compile(r"_(child\d+|container\d+|nolegend_|line\d+)|")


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
    axes.tick_params(axis=axis, length=0, bottom=False, left=False)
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
